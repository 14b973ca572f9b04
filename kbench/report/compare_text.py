"""A comparison of two results files, in tables and sentences."""

import math
from collections import Counter

from kbench.report import change
from kbench.report.change import Estimate
from kbench.report.compare import Comparison
from kbench.report.matching import Matching
from kbench.report.sections import full_variant
from kbench.report.text import figure, listed, table
from kbench.results.row import Row

#: What must be alike for a change in time to be the code's.
_CONDITIONS = ("device", "host", "driver", "threads", "weights", "cache")
#: A shift of the whole run from this size on is pointed out.
_NOTABLE_SHIFT = 0.02


def speed_up(estimate: Estimate) -> list[str]:
    """Table cells: old time over new time, and its interval."""
    ratio, high, low = (math.exp(-value) for value in estimate)
    return [f"{ratio:.2f}×", f"{low:.2f} to {high:.2f}"]


def render(found: Comparison, *, every_row: bool = False, markdown: bool = False) -> str:
    sections = [
        (
            "The runs differ, so a change in time may not be the code's",
            ["in", "old", "new"],
            _differences(found.matching),
        ),
        (
            "Rows" if every_row else "Rows that moved by more than the threshold (--all for each)",
            ["layer", "ran", "old ms", "new ms", "speed-up", "interval", "verdict"],
            _row_cells(found, every_row),
        ),
        (
            "Implementations, by the median of their rows",
            ["implementation", "rows", "speed-up", "interval", "verdict"],
            _pool_cells(found),
        ),
        (
            "Rows whose status changed",
            ["layer", "ran", "old", "new", "reason"],
            [
                [new.layer.name, full_variant(new), old.status, new.status, new.reason]
                for old, new in found.matching.pairs
                if old.status != new.status
            ],
        ),
        ("Only in the old file", ["ran", "layers"], _lone_cells(found.matching.only_old)),
        ("Only in the new file", ["ran", "layers"], _lone_cells(found.matching.only_new)),
    ]
    parts = [
        f"{title}:\n\n{table(headers, cells, markdown=markdown)}"
        for title, headers, cells in sections
        if cells
    ]
    return "\n\n".join([*parts, *_cautions(found), _summary(found)])


def _differences(matching: Matching) -> list[list[str]]:
    cells = (
        (name, str(getattr(old, name)), str(getattr(new, name)))
        for name in _CONDITIONS
        for old, new in matching.pairs
        if old.status == new.status == "ok" and getattr(old, name) != getattr(new, name)
    )
    return [list(row) for row in dict.fromkeys(cells)]


def _row_cells(found: Comparison, every_row: bool) -> list[list[str]]:
    return [
        [
            new.layer.name,
            full_variant(new),
            figure(old.ms),
            figure(new.ms),
            *speed_up(estimate),
            word,
        ]
        for old, new, estimate in found.timed
        if (word := estimate.verdict(found.threshold)) != "tie" or every_row
    ]


def _pool_cells(found: Comparison) -> list[list[str]]:
    """Each implementation, and those of its variants that went another way."""
    words = {pool.name: pool.estimate.verdict(found.threshold) for pool in found.pools}
    return [
        [pool.name, str(pool.rows), *speed_up(pool.estimate), words[pool.name]]
        for pool in found.pools
        if pool.name == pool.impl or words[pool.name] != words[pool.impl]
    ]


def _lone_cells(rows: list[Row]) -> list[list[str]]:
    layers: dict[str, list[str]] = {}
    for row in rows:
        layers.setdefault(full_variant(row), []).append(row.layer.name)
    return [[name, listed(names)] for name, names in layers.items()]


def _cautions(found: Comparison) -> list[str]:
    if found.noise is None:
        return ["No row has a time in both files."]
    cautions = []
    if abs(found.noise.shift) >= _NOTABLE_SHIFT:
        way = "more" if found.noise.shift > 0 else "less"
        cautions.append(
            f"The new run as a whole takes {abs(math.expm1(found.noise.shift)):.1%} {way} time, "
            "because of the machine or of code that its rows share.\n"
            f"At most {change.MAX_DRIFT:.0%} is put down to the machine."
        )
    if found.noise.spread > change.MAX_SPREAD:
        cautions.append(
            f"Rows of one implementation moved apart by about {found.noise.spread:.0%}, and only "
            f"{change.MAX_SPREAD:.0%} is allowed for as noise.\n"
            "If the code is the same, the machine was too busy."
        )
    if any(found.count("unclear")):
        cautions.append(
            "`unclear` is past the threshold but within the noise; run again to settle it."
        )
    return cautions


def _summary(found: Comparison) -> str:
    words = Counter(row.estimate.verdict(found.threshold) for row in found.timed)
    rows = ", ".join(f"{words[word]} {word}" for word in ("faster", "slower", "unclear", "tie"))
    (slower_rows, slower_impls), broken = found.count("slower"), len(found.broken)
    counts = {
        "slower implementations": slower_impls,
        "slower rows": slower_rows,
        "rows that are no longer ok": broken,
    }
    faults = "; ".join(f"{what}: {count}" for what, count in counts.items() if count)
    verdict = f"Regression. {faults.capitalize()}." if faults else "No slow-down was shown."
    return f"Rows at a threshold of {100 * found.threshold:g}%: {rows}.\n{verdict}"
