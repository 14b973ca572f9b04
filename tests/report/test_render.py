import json
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from kbench.layouts import LAYOUTS
from kbench.report.render import render
from tests.report.invented import NAMES, row

ROWS = [
    row("a", "opencl.direct", 4.0, count=3),
    row("a", "opencl.winograd", 1.0, count=3, workspace_bytes=1000, rel_error=5e-6),
    row("a", "peer.torch", 3.0, count=3),
    row("b", "opencl.direct", 2.0),
    row("b", "opencl.direct", 1.0, layout="nhwc"),
    row("b", "opencl.winograd", None),
    row("b", "peer.torch", 1.0, layout="nhwc"),
]


def verdicts(rows, **limits):
    return json.loads(render(rows, "json", **limits))["verdicts"]


def test_totals_are_weighted_and_say_what_they_lack():
    (verdict,) = verdicts(ROWS)
    assert {at: t["ms"] for at, t in verdict["best"].items()} == {"nchw": 5, "nhwc": 1, "any": 4}
    assert verdict["backends"]["opencl"]["any"]["ratio_to_peers"] == 2.5
    assert verdict["alone"]["opencl.winograd"]["any"]["lacking"] == ["b"]
    table = render(ROWS, "table")
    assert "lacks 1 of 2 layers: b" in table
    assert "unsupported: not at this size" in table
    assert "opencl.* 2.50×" in table


@pytest.mark.parametrize("limit", [{"max_workspace": 0}, {"max_error": 1e-6}])
def test_limits_change_the_choice(limit):
    (verdict,) = verdicts(ROWS, **limit)
    assert verdict["layers"][0]["choice"]["any"]["impl"] == "opencl.direct"
    assert verdict["best"]["any"]["ms"] == 13


@pytest.mark.parametrize("other", [{"device": "Host"}, {"precision": "fp16"}, {"cache": "cold"}])
def test_unlike_rows_are_kept_apart(other):
    found = verdicts([*ROWS, row("a", "numpy.direct", 0.5, count=3, **other)])
    assert [verdict["best"]["any"]["ms"] for verdict in found] == [4, 1.5]


def test_overlapping_intervals_tie():
    table = render([row(ms=1.0), row(impl="x.y", ms=1.01), row(impl="x.z", ms=1.1)], "table")
    assert ("= 1.00" in table, "= 1.01" in table, "= 1.10" in table) == (True, True, False)


def test_wide_runs_fit_100_columns():
    rows = [
        row("n" * 60, "opencl.winograd-mma", tile / 100, layout=layout, pinned={"tile": tile})
        for layout in LAYOUTS
        for tile in (2, 4, 6)
    ]
    table = render(rows, "table")
    assert "opencl.winograd-mma tile=6" in table
    assert max(map(len, table.splitlines())) <= 100


@pytest.mark.parametrize("name", [name for name in NAMES if name.isprintable()])
def test_text_stays_text(name):
    rows = [row(name)]
    assert name in render(rows, "table")
    html = MarkdownIt().enable("table").render(render(rows, "markdown"))
    assert name in [cell.text for cell in ElementTree.fromstring(f"<p>{html}</p>").iter("td")]
    case = ElementTree.fromstring(render(rows, "junit")).find(".//testcase")
    assert case.get("classname") == f"net.{name}"


def test_junit_counts():
    rows = [*ROWS, row("c", ms=None, status="wrong", reason="\x1b[0m")]
    root = ElementTree.fromstring(render(rows, "junit"))
    assert root.attrib == {"tests": "8", "failures": "1", "errors": "0", "skipped": "1"}
