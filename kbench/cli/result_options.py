"""What `plot` and `report` share: the files that they read, and the one that they write."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from kbench.cli.suite_options import compile_filter
from kbench.errors import InputError
from kbench.results.row import Row

Files = Annotated[list[Path], typer.Argument(metavar="CSV...", help="Results of `kbench run`.")]
Impls = Annotated[
    list[str] | None,
    typer.Option("--impl", metavar="GLOB", help="Keep these implementations. Repeatable."),
]


def load(
    files: Sequence[Path], filter: str | None, impls: Sequence[str] | None
) -> dict[str, list[Row]]:
    """The chosen rows of each file."""
    from kbench.results.csvfile import read_rows

    pattern = compile_filter(filter or "")
    sources = {}
    for path in files:
        sources[str(path)] = rows = [
            row
            for row in read_rows(path)
            if pattern.search(row.layer.name)
            and (not impls or any(fnmatchcase(row.impl, glob) for glob in impls))
        ]
        if not rows:
            raise InputError(f"{path}: no rows{' match' if filter or impls else ''}")
    return sources


def save(path: Path, content: bytes) -> None:
    if path.suffix.lower() == ".csv" and path.exists():
        raise InputError(f"{path} exists, and results are never overwritten")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    typer.echo(f"Wrote {path}", err=True)
