"""`kbench report`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kbench.cli.result_options import Files, Impls, load, save
from kbench.cli.run_options import MaxError, MaxWorkspace
from kbench.cli.suite_options import Filter
from kbench.errors import InputError

_BY_EXTENSION = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".json": "json",
    ".xml": "junit",
    ".txt": "table",
    ".csv": "csv",
}


def command(
    files: Files,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Such as report.html. Default: standard output."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(help="html, table, markdown, csv, json or junit. Default: by extension."),
    ] = None,
    choices: Annotated[
        Path | None, typer.Option(help="Also write each layer's choice to this JSON file.")
    ] = None,
    max_workspace: MaxWorkspace = None,
    max_error: MaxError = None,
    filter: Filter = None,
    impl: Impls = None,
) -> None:
    """Give the verdict on result files, as one HTML page or as text."""
    from kbench.report.export import as_json
    from kbench.report.render import render_files
    from kbench.report.sections import split
    from kbench.report.verdict import Limits, Verdict

    format = format or (_BY_EXTENSION.get(output.suffix.lower()) if output else "table")
    if format is None:
        raise InputError(f"{output}: end the name in {', '.join(_BY_EXTENSION)}, or give --format")
    sources, limits = load(files, filter, impl), Limits(max_workspace, max_error)
    if format == "html":
        from kbench.report.page import page

        text = page(sources, limits)
    else:
        text = render_files(sources, format, limits)
    if output:
        save(output, text.encode())
    else:
        sys.stdout.write(text)
    if choices:
        save(choices, as_json([Verdict(section, limits) for section in split(sources)]).encode())
