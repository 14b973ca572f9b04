"""`kbench tune`."""

import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from kbench.cli import run_options as options
from kbench.cli import suite_options
from kbench.errors import InputError
from kbench.layouts import DEFAULT_LAYOUTS
from kbench.measure.job import DEFAULT_TIMEOUT_S, Job, Settings
from kbench.problem import Layer
from kbench.report.text import counted, listed, literal

if TYPE_CHECKING:
    from kbench.tuning.schedule import Tuner

#: Kept back from the budget, for ending the processes and printing.
_CLOSING_S, _CLUSTER_CLOSING_S = 0.3, 0.8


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
    peers: Annotated[bool, typer.Option("--peers", help="No effect: they have no knobs.")] = False,
    layout: options.Layouts = None,
    precision: options.Precisions = None,
    param: options.Knobs = None,
    weights: options.Weights = Settings.weights,
    cache: options.Cache = Settings.cache,
    tolerance: options.Tolerance = None,
    timeout: options.TrialTimeout = None,
    tuning: options.Tuning = None,
    scheduler: options.Scheduler = None,
    format: Annotated[
        str, options.choice("--format", ("table", "markdown", "json"), "For standard output.")
    ] = "table",
) -> None:
    """Search the knobs of each layer's implementations, and store the winners."""
    started = time.monotonic() - time.process_time()  # starting Python counts too
    deadline = started + budget - (_CLUSTER_CLOSING_S if scheduler else _CLOSING_S)
    from kbench.measure import plan
    from kbench.measure.cluster import open_farm
    from kbench.measure.farm import Site
    from kbench.measure.runner import progress_bar
    from kbench.tuning import database
    from kbench.tuning.schedule import Tuner

    if param:
        raise InputError(
            "tune searches every knob, and a run with --param uses no stored ones; "
            "to compare some values, use: kbench run --param KNOB=V,V"
        )
    layouts = list(dict.fromkeys(layout or DEFAULT_LAYOUTS))
    precisions = list(dict.fromkeys(precision or ["fp32"]))
    layers = suite_options.resolve(
        suites, layer, source_format, filter, batch, input_size, precision=", ".join(precisions)
    )
    site = Site(device, threads, timeout or min(max(budget / 10, 4), DEFAULT_TIMEOUT_S))
    with closing(open_farm(site, scheduler)) as farm, progress_bar() as progress:
        names = plan.choose(impl or (), False, farm.profile, _note)
        names = [name for name in names if farm.profile(name).knobs or farm.profile(name).failure]
        if not names:
            raise InputError("no chosen implementation has knobs to tune")
        entries = plan.entries(names, layouts, precisions, {}, farm.profile)
        settings = Settings(weights, cache, tolerance)
        tuner = Tuner([Job(each, entries, settings) for each in layers], database.location(tuning))
        task = progress.add_task("", total=round(budget))

        def announce(layer: Layer) -> None:
            spent = round(time.monotonic() - started)
            progress.update(task, description=literal(layer.name), completed=spent, refresh=True)

        try:
            tuner.search(farm, deadline, announce)
        except KeyboardInterrupt:
            _note("Interrupted. What was found is saved; repeat the command to go on.")
            raise typer.Exit(130) from None
    _report(tuner, format)
    if tuner.faults:
        raise typer.Exit(1)


def _report(tuner: "Tuner", format: str) -> None:
    from kbench.tuning.summary import summary

    results = tuner.results()
    print(summary(results, format))
    for row in tuner.faults:
        _note(f"{row.layer.name}, {row.impl}, {row.layout}: {row.status}: {row.reason}")
    if rejected := tuner.rejected:
        first = rejected[0]
        _note(
            f"Dropped {counted(len(rejected), 'candidate')} as wrong or failed; the first was "
            f"{first.impl} with {dict(first.params)} on {first.layer.name}: {first.reason}"
        )
    if unreached := [layer.name for layer in tuner.unreached()]:
        _note(f"The budget did not reach: {listed(unreached)}")
    if not tuner.finished:
        _note("Repeat the command to search further.")
    elif not results:
        _note("No chosen implementation can run these layers here; `kbench run` says why.")
    _note(f"The tuning database is {tuner.path}")


def _note(message: str) -> None:
    sys.stdout.flush()
    print(literal(message), file=sys.stderr)
