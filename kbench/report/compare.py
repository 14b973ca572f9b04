"""Two results files side by side: speed-ups, slow-downs and ties."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kbench.errors import InputError
from kbench.problem import Problem
from kbench.report.change import Estimate, Noise, Observation, Timing
from kbench.report.matching import Matching, match
from kbench.report.sections import full_variant
from kbench.results.row import Row


class Timed(NamedTuple):
    old: Row
    new: Row
    estimate: Estimate


class Pool(NamedTuple):
    """The rows of an implementation, or of one variant of it, taken together."""

    impl: str
    name: str
    rows: int
    estimate: Estimate


@dataclass(frozen=True)
class Comparison:
    matching: Matching
    timed: list[Timed]
    pools: list[Pool]
    noise: Noise | None  #: None if no row has a time in both files
    threshold: float

    @property
    def broken(self) -> list[tuple[Row, Row]]:
        return [(old, new) for old, new in self.matching.pairs if old.status == "ok" != new.status]

    def count(self, verdict: str) -> tuple[int, int]:
        """How many rows have this verdict, and how many implementations have a pool with it."""
        rows = [row for row in self.timed if row.estimate.verdict(self.threshold) == verdict]
        pools = [pool for pool in self.pools if pool.estimate.verdict(self.threshold) == verdict]
        return len(rows), len({pool.impl for pool in pools})

    @property
    def regressed(self) -> bool:
        return bool(self.broken) or any(self.count("slower"))


def timing(row: Row) -> Timing:
    """An `ok` row's median and its interval."""
    ms = row.ms or 0
    low, high = row.ms_low or ms, row.ms_high or ms
    if not (0 < ms < math.inf and 0 < low <= high < math.inf):
        raise InputError(
            f"layer {row.layer.name!r}, {full_variant(row)!r}: is ok but has no valid time"
        )
    return Timing(ms, low, high)


def _machine_change(old: Row, new: Row) -> float:
    """How much slower one and the same machine was. Between machines, that is the result."""
    same = all(getattr(old, name) == getattr(new, name) for name in ("device", "host", "threads"))
    return (
        math.log(new.control_ms / old.control_ms)
        if same and old.control_ms and new.control_ms
        else 0
    )


def compare(old: Sequence[Row], new: Sequence[Row], threshold: float) -> Comparison:
    """`threshold` is the least change that counts: 0.05 is 5%."""
    matching = match(old, new)
    if not matching.pairs:
        raise InputError(
            "the files have no row in common; rows match by problem, implementation, layout, "
            "precision and pinned knobs"
        )
    both = [(a, b) for a, b in matching.pairs if a.status == b.status == "ok"]
    if not both:
        return Comparison(matching, [], [], None, threshold)
    seen = [
        Observation.of(b.impl, full_variant(b), timing(a), timing(b), _machine_change(a, b))
        for a, b in both
    ]
    # Layers with the same problem may share one measurement, which is evidence only once.
    distinct = {
        (b.layer.problem, full_variant(b), a.ms, b.ms): observation
        for (a, b), observation in zip(both, seen, strict=True)
    }
    noise = Noise(list(distinct.values()))
    by_problem: dict[Problem, list[Observation]] = {}
    for (problem, *_), observation in distinct.items():
        by_problem.setdefault(problem, []).append(observation)
    timed = [
        Timed(a, b, noise.row(own, [o for o in by_problem[b.layer.problem] if o.impl != own.impl]))
        for (a, b), own in zip(both, seen, strict=True)
    ]
    return Comparison(matching, timed, _pools(list(distinct.values()), noise), noise, threshold)


def _pools(observations: list[Observation], noise: Noise) -> list[Pool]:
    """A pool for each implementation, followed by one for each of its variants if it has many."""
    members: dict[tuple[str, str], list[Observation]] = {}
    for seen in observations:
        members.setdefault((seen.impl, seen.impl), []).append(seen)
        members.setdefault((seen.impl, seen.variant), []).append(seen)
    kept = [
        (impl, name, rows)
        for (impl, name), rows in sorted(members.items())
        if name == impl or len(rows) < len(members[impl, impl])
    ]
    return [Pool(impl, name, len(rows), noise.pool(rows, len(kept))) for impl, name, rows in kept]
