"""The `kbench` program. Each command is the function `command` of the module with its name."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from kbench import __version__
from kbench.errors import InputError

COMMANDS = ("run", "shapes", "list", "devices", "compare", "plot", "report")

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _name in COMMANDS:
    app.command(_name)(import_module(f"kbench.cli.{_name}").command)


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
    try:
        app(prog_name="kbench")
    except InputError as error:
        print(f"kbench: {error}", file=sys.stderr)
        sys.exit(2)
