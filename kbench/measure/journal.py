"""The results file of a run in progress."""

import io
import os
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from kbench.errors import InputError
from kbench.results.csvfile import read_rows, write_rows
from kbench.results.row import Row


class Journal:
    """Rows reach the file as they are added. Its owner closes it."""

    def __init__(self, path: Path, *, resume: bool = False, overwrite: bool = False) -> None:
        self.path = path
        self.rows: list[Row] = []
        try:
            self._created = not path.exists()
            path.parent.mkdir(exist_ok=True)
            if resume and path.is_file():
                self.rows = _recover(path)
            replaceable = resume or overwrite or path.is_char_device() or path.is_dir()
            mode = "a" if self.rows else "w" if replaceable else "x"
            self._file = path.open(f"{mode}b", buffering=0)
        except FileExistsError:
            if not path.parent.is_dir():
                raise InputError(f"cannot write {path}: {path.parent} is not a folder") from None
            raise InputError(
                f"{path} exists; use --resume to complete it, or --overwrite to replace it"
            ) from None
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        if not self.rows:
            self._write(_encode([], header=True))

    def add(self, rows: Sequence[Row]) -> None:
        self._write(_encode(rows, header=False))
        self.rows += rows

    def close(self) -> None:
        """A new file that got no rows is removed."""
        self._file.close()
        if self._created and not self.rows:
            self.path.unlink(missing_ok=True)

    def _write(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None


def new_path(suite: str, folder: Path = Path("results")) -> Path:
    """An unused name from the suite's and the time."""
    safe = "".join(letter if letter.isalnum() or letter in "-_" else "_" for letter in suite)
    stem = f"{safe[:40]}-{datetime.now():%Y%m%d-%H%M%S}"
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.csv" for number in count(1))
    return next(path for path in paths if not path.exists())


def _encode(rows: Sequence[Row], *, header: bool) -> bytes:
    text = io.StringIO(newline="")
    write_rows(rows, text, header=header)
    return text.getvalue().encode(errors="replace")


def _recover(path: Path) -> list[Row]:
    """The file's whole rows. A torn last one is cut off."""
    data, header = path.read_bytes(), _encode([], header=True)
    if header.startswith(data):
        return []
    if data.splitlines()[0].decode("utf-8-sig", "replace") != header.decode("utf-8-sig").strip():
        raise InputError(f"cannot resume {path}: its columns are not those that this kbench writes")
    end = data.rfind(b"\n")
    while data.count(b'"', 0, end) % 2:  # that line break is inside a quoted cell
        end = data.rfind(b"\n", 0, end)
    os.truncate(path, end + 1)
    return read_rows(path) if data.count(b"\n", 0, end + 1) > 1 else []
