"""`kbench compare`."""

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kbench.errors import InputError


class Format(StrEnum):
    table = "table"
    markdown = "markdown"


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD.csv", help="The earlier results.")],
    new: Annotated[Path, typer.Argument(metavar="NEW.csv", help="The later results.")],
    threshold: Annotated[
        str, typer.Option(metavar="PERCENT", help="The least change in time that counts.")
    ] = "5%",
    every_row: Annotated[bool, typer.Option("--all", help="Show the rows that tie too.")] = False,
    format: Annotated[Format, typer.Option(help="What standard output gets.")] = Format.table,
) -> None:
    """Show speed-ups, slow-downs and ties. Exit with 1 on a slow-down or a row that broke."""
    from kbench.report.compare import compare
    from kbench.report.compare_text import render
    from kbench.results.csvfile import read_rows

    least = _fraction(threshold)
    found = compare(read_rows(old), read_rows(new), least)
    print(render(found, every_row=every_row, markdown=format is Format.markdown))
    if found.regressed:
        raise typer.Exit(1)


def _fraction(text: str) -> float:
    """`5%`, `5` and `0.05` are all a twentieth."""
    try:
        number = float(text.strip().removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"--threshold: must be a percentage such as 5%, not {text!r}")
    if 0 < number < 1 and "%" not in text:
        reading = f"--threshold {text} is read as {100 * number:g}%; write {text}% if you mean that"
        print(f"kbench: {reading}", file=sys.stderr)
        return number
    return number / 100
