from contextlib import closing

import pytest

from kbench.errors import InputError
from kbench.measure.job import Entry, Job
from kbench.measure.journal import Journal, new_path
from kbench.measure.plan import remaining
from kbench.problem import Layer, Problem
from kbench.results.csvfile import read_rows

PROBLEM = Problem.create(in_channels=3, out_channels=4, size=6, kernel=3)
ENTRIES = tuple(Entry("a.b", "nchw", "fp32", {"tile": tile}) for tile in (2, 4))
JOBS = [Job(Layer("suite", name, PROBLEM), ENTRIES) for name in ("=3×3", 'two\n"lines"')]


def complete(path, **mode):
    with closing(Journal(path, **mode)) as journal:
        for job in remaining(JOBS, journal.rows):
            journal.add([job.row(entry, "unsupported", "a, b") for entry in job.entries])


def test_resuming_from_any_cut_gives_the_whole_file(tmp_path):
    path = tmp_path / "rows.csv"
    complete(path)
    whole = path.read_bytes()
    assert len(read_rows(path)) == 4
    for cut in [*range(0, len(whole), 7), len(whole) - 1, len(whole)]:
        path.write_bytes(whole[:cut])
        complete(path, resume=True)
        assert path.read_bytes() == whole


@pytest.mark.parametrize(("resume", "message"), [(False, "--overwrite"), (True, "its columns")])
def test_another_file_is_left_alone(tmp_path, resume, message):
    path = tmp_path / "notes.csv"
    path.write_text("my,notes\nno line break")
    with pytest.raises(InputError, match=message):
        complete(path, resume=resume)
    assert path.read_text() == "my,notes\nno line break"
    complete(path, overwrite=True)
    assert len(read_rows(path)) == 4


@pytest.mark.parametrize("name", [".", "file/rows.csv", "a/b/rows.csv", "x" * 300])
def test_an_unwritable_path(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write"):
        Journal(tmp_path / name)


def test_a_default_name_is_new_and_inside_the_folder(tmp_path):
    first = new_path("../up", tmp_path)
    first.touch()
    assert first.parent == tmp_path
    assert not new_path("../up", tmp_path).exists()
