"""`kbench run`."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from kbench.cli import measuring, suite_options
from kbench.cli import run_options as options
from kbench.cli.notes import note
from kbench.errors import InputError
from kbench.measure.job import DEFAULT_TIMEOUT_S, Job, Limits, Settings
from kbench.problem import Layer
from kbench.results.row import Row


def command(
    suites: suite_options.Suites = None,
    layer: suite_options.LayerSpecs = None,
    source_format: suite_options.From = None,
    filter: suite_options.Filter = None,
    batch: suite_options.Batch = None,
    input_size: suite_options.InputSize = None,
    device: options.Device = None,
    threads: options.Threads = None,
    impl: options.Impls = None,
    peers: options.Peers = False,
    layout: options.Layouts = None,
    precision: options.Precisions = None,
    param: options.Knobs = None,
    weights: options.Weights = Settings.weights,
    cache: options.Cache = Settings.cache,
    tolerance: options.Tolerance = None,
    interval: options.Interval = Limits.interval_percent,
    max_time: options.MaxTime = Limits.max_time_s,
    timeout: options.Timeout = DEFAULT_TIMEOUT_S,
    tuning: options.Tuning = None,
    no_tuning: Annotated[
        bool, typer.Option("--no-tuning", help="Use default knobs, whatever has been tuned.")
    ] = False,
    scheduler: options.Scheduler = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE.csv", help="Default: a new file in ./results."
        ),
    ] = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    format: options.Format = "table",
    baseline: Annotated[
        str | None,
        typer.Option("--baseline", metavar="IMPL", help="Also show speed-ups over this one."),
    ] = None,
    max_workspace: options.MaxWorkspace = None,
    max_error: options.MaxError = None,
) -> None:
    """Verify and time every implementation on each layer, and write a CSV."""
    from kbench.measure import plan
    from kbench.measure.cluster import open_farm
    from kbench.measure.farm import Site
    from kbench.measure.journal import Journal, new_path
    from kbench.measure.runner import complete
    from kbench.report.render import render
    from kbench.tuning import database
    from kbench.tuning.advice import Adviser

    if resume and (overwrite or output is None):
        raise InputError("--resume needs --output FILE.csv, and does not go with --overwrite")
    knobs = measuring.parse_knobs(param)
    layouts, precisions = measuring.layouts_and_precisions(layout, precision)
    layers = suite_options.resolve(
        suites, layer, source_format, filter, batch, input_size, precision=", ".join(precisions)
    )
    settings = measuring.settings(weights, cache, tolerance, Limits(interval, max_time))
    if tuning and not tuning.exists():
        note(f"There is no tuning database {tuning}. Default knobs are used.")
    adviser = Adviser([] if no_tuning else database.read_or_report(database.location(tuning), note))
    with ExitStack() as stack:
        farm = stack.enter_context(closing(open_farm(Site(device, threads, timeout), scheduler)))
        names = plan.choose(impl or (), peers, farm.profile, note, also=baseline)
        entries = plan.entries(names, layouts, precisions, knobs, farm.profile)
        path = output or new_path(layers[0].suite)
        journal = stack.enter_context(closing(Journal(path, resume=resume, overwrite=overwrite)))
        try:
            complete(journal, [Job(each, entries, settings) for each in layers], farm, adviser)
        except KeyboardInterrupt:
            if journal.rows:
                note(f"Interrupted. To go on, repeat the command with: --output {path} --resume")
            raise typer.Exit(130) from None
    order = {each: place for place, each in enumerate(layers)}  # a farm finishes them in any order
    rows = sorted(journal.rows, key=lambda row: order.get(row.layer, -1))
    sys.stdout.write(render(rows, format, max_workspace=max_workspace, max_error=max_error))
    _print_appendices(layers, rows, baseline, format)
    note(f"Results are in {path}")
    if any(row.is_faulty for row in rows):
        raise typer.Exit(1)


def _print_appendices(
    layers: list[Layer], rows: list[Row], baseline: str | None, format: str
) -> None:
    from kbench.report.baseline import baseline_table
    from kbench.report.recorded import recorded_table

    markdown = format == "markdown"
    tables = [
        baseline_table(rows, baseline, markdown=markdown) if baseline else "",
        recorded_table(layers, rows, markdown=markdown),
    ]
    for table in filter(None, tables):
        stream = sys.stdout if format in ("table", "markdown") else sys.stderr
        print(f"\n{table.rstrip()}", file=stream)
