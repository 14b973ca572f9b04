"""The SQLite file of records.

It is never changed in place. A writer takes the lock beside it, and puts a whole new copy in its
stead. So a reader needs no lock and no right to write, and `kill -9` leaves nothing to repair.
"""

import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_data_path

from kbench.errors import InputError
from kbench.tuning.records import FORMAT_VERSION, Record, decode, encode

_APPLICATION_ID = int.from_bytes(b"kbch")
_LOCK_WAIT_S = 60
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE records (key TEXT, source TEXT, record TEXT NOT NULL, PRIMARY KEY (key, source));
"""


def location(path: str | Path | None) -> Path:
    return Path(path) if path else user_data_path("kbench", appauthor=False) / "tuning.sqlite"


def read(path: Path) -> list[Record]:
    """Every record. A missing file has none, and a damaged one is an InputError."""
    with _copy_of(path) as database:
        return [decode(text) for (text,) in database.execute("SELECT record FROM records")]


def read_or_report(path: Path, report: Callable[[str], object]) -> list[Record]:
    """For those who can do without the records."""
    try:
        return read(path)
    except InputError as error:
        report(f"{error}. Default knobs are used.")
        return []


def merge(path: Path, records: Iterable[Record], superseded: Iterable[Record] = ()) -> int:
    """Store each record that is new or better, or that follows a superseded one; say how many."""
    outdated, stored = set(map(encode, superseded)), 0
    try:
        with _lock(path.resolve()), _copy_of(path) as database:
            for record in records:
                key = json.dumps(asdict(record.key), sort_keys=True), record.source
                query = "SELECT record FROM records WHERE key = ? AND source = ?"
                old = database.execute(query, key).fetchone()
                if old is None or old[0] in outdated or record.merit > decode(old[0]).merit:
                    database.execute(
                        "REPLACE INTO records VALUES (?, ?, ?)", (*key, encode(record))
                    )
                    stored += 1
            _replace(path.resolve(), database.serialize())
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"cannot write the tuning database {path}: {error}") from None
    return stored


def read_lines(path: Path) -> list[Record]:
    """The records of an exported file."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    records = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records.append(decode(line))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: not a tuning record: {error}") from None
    return records


@contextmanager
def _copy_of(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        data = b""
    except OSError as error:
        raise InputError(f"cannot read the tuning database {path}: {error.strerror}") from None
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        try:
            if data:
                database.deserialize(data)
                _check(database)
            else:
                database.executescript(_SCHEMA)
            yield database
        except (sqlite3.DatabaseError, ValueError) as error:
            raise InputError(
                f"the tuning database {path} cannot be used, and is left as it is: {error}"
            ) from None


def _check(database: sqlite3.Connection) -> None:
    def pragma(name: str) -> object:
        return database.execute(f"PRAGMA {name}").fetchone()[0]

    if pragma("application_id") != _APPLICATION_ID:
        raise ValueError("it is another program's database")
    if (version := pragma("user_version")) != FORMAT_VERSION:
        raise ValueError(f"it has format {version}, and this kbench reads {FORMAT_VERSION}")
    if pragma("quick_check") != "ok":
        raise ValueError("it is damaged")


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    """SQLite's own lock, on an empty file. The system releases it when its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(f"{path}.lock", timeout=_LOCK_WAIT_S)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _replace(path: Path, data: bytes) -> None:
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise OSError("it is not a writable file")
    draft = Path(f"{path}.new")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)
