"""`kbench tuning export` and `kbench tuning import`."""

from pathlib import Path
from typing import Annotated

import typer

from kbench.cli import run_options as options
from kbench.errors import InputError

app = typer.Typer(
    help="Move tuning records between machines.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("export")
def export(tuning: options.Tuning = None) -> None:
    """Print every record, as one line of JSON each."""
    from kbench.tuning import database, records

    path = database.location(tuning)
    if not path.exists():
        raise InputError(f"there is no tuning database {path}; `kbench tune` makes one")
    for line in sorted(map(records.encode, database.read(path))):
        print(line)


@app.command("import")
def merge(
    files: Annotated[list[Path], typer.Argument(metavar="FILE.jsonl...")],
    tuning: options.Tuning = None,
) -> None:
    """Add exported records. Of two for the same thing, the better stays."""
    from kbench.tuning import database

    path = database.location(tuning)
    found = [record for file in files for record in database.read_lines(file)]
    print(f"Records read: {len(found)}; new or better in {path}: {database.merge(path, found)}")
