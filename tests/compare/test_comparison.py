from dataclasses import replace

import pytest

from kbench.errors import InputError
from kbench.report.baseline import baseline_table
from kbench.report.compare import compare
from kbench.report.compare_text import render
from kbench.report.matching import match


@pytest.fixture
def run(row):
    """Make a run of three implementations, in which `time` gives each row's ms."""
    return lambda time=lambda *_: 1, **fields: [
        row(layer, impl, time(layer, impl, layout), layout=layout, **fields)
        for layer in range(10)
        for impl in "abc"
        for layout in ("nchw", "nhwc")
    ]


def line(text, *words):
    return next(line for line in text.splitlines() if set(words) <= set(line.split()))


def test_one_slow_row_among_many_is_found(run):
    found = compare(run(), run(lambda *key: 1.25 if key == (3, "b", "nhwc") else 1), 0.05)
    assert found.count("slower") == (1, 0)
    assert line(render(found), "conv3", "b", "nhwc", "0.80×", "slower")


def test_one_slow_layout_is_found(run):
    found = compare(run(), run(lambda _, *key: 1.06 if key == ("b", "nhwc") else 1), 0.05)
    assert found.count("slower") == (0, 1)
    assert line(render(found), "b", "nhwc", "10", "slower")


def test_the_threshold_excuses_a_smaller_change(run):
    assert compare(run(), run(lambda *_: 1.2), 0.15).regressed
    assert not compare(run(), run(lambda *_: 1.2), 0.25).regressed


def test_a_small_shift_of_every_row_passes_but_is_told(run):
    found = compare(run(), run(lambda *_: 1.055), 0.05)
    assert not found.regressed
    assert "as a whole takes 5.5% more time" in render(found)


def test_others_getting_faster_does_not_accuse_the_unchanged(run):
    found = compare(run(), run(lambda _, impl, __: 1 if impl == "a" else 0.5), 0)
    assert not found.regressed
    assert found.count("faster") == (40, 2)


def test_real_changes_of_many_sizes_do_not_pass_as_noise(row):
    old, new = ([row(n, "a", ms) for n, ms in enumerate(side)] for side in ([1] * 3, [0.5, 1, 2]))
    assert compare(old, new, 0.05).count("slower") == (1, 0)


def test_wide_intervals_leave_a_change_unclear(row):
    found = compare([row(0, "a", 1)], [row(0, "a", 1.3, ms_low=0.9, ms_high=2)], 0.05)
    assert not found.regressed
    assert found.count("unclear") == (1, 1)


@pytest.mark.parametrize("status", ["wrong", "failed", "unsupported"])
def test_a_row_that_was_ok_and_is_not_is_a_regression(row, status):
    good, bad = [row(0, "a", 1)], [row(0, "a", None, status=status, reason="because")]
    assert compare(good, bad, 0.05).regressed
    assert line(render(compare(good, bad, 0.05)), "conv0", "ok", status, "because")
    assert not compare(bad, good, 0.05).regressed


def test_rows_match_by_problem_and_pinned_knobs_not_by_name_or_default_knobs(row):
    old = [row(0, "a", 1, params={"tile": 2}), row(1, "a", 1, pinned={"tile": 2})]
    renamed = replace(row(0, "a", 1, params={"tile": 4}), layer=replace(old[0].layer, name="x"))
    new = [row(1, "a", 1, pinned={"tile": 4}), renamed]
    assert match(old, new) == ([(old[0], renamed)], [old[1]], [new[0]])
    text = render(compare(old, new, 0.05))
    assert "tile=2" in text.partition("Only in the old")[2].partition("Only in the new")[0]


def test_a_row_prefers_the_partner_on_its_own_device(row):
    rows = [row(0, "a", 1, device="gpu"), row(0, "a", 9)]
    assert match(rows, rows[::-1]).pairs == [(rows[1], rows[1]), (rows[0], rows[0])]


def test_different_devices_and_modes_are_told(run):
    text = render(compare(run(), run(device="H100", cache="cold"), 0.05))
    assert line(text, "device", "cpu", "H100")
    assert line(text, "cache", "warm", "cold")


def test_files_with_nothing_in_common_are_refused(row):
    with pytest.raises(InputError, match="no row in common"):
        compare([row(0, "a", 1)], [row(0, "b", 1)], 0.05)


def test_baseline_table(row):
    rows = [row(0, "a", 4, count=3), row(0, "b", 1, count=3), row(1, "a", 2), row(1, "b", 2.01)]
    rows += [row(2, "a", None), row(2, "b", 1), row(1, "c", 8, layout="nhwc")]
    text = baseline_table(rows, "a")
    assert line(text, "conv0", "b", "4.00×", "faster")
    assert line(text, "conv1", "b", "tie")
    assert line(text, "conv1", "c", "(nchw)", "0.25×", "slower")
    assert line(text, "b", "14.0", "5.01", "2.79×")
    assert "no time for them: 1" in text
    with pytest.raises(InputError, match="did not run"):
        baseline_table(rows, "z")
