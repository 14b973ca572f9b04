"""`kbench plot`"""

from pathlib import Path
from typing import Annotated

import typer

from kbench.cli.result_options import Files, Impls, load, save
from kbench.cli.suite_options import Filter
from kbench.errors import InputError, check_choice


def command(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    kind: Annotated[
        str, typer.Option(help="bars, heatmap, roofline, sweep, stages or accuracy.")
    ] = "bars",
    metric: Annotated[str, typer.Option(help="What bars show: gflops or ms.")] = "gflops",
    x: Annotated[str | None, typer.Option("--x", help="A sweep's dimension, such as size.")] = None,
    filter: Filter = None,
    impl: Impls = None,
) -> None:
    """Draw a figure from result files."""
    from kbench.report.plots.figure import KINDS, picture
    from kbench.report.plots.style import Options
    from kbench.report.sections import split

    format = output.suffix.lower().lstrip(".")
    check_choice("--kind", kind, KINDS)
    check_choice("--metric", metric, ("gflops", "ms"))
    check_choice("the extension of --output", format, ("png", "svg", "pdf"))
    content = picture(split(load(files, filter, impl)), kind, format, Options(metric, x))
    if content is None:
        raise InputError(f"nothing to plot: --kind {kind} needs {KINDS[kind][1]}")
    save(output, content)
