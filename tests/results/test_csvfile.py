import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbench.errors import InputError
from kbench.results import cells
from kbench.results.csvfile import read_layers, read_rows, write_layers, write_rows
from tests.report.invented import NAMES, row

ROWS = [row(n, ms=1.25, device=n, params={"tile": 4, "family": "cpu"}) for n in NAMES]
ROWS.append(row("last", ms=None))


def text():
    stream = io.StringIO()
    write_rows(ROWS, stream)
    return stream.getvalue()


def read(folder, content):
    (folder / "r.csv").write_bytes(content.encode())
    return read_rows(folder / "r.csv")


def test_rows_read_back_and_are_one_line_without_formulas(tmp_path):
    assert read(tmp_path, text()) == ROWS
    assert len(text().splitlines()) == len(ROWS) + 1
    assert not any(c.startswith(tuple("=+-@")) for r in csv.reader(io.StringIO(text())) for c in r)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("'\\nu0a =\n\r\t\u2028\xa0é"))
def test_any_text_reads_back(value):
    assert cells.text(cells.spell(value).strip()) == value


def test_layers_read_back(tmp_path):
    layers = [r.layer for r in ROWS]
    with (tmp_path / "l.csv").open("w", encoding="utf-8") as stream:
        write_layers(layers * 2, stream)
    assert read_layers(tmp_path / "l.csv") == layers


def test_saved_by_a_spreadsheet(tmp_path):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=";")
    writer.writerow(["My results"])
    for record in csv.reader(io.StringIO(text())):
        record = [c.replace(".", ",") if c[:1].isdigit() else c for c in reversed(record)]
        writer.writerows([["note", *("TRUE" if c == "true" else c for c in record)], [""] * 5])
    assert read(tmp_path, "\ufeff" + stream.getvalue()) == ROWS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",ms,", ",time,", "missing column: ms"),
        (",1,,,,,prepared", ",2,,,,,prepared", "format_version 2 is newer"),
        (",1.25,", ',"1,250",', "line 2: .*decimal mark"),
        (",1.25,", ",,", "line 2: ms is empty"),
        (",ok,", ",fine,", "status: 'fine'"),
    ],
)
def test_faults_are_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text().replace(old, new))


def test_a_torn_last_line_is_not_read_as_a_row(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, text()[:-30])


def test_format_1_opens():
    """The fixture is never rewritten: users' files of this format must go on opening."""
    first, second = read_rows(Path(__file__).with_name("format_1.csv"))
    assert (first.layer.name, first.layer.count, first.layer.problem.height) == ("=1+1", 3, 56)
    assert (first.ms, first.pinned) == (2.0, {"tile": 4})
    assert first.stage_ms == {"pack": 0.5, "gemm": 1.5}
    assert (second.status, second.ms) == ("unsupported", None)


def test_mixed_decimal_marks_are_read_where_nothing_is_ambiguous(tmp_path):
    assert read(tmp_path, text().replace(",1.25,", ',"1,25",')) == ROWS
