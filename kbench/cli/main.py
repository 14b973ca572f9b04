"""The `kbench` program. Each command is the function `command` of the module with its name."""

import io
import sys
from importlib import import_module
from typing import Annotated, cast

import typer

from kbench import __version__
from kbench.cli import tuning
from kbench.errors import InputError

COMMANDS = ("run", "tune", "shapes", "list", "devices", "compare", "plot", "report")

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _name in COMMANDS:
    app.command(_name)(import_module(f"kbench.cli.{_name}").command)
app.add_typer(tuning.app, name="tuning")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"kbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the fastest convolution algorithm for your layers on your device."""


def main() -> None:
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="kbench")
    except InputError as error:
        print(f"kbench: {error}", file=sys.stderr)
        sys.exit(2)
