"""`kbench tune`."""

import os
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kbench.cli import measuring, suite_options
from kbench.cli import run_options as options
from kbench.cli.notes import note
from kbench.errors import InputError
from kbench.measure.job import DEFAULT_TIMEOUT_S, Job, Settings
from kbench.problem import Layer
from kbench.report.text import counted, listed, literal

if TYPE_CHECKING:
    from kbench.measure.farm import Farm
    from kbench.tuning.schedule import Tuner

#: Kept back from the budget, for ending the processes and printing.
_CLOSING_S, _CLUSTER_CLOSING_S = 0.3, 0.8
#: The formats that hold measured rows, and not the search's summary.
_ROW_FORMATS = ("csv", "junit")


def command(
    suites: suite_options.Suites = None,
    layer: suite_options.LayerSpecs = None,
    source_format: suite_options.From = None,
    filter: suite_options.Filter = None,
    batch: suite_options.Batch = None,
    input_size: suite_options.InputSize = None,
    budget: options.Budget = 300,
    device: options.Device = None,
    threads: options.Threads = None,
    impl: options.Impls = None,
    peers: options.Peers = False,
    layout: options.Layouts = None,
    precision: options.Precisions = None,
    param: options.AllowedKnobs = None,
    weights: options.Weights = Settings.weights,
    cache: options.Cache = Settings.cache,
    tolerance: options.Tolerance = None,
    timeout: options.TrialTimeout = None,
    tuning: options.Tuning = None,
    scheduler: options.Scheduler = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE.csv", help="After the search, time the winners into it."
        ),
    ] = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    format: options.Format = "table",
) -> None:
    """Search the knobs of each layer's implementations, and store the winners."""
    started = time.monotonic() - time.process_time()  # starting Python counts too
    deadline = started + budget - (_CLUSTER_CLOSING_S if scheduler else _CLOSING_S)
    from kbench.measure import plan
    from kbench.measure.cluster import open_farm
    from kbench.measure.farm import Site
    from kbench.measure.journal import Journal
    from kbench.measure.runner import complete
    from kbench.report.render import render
    from kbench.tuning import database
    from kbench.tuning.advice import Adviser
    from kbench.tuning.schedule import Tuner
    from kbench.tuning.summary import summary

    if resume and overwrite:
        raise InputError("--resume does not go with --overwrite")
    allowed = measuring.parse_knobs(param)
    layouts, precisions = measuring.layouts_and_precisions(layout, precision)
    layers = suite_options.resolve(
        suites, layer, source_format, filter, batch, input_size, precision=", ".join(precisions)
    )
    site = Site(device, threads, timeout or min(max(budget / 10, 4), DEFAULT_TIMEOUT_S))
    settings = measuring.settings(weights, cache, tolerance)
    with ExitStack() as stack:
        farm = stack.enter_context(closing(open_farm(site, scheduler)))

        def jobs(names: list[str]) -> list[Job]:
            entries = plan.entries(names, layouts, precisions, {}, farm.profile)
            return [Job(each, entries, settings) for each in layers]

        wants_rows = output is not None or format in _ROW_FORMATS
        names = plan.choose(impl or (), peers and wants_rows, farm.profile, note)
        tunable = [name for name in names if farm.profile(name).knobs or farm.profile(name).failure]
        if not tunable:
            raise InputError("no chosen implementation has knobs to tune")
        plan.check_knobs(allowed, tunable, farm.profile)
        journal = Journal(output or Path(os.devnull), resume=resume, overwrite=overwrite)
        stack.enter_context(closing(journal))
        tuner = Tuner(jobs(tunable), database.location(tuning), allowed)
        try:
            _search(tuner, farm, started, deadline)
            if wants_rows:
                complete(journal, jobs(names), farm, Adviser(database.read(tuner.path)))
        except KeyboardInterrupt:
            note("Interrupted. What was found is saved; repeat the command with --resume.")
            raise typer.Exit(130) from None
    if format in _ROW_FORMATS:
        sys.stdout.write(render(journal.rows, format))
    else:
        print(summary(tuner.results(), format))
    _report(tuner)
    if output:
        note(f"Results are in {output}")
    if tuner.faults or any(row.is_faulty for row in journal.rows):
        raise typer.Exit(1)


def _search(tuner: "Tuner", farm: "Farm", started: float, deadline: float) -> None:
    from kbench.measure.runner import progress_bar

    with progress_bar() as progress:
        task = progress.add_task("", total=round(deadline - started))

        def announce(layer: Layer) -> None:
            spent = round(time.monotonic() - started)
            progress.update(task, description=literal(layer.name), completed=spent, refresh=True)

        tuner.search(farm, deadline, announce)


def _report(tuner: "Tuner") -> None:
    for row in tuner.faults:
        note(f"{row.layer.name}, {row.impl}, {row.layout}: {row.status}: {row.reason}")
    if rejected := tuner.rejected:
        first = rejected[0]
        note(
            f"Dropped {counted(len(rejected), 'candidate')} as wrong or failed; the first was "
            f"{first.impl} with {dict(first.params)} on {first.layer.name}: {first.reason}"
        )
    if refusals := list(dict.fromkeys(tuner.refusals)):
        note(f"Some values of --param were not tried: {listed(refusals)}")
    if unreached := [layer.name for layer in tuner.unreached()]:
        note(f"The budget did not reach: {listed(unreached)}")
    if not tuner.finished:
        note("Repeat the command to search further.")
    elif not (tuner.results() or refusals):
        note("No chosen implementation can run these layers here; `kbench run` says why.")
    note(f"The tuning database is {tuner.path}")
