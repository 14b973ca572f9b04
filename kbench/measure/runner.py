"""A whole run: jobs go to a station, and rows to the results file, under a progress bar."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from kbench.errors import InputError
from kbench.measure.job import Job
from kbench.measure.journal import Journal
from kbench.measure.plan import remaining
from kbench.measure.precompile import precompile
from kbench.measure.station import Station


def complete(journal: Journal, jobs: Sequence[Job], station: Station) -> None:
    """Measure every row of the jobs that the file lacks."""
    _refuse_mixing(journal, jobs, station)
    jobs = remaining(jobs, journal.rows)
    with progress_bar() as progress:
        builds = station.builds(jobs)
        task = progress.add_task("compiling", total=len(builds))
        precompile(
            builds, station.timeout_s, lambda: progress.update(task, advance=1, refresh=True)
        )
        for done, job in enumerate(jobs):
            name = ascii(job.layer.name)[1:-1][:40]
            progress.update(task, description=name, completed=done, total=len(jobs), refresh=True)
            if not progress.console.is_terminal:
                progress.console.out(f"[{done + 1}/{len(jobs)}] {name}")
            journal.add(station.measure(job))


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


def _refuse_mixing(journal: Journal, jobs: Sequence[Job], station: Station) -> None:
    """A resumed run must be the same measurement as the one that began the file."""
    layers = {(job.layer.suite, job.layer.name): job.layer for job in jobs}
    impls = {entry.impl for job in jobs for entry in job.entries}
    for row in journal.rows if jobs else ():
        settings = jobs[0].settings
        now = {
            "weights": settings.weights,
            "cache": settings.cache,
            "tolerance": settings.tolerance,
            "threads": station.target.threads,
            "device": station.profile(row.impl).device if row.impl in impls else row.device,
        }
        for column, value in now.items():
            if getattr(row, column) != value:
                raise InputError(
                    f"cannot resume {journal.path}: it has {column} {getattr(row, column)!r}, "
                    f"and this run has {value!r}"
                )
        if layers.get((row.layer.suite, row.layer.name), row.layer) != row.layer:
            raise InputError(
                f"cannot resume {journal.path}: its layer {row.layer.name!r} has another shape "
                "or count"
            )
