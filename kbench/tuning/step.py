"""A few seconds of search on one layer and one station, after which there is something to save."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from kbench import host
from kbench.impls.base import Params
from kbench.measure.job import Entry, Job, Limits
from kbench.measure.station import Station
from kbench.measure.worker import Fault, OutOfTime
from kbench.results.row import Row
from kbench.tuning.records import Allowed, Key, Record, Trial

_SCREENING = Limits(interval_percent=1.5, max_time_s=0.04, hopeless=1.25)
_REMATCH = Limits(interval_percent=0.5, max_time_s=0.15)
#: A challenger takes at most this share of the default's time.
_MARGIN = 0.98
_CHALLENGERS = 2
#: A default that takes this many times its known time was disturbed, and would flatter its rivals.
_DISTURBED = 1.5


@dataclass(frozen=True)
class Step:
    job: Job
    kind: str  #: of the station that it was meant for
    seconds: float  #: what is left of the budget
    known: Sequence[Record]  #: the database's records of this and near shapes, the nearest first
    records: dict[int, Record] | None  #: by entry, as the last step left them
    allowed: Allowed
    inherited: Mapping[Key, int]  #: how many trials each search had before this command


@dataclass
class Outcome:
    records: dict[int, Record]
    faults: list[Row] = field(default_factory=list)  #: of defaults
    rejected: list[Row] = field(default_factory=list)  #: candidates that were wrong or failed
    refusals: list[str] = field(default_factory=list)  #: of allowed values
    complete: bool = False  #: whether every entry has been looked at


def urgency(record: Record, fastest_ms: float) -> float:
    """A rival far behind the fastest is seldom worth a trial, and each trial is worth less."""
    return 0 if record.finished else (fastest_ms / record.ms) ** 3 / (8 + len(record.trials))


def batch_size(trials: int, most: int) -> int:
    """Each early trial changes what is worth trying next. Later ones may as well go together."""
    return max(1, min(most, trials // 6))


def take(station: Station, step: Step) -> Outcome:
    """A layer's first step times its defaults. Each later one tries a batch for one rival."""
    stepper = _Stepper(station, step)
    station.stop_at(time.monotonic() + step.seconds)
    try:
        with suppress(OutOfTime):
            stepper.survey() if step.records is None else stepper.search()
    finally:
        station.stop_at(math.inf)
    return stepper.outcome


