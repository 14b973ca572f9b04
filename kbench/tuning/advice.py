"""Stored knobs for a run's jobs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from kbench.measure import pulse
from kbench.measure.job import Entry, Job
from kbench.measure.station import Station
from kbench.measure.worker import Fault
from kbench.target import Target
from kbench.tuning.lookup import look_up, near
from kbench.tuning.records import Record


class Adviser:
    """Gives stored knobs to the entries on which the user pinned none."""

    def __init__(self, records: Iterable[Record]) -> None:
        # That there were trials matters here, but not what they were.
        self._records = [replace(record, trials=record.trials[:1]) for record in records]

    def __call__(self, station: Station, job: Job) -> Job:
        records = near(self._records, job.layer.problem)

        def advised(entry: Entry) -> Entry:
            own = [record for record in records if record.key.impl == entry.impl]
            if entry.pinned or not own:
                return entry
            try:
                found: Entry = station.ask(f"{__name__}:advise", job, entry, station.target, own)
            except Fault as fault:
                return replace(entry, note=f"default knobs, as the look-up failed: {fault.cause}")
            return found

        return replace(job, entries=tuple(map(advised, job.entries)))


def advise(job: Job, entry: Entry, target: Target, records: Sequence[Record]) -> Entry:
    """Runs in the station's worker."""
    pulse.blame(0)
    knobs, tuning, note = look_up(records, entry.impl, job.case(entry, target), job.settings.cache)
    return replace(entry, suggested=knobs, tuning=tuning, note=note)
