import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from kbench.errors import InputError
from kbench.tuning import database
from kbench.tuning.records import encode

WRITER = """
import sys, dataclasses, pathlib
from kbench.tuning import database, records
path, record, name, count = sys.argv[1:]
for n in range(int(count)):
    changed = dataclasses.replace(records.decode(record), source=f"{name}{n}")
    database.merge(pathlib.Path(path), [changed])
    print(n, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "tuning.sqlite"


def writer(path, record, name, count):
    command = [sys.executable, "-c", WRITER, path, encode(record), name, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def test_tests_have_their_own_data_folder():
    assert database.location(None).is_relative_to(os.environ["XDG_DATA_HOME"])
    assert not database.location(None).is_relative_to(Path.home() / ".local")


def test_reading_creates_nothing(path, record):
    assert database.read(path) == []
    assert not path.parent.exists()
    database.merge(path, [record()])
    Path(f"{path}.lock").unlink()
    assert database.read(path) == [record()]
    assert list(path.parent.iterdir()) == [path]


def test_the_better_record_stays_and_other_sources_are_kept(path, record):
    assert database.merge(path, [record(6), record(5), record(7), record(9, source="old")]) == 3
    assert sorted(each.ms for each in database.read(path)) == [5, 9]


def test_a_search_corrects_its_own_record_but_not_another_writers(path, record):
    database.merge(path, [record(5)])
    assert database.merge(path, [record(7)], superseded=[record(6)]) == 0
    assert database.merge(path, [record(7)], superseded=[record(5)]) == 1


def test_two_writers_lose_nothing_when_a_third_is_killed(path, record):
    doomed = writer(path, record(), "doomed", 1000)
    with doomed, writer(path, record(), "a", 20) as a, writer(path, record(), "b", 20) as b:
        assert doomed.stdout.readline()
        assert a.stdout.readline()
        doomed.send_signal(signal.SIGKILL)
        assert (a.wait(), b.wait()) == (0, 0)
    sources = {each.source for each in database.read(path)}
    assert sources >= {"doomed0", *(f"{name}{n}" for name in "ab" for n in range(20))}


@pytest.mark.parametrize(
    "harm",
    [
        b"not a database",
        6000,
        "PRAGMA user_version = 2",
        "PRAGMA application_id = 0",
        "UPDATE records SET record = '{}'",
    ],
)
def test_an_unusable_file_is_reported_and_left_intact(path, record, harm):
    database.merge(path, [record()])
    if isinstance(harm, str):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(harm)
    else:
        path.write_bytes(path.read_bytes()[:harm] if isinstance(harm, int) else harm)
    before, reports = path.read_bytes(), []
    assert database.read_or_report(path, reports.append) == []
    assert str(path) in reports[0]
    with pytest.raises(InputError, match="left as it is"):
        database.merge(path, [record(1)])
    assert path.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_exported_lines_read_back(tmp_path, record, encoding):
    file = tmp_path / "records.jsonl"
    file.write_text(f"{encode(record())}\r\n\r\n{encode(record(size=9))}", encoding)
    assert database.read_lines(file) == [record(), record(size=9)]


@pytest.mark.parametrize(
    ("old", "new"),
    [('"ms": 5.0', '"ms": NaN'), ('"ms": 5.0, ', ""), ('"tile": 4', '"tile": []'), ("{", "[")],
)
def test_a_bad_line_is_named(tmp_path, record, old, new):
    file = tmp_path / "records.jsonl"
    file.write_text(f"{encode(record())}\n{encode(record()).replace(old, new)}\n")
    with pytest.raises(InputError, match="line 2"):
        database.read_lines(file)