class _Stepper:
    def __init__(self, station: Station, step: Step) -> None:
        self._station, self._step, self._job = station, step, step.job
        self.outcome = Outcome(dict(step.records or {}), complete=step.records is not None)

    def survey(self) -> None:
        job, new = self._job, {}
        halfway = time.monotonic() + self._step.seconds / 2
        for index, entry in enumerate(job.entries):
            case = job.case(entry, self._station.target)
            own = [record for record in self._step.known if record.key.impl == entry.impl]
            try:
                standing = self._ask("standing", entry.impl, case, job.settings.cache, own)
                if standing and self._step.allowed:
                    fits, refusals = self._ask("allows", entry.impl, case, self._step.allowed)
                    self.outcome.refusals += [f"{entry.impl}: {each}" for each in refusals]
                    standing = standing if fits else None
            except Fault as fault:
                self.outcome.faults.append(job.row(entry, "failed", fault.cause))
                continue
            if standing and standing.record:
                finished = standing.record.finished and not self._step.allowed
                self.outcome.records[index] = replace(standing.record, finished=finished)
            elif standing:
                new[index] = standing
        waiting, size = list(new), max(2, host.default_threads())
        # On a GPU, what compiles runs there, and matters more than what runs on the host.
        on_gpu, profile = self._station.target.on_gpu, self._station.profile
        waiting.sort(key=lambda index: on_gpu and not profile(job.entries[index].impl).compiles)
        # A short budget is not spent on defaults alone.
        while waiting and (time.monotonic() < halfway or not self.outcome.records):
            group, waiting = waiting[:size], waiting[size:]
            rows = self._time([job.entries[index] for index in group], _SCREENING)
            for index, row in zip(group, rows, strict=True):
                key, default, source, _ = new[index]
                if row.ms:
                    record = Record(key, source, default, row.ms, default, source, row.ms)
                    self.outcome.records[index] = record
                elif row.status != "unsupported":
                    self.outcome.faults.append(row)
        self.outcome.complete = not waiting

    def search(self) -> None:
        records = self.outcome.records
        fastest = min(record.ms for record in records.values())
        index = max(records, key=lambda index: urgency(records[index], fastest))
        entry = self._job.entries[index]
        try:
            records[index] = self._screen(entry, records[index])
            records[index] = self._rematch(entry, records[index])
        except Fault as fault:
            self.outcome.faults.append(self._job.row(entry, "failed", fault.cause))
            del records[index]

    def _screen(self, entry: Entry, record: Record) -> Record:
        """Time a batch beside the default, so that drift between batches cancels."""
        case = self._job.case(entry, self._station.target)
        key = record.key
        others = [r for r in self._step.known if r.key.impl == key.impl and r.params != r.default]
        others.sort(key=lambda r: (r.key.device != key.device, r.key.layout != key.layout))
        winners = [other.params for other in others]
        cores = host.default_threads()
        count = max(1, min(max(4, cores), 8, int(self._step.seconds * cores / 3)))
        fresh = len(record.trials) - self._step.inherited.get(key, 0)
        proposed = self._ask("proposals", record, case, winners, count, self._step.allowed, fresh)
        trials = record.trials or (Trial(record.default, 1.0),)
        if not proposed:
            return replace(record, trials=trials, finished=True)
        size = batch_size(len(trials), count)
        batch = proposed[:size]
        default_ms, rows = self._beside_default(entry, record, batch, _SCREENING, proposed[size:])
        costs = (row.ms and row.ms / default_ms for row in rows[1:])
        return replace(record, trials=(*trials, *map(Trial, batch, costs)))

    def _rematch(self, entry: Entry, record: Record) -> Record:
        """The least of many noisy times is partly luck, so a winner is chosen on fresh ones."""
        holder = [] if record.params == record.default else [record.params]
        bar = min(_MARGIN, 0.995 / record.gain)
        hopeful = [t for t in record.trials if t.cost and t.cost < bar and t.params not in holder]
        hopeful.sort(key=lambda trial: trial.cost or 0)
        if not hopeful:
            return record
        rivals = [*holder, *(trial.params for trial in hopeful[:_CHALLENGERS])]
        default_ms, (default, *rows) = self._beside_default(entry, record, rivals, _REMATCH)
        winner, ms, trials = record.default, default_ms, record.trials
        for params, row in zip(rivals, rows, strict=True):
            again = Trial(params, row.ms and row.ms / default_ms)
            trials = tuple(again if trial.params == params else trial for trial in trials)
            clear = params in holder or (row.ms_high or math.inf) < (default.ms_low or 0)
            if row.ms and clear and row.ms < min(ms, _MARGIN * default_ms):
                winner, ms = params, row.ms
        source = self._ask(
            "source", entry.impl, self._job.case(entry, self._station.target), winner
        )
        return replace(
            record, default_ms=default_ms, params=winner, params_source=source, ms=ms, trials=trials
        )

    def _beside_default(
        self,
        entry: Entry,
        record: Record,
        rivals: Sequence[Params],
        limits: Limits,
        ahead: Sequence[Params] = (),
    ) -> tuple[float, list[Row]]:
        """The default's time, and every row, of which the default's is the first."""
        entries = [entry, *(replace(entry, suggested=params) for params in rivals)]
        rows = self._time(entries, limits, [replace(entry, suggested=params) for params in ahead])
        if (rows[0].ms or 0) > _DISTURBED * record.default_ms:
            rows = self._time(entries, limits)
        self.outcome.rejected += [row for row in rows[1:] if row.is_faulty]
        if not rows[0].ms:
            raise Fault(f"the default knobs gave {rows[0].status}: {rows[0].reason}", 0)
        return rows[0].ms, rows

    def _time(
        self, entries: Sequence[Entry], limits: Limits, ahead: Sequence[Entry] = ()
    ) -> list[Row]:
        job = Job(self._job.layer, tuple(entries), replace(self._job.settings, limits=limits))
        self._station.compile(job, ahead)
        return self._station.measure(job, roofs=False)

    def _ask(self, question: str, *args: object) -> Any:
        return self._station.ask(f"kbench.tuning.questions:{question}", *args)
