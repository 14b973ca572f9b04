"""One run's rows, each against the baseline implementation's row for the same layer."""

import math
from collections.abc import Sequence

from kbench.errors import InputError
from kbench.report.change import Observation, within_run
from kbench.report.compare import timing
from kbench.report.compare_text import speed_up
from kbench.report.sections import full_variant, tied
from kbench.report.text import figure, literal, table
from kbench.results.row import Row


def baseline_table(rows: Sequence[Row], impl: str, *, markdown: bool = False) -> str:
    """Speed-ups over `impl` in the same precision, and in the same layout if it ran in that."""
    if not any(row.impl == impl for row in rows):
        ran = ", ".join(sorted({row.impl for row in rows}))
        raise InputError(f"the baseline {impl!r} did not run; these did: {ran}")
    rivals: dict[object, list[Row]] = {}
    for row in rows:
        if row.status == "ok":
            rivals.setdefault((row.layer, row.precision, row.host), []).append(row)

    cells, skipped = [], 0
    pairs: dict[str, list[tuple[Row, Row]]] = {}
    for group in rivals.values():
        bases = [row for row in group if row.impl == impl]
        skipped += not bases
        for row in group:
            if bases and row.impl != impl:
                base = min(bases, key=lambda base: (base.layout != row.layout, timing(base).ms))
                cells.append(_cells(base, row))
                pairs.setdefault(full_variant(row), []).append((base, row))
    if not cells:
        return "No layer has a time for both the baseline and another implementation."
    headers = ["layer", "ran", "baseline ms", "ms", "speed-up", "95% interval", "verdict"]
    total_headers = ["ran", "layers", "baseline ms", "ms", "speed-up"]
    totals = [_total_cells(name, some) for name, some in pairs.items()]
    parts = [
        table(headers, cells, markdown=markdown),
        "Totals over the layers that both ran, weighted by count:",
        table(total_headers, totals, markdown=markdown),
    ]
    if skipped:
        parts.append(f"Layers left out because the baseline has no time for them: {skipped}.")
    return "\n\n".join([f"Against the baseline, {literal(impl, markdown=markdown)}:", *parts])


def _cells(base: Row, row: Row) -> list[str]:
    estimate = within_run(Observation.of(row.impl, full_variant(row), timing(base), timing(row)))
    best, other = sorted((row, base), key=timing)
    word = "tie" if tied(best, [other]) else "faster" if best is row else "slower"
    base_ms = figure(base.ms) + ("" if base.layout == row.layout else f" ({base.layout})")
    return [row.layer.name, full_variant(row), base_ms, figure(row.ms), *speed_up(estimate), word]


def _total_cells(name: str, pairs: list[tuple[Row, Row]]) -> list[str]:
    base_ms, ms = (
        math.fsum(row.layer.count * timing(row).ms for row in side)
        for side in zip(*pairs, strict=True)
    )
    return [name, str(len(pairs)), figure(base_ms), figure(ms), f"{base_ms / ms:.2f}×"]
