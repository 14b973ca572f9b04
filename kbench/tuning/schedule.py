"""Sharing a budget among layers: each step goes to where a gain would count most."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from kbench.measure.farm import Farm
from kbench.measure.job import Job
from kbench.problem import Layer, Problem
from kbench.results.row import Row
from kbench.tuning import database
from kbench.tuning.lookup import near
from kbench.tuning.records import Allowed, Record
from kbench.tuning.step import Outcome, Step, take, urgency

#: A step that has less time than this would end with nothing.
_SHORTEST_STEP_S = 0.1


@dataclass
class _Progress:
    """One shape on one kind of station."""

    job: Job
    uses: int
    records: dict[int, Record] | None = None  #: None until its defaults have been timed
    busy: bool = False

    @property
    def fastest_ms(self) -> float | None:
        return min((record.ms for record in (self.records or {}).values()), default=None)

    @property
    def work(self) -> float:
        """A guess at its time, in FLOPs: an element read or written counts as several."""
        return self.job.layer.problem.flops + 30 * self.job.layer.problem.elements

    def priority(self, ms_per_work: float) -> tuple[bool, float]:
        """Defaults were timed in order to search, so a layer that has only those comes first."""
        if self.records is None:
            return False, self.uses * self.work * ms_per_work / 8
        records, fastest = self.records.values(), self.fastest_ms or 0
        best = max((urgency(record, fastest) for record in records), default=0)
        return best > 0 and not any(r.trials for r in records), self.uses * fastest * best


@dataclass
class Tuner:
    """A search of some layers. What it has found is saved after every step."""

    jobs: Sequence[Job]
    path: Path
    allowed: Allowed = field(default_factory=dict)
    faults: list[Row] = field(default_factory=list)
    rejected: list[Row] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    _progress: dict[str, dict[Problem, _Progress]] = field(default_factory=dict)
    _skipped_rivals: bool = False

    def search(
        self, farm: Farm, deadline: float, announce: Callable[[Layer], object] = lambda _: None
    ) -> None:
        """Until the deadline, by `time.monotonic`, or until every search has ended."""
        known = {(record.key, record.source): record for record in database.read(self.path)}
        before = {at: len(record.trials) for at, record in known.items()}
        database.merge(self.path, [])  # to learn now, not later, that it cannot be written

        def supply(kind: str) -> Step | None:
            left = deadline - time.monotonic()
            if left < _SHORTEST_STEP_S or (chosen := self._next(kind)) is None:
                return None
            chosen.busy = True
            announce(chosen.job.layer)
            relevant = near(known.values(), chosen.job.layer.problem)
            inherited = {
                r.key: before.get((r.key, r.source), 0) for r in (chosen.records or {}).values()
            }
            return Step(chosen.job, kind, left, relevant, chosen.records, self.allowed, inherited)

        for step, outcome in farm.work(take, supply):
            self._conclude(step, outcome)
            # The end of a search among some values is not the end of the whole search.
            found = {
                (r.key, r.source): replace(r, finished=r.finished and not self.allowed)
                for r in (outcome.records.values() if outcome else ())
            }
            if news := {at: record for at, record in found.items() if known.get(at) != record}:
                database.merge(self.path, news.values(), [known[at] for at in news if at in known])
                known |= news

    def results(self) -> list[tuple[Layer, Record]]:
        found = [
            (job.layer, record)
            for shapes in self._progress.values()
            for job in self.jobs
            for _, record in sorted((shapes[job.layer.problem].records or {}).items())
        ]
        return list({(layer, record.key): (layer, record) for layer, record in found}.values())

    @property
    def finished(self) -> bool:
        """Whether more time would change nothing."""
        ended = all(record.finished for _, record in self.results())
        return ended and not (self._skipped_rivals or self.unreached())

    def unreached(self) -> list[Layer]:
        states = [each for shapes in self._progress.values() for each in shapes.values()]
        reached = {each.job.layer.problem for each in states if each.records is not None}
        return [job.layer for job in self.jobs if job.layer.problem not in reached]

    def _next(self, kind: str) -> _Progress | None:
        if kind not in self._progress:
            uses: Counter[Problem] = Counter()
            for job in self.jobs:
                uses[job.layer.problem] += job.layer.count
            self._progress[kind] = {
                job.layer.problem: _Progress(job, uses[job.layer.problem]) for job in self.jobs
            }
        shapes = self._progress[kind].values()
        rate = median([each.fastest_ms / each.work for each in shapes if each.fastest_ms] or [1])
        free = (each for each in shapes if not each.busy and each.priority(rate)[1] > 0)
        return max(free, key=lambda each: each.priority(rate), default=None)

    def _conclude(self, step: Step, outcome: Outcome | None) -> None:
        progress = self._progress[step.kind][step.job.layer.problem]
        progress.busy = False
        if outcome:
            self.faults += outcome.faults
            self.refusals += outcome.refusals
            self.rejected += outcome.rejected
            self._skipped_rivals |= not outcome.complete
            if outcome.complete or outcome.records:
                progress.records = outcome.records
