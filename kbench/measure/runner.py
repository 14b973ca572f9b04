"""A whole run: jobs go to a farm's stations, and rows to the results file, under a progress bar."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from kbench.errors import InputError
from kbench.measure.farm import Farm, Local
from kbench.measure.job import Entry, Job
from kbench.measure.journal import Journal
from kbench.measure.plan import remaining
from kbench.measure.precompile import precompile
from kbench.measure.station import Station
from kbench.results.row import Row

Adviser = Callable[[Station, Job], Job]
"""Puts stored knobs in a job's entries. It is sent to wherever the job runs."""


def _unadvised(station: Station, job: Job) -> Job:
    return job


def complete(journal: Journal, jobs: Sequence[Job], farm: Farm, advise: Adviser) -> None:
    """Measure every row of the jobs that the file lacks."""
    _refuse_mixing(journal, jobs, farm)
    jobs = remaining(jobs, journal.rows)
    with progress_bar() as progress:
        task = progress.add_task("compiling")
        if isinstance(farm, Local):  # every job will run here, so all can be compiled at once
            jobs, advise = [advise(farm.station, job) for job in jobs], _unadvised
            builds = farm.station.builds(jobs)
            progress.update(task, total=len(builds))
            advance = partial(progress.update, task, advance=1, refresh=True)
            precompile(builds, farm.station.timeout_s, advance)
        waiting, done = deque(jobs), 0

        def supply(kind: str) -> Job | None:
            if not waiting:
                return None
            name = ascii(waiting[0].layer.name)[1:-1][:40]
            progress.update(task, description=name, completed=done, total=len(jobs), refresh=True)
            if not progress.console.is_terminal:
                progress.console.out(f"[{len(jobs) - len(waiting) + 1}/{len(jobs)}] {name}")
            return waiting.popleft()

        work = partial(_measure, advise=advise, compile=not isinstance(farm, Local))
        for job, rows in farm.work(work, supply):
            if rows is None:
                waiting.appendleft(job)
            else:
                journal.add(rows)
                done += 1


def _measure(station: Station, job: Job, *, advise: Adviser, compile: bool) -> list[Row]:
    """Stored knobs that turn out not to fit give way to the defaults, and the row says so."""
    job = advise(station, job)
    if compile:
        station.compile(job)
    rows = station.measure(job)
    entries = tuple(map(_fallback, job.entries, rows))
    return rows if entries == job.entries else station.measure(replace(job, entries=entries))


def _fallback(entry: Entry, row: Row) -> Entry:
    """Tuned knobs were verified once, so a fault with them now is news, and stays in the row."""
    excused = row.status != "ok" if entry.tuning == "borrowed" else row.status == "unsupported"
    if not (entry.suggested and excused):
        return entry
    note = f"default knobs, as the {entry.tuning} ones gave {row.status}: {row.reason}"
    return replace(entry, suggested={}, tuning="default", note=note)


def progress_bar() -> Progress:
    """It is drawn only when told to: a thread of its own would disturb the samples."""
    console = Console(stderr=True, highlight=False)
    return Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    )


def _threads(station: Station) -> int:
    return station.target.threads


def _refuse_mixing(journal: Journal, jobs: Sequence[Job], farm: Farm) -> None:
    """A resumed run must be the same measurement as the one that began the file."""
    if not (jobs and journal.rows):
        return
    layers = {(job.layer.suite, job.layer.name): job.layer for job in jobs}
    impls = {entry.impl for job in jobs for entry in job.entries}
    devices = {impl: [profile.device for profile in farm.profiles(impl)] for impl in impls}
    settings, threads = jobs[0].settings, farm.ask_all(_threads)
    for row in journal.rows:
        now: dict[str, Sequence[object]] = {
            "weights": [settings.weights],
            "cache": [settings.cache],
            "tolerance": [settings.tolerance],
            "threads": threads,
            "device": devices.get(row.impl, [row.device]),
        }
        for column, values in now.items():
            if getattr(row, column) not in values:
                raise InputError(
                    f"cannot resume {journal.path}: it has {column} {getattr(row, column)!r}, "
                    f"and this run has {values[0]!r}"
                )
        if layers.get((row.layer.suite, row.layer.name), row.layer) != row.layer:
            raise InputError(
                f"cannot resume {journal.path}: its layer {row.layer.name!r} has another shape "
                "or count"
            )
