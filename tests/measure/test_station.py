import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from kbench import host
from kbench.measure import contest
from kbench.measure.job import Entry, Job, Limits, Settings
from kbench.measure.precompile import Compilers, precompile
from kbench.measure.station import Station
from kbench.problem import Layer, Problem
from kbench.target import Target

PROBLEM = Problem.create(in_channels=3, out_channels=4, size=6, kernel=3)


def job(*names, problem=PROBLEM, **settings):
    entries = tuple(Entry(f"test.{name}", "nchw", "fp32") for name in names)
    return Job(
        Layer("suite", "layer", problem), entries, Settings(limits=Limits(1, 0.001), **settings)
    )


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("Absent", "unsupported", "needs a card"),
        ("Picky", "unsupported", "not today"),
        ("Greedy", "unsupported", "GiB of host memory"),
        ("Offset", "wrong", "rel_error 1.00e-04 is over the limit 1e-05"),
        ("Gap", "wrong", "NaN"),
        ("Lazy", "wrong", "after timing"),
        ("Vandal", "wrong", "over the limit"),
        ("BuildError", "failed", "RuntimeError: kernel.cl:3: expected ';'"),
        ("Segfault", "failed", "SIGSEGV (Segmentation fault) while timing"),
        slow("Missing", "failed", "No module named 'no_such_module'"),
        slow("Overrun", "failed", "outside the buffer 'output'"),
        slow("OutOfMemory", "failed", "out of memory"),
        slow("Abort", "failed", "its last output: driver: no linker"),
        slow("Exit", "failed", "exited with status 0"),
    ],
)
def test_a_fault_costs_one_row(station, name, status, cause):
    before, faulty, after = station.measure(job("Good", name, "Good"))
    assert (before.status, faulty.status, after.status) == ("ok", status, "ok")
    assert cause in faulty.reason
    assert (faulty.ms, faulty.gflops, faulty.samples) == (None, None, None)


@pytest.mark.slow
def test_a_hang_costs_one_row(plugins):
    with closing(Station(Target(None, 1), timeout_s=2)) as station:
        hung, good = station.measure(job("Hang", "Good"))
    assert (hung.status, good.status) == ("failed", "ok")
    assert "no progress for 2 s" in hung.reason


def test_a_huge_layer_is_refused_before_it_is_allocated(station):
    [row] = station.measure(job("Good", problem=replace(PROBLEM, batch=10**12)))
    assert row.status == "unsupported"
    assert "host memory" in row.reason


def test_rivals_that_do_not_fit_together_take_turns(plugins, monkeypatch):
    free = iter([1 << 40, 0, 1 << 40])
    monkeypatch.setattr(host, "available_memory_bytes", lambda: next(free))
    assert [row.status for row in contest.hold(job("Good", "Good"), Target(None, 1))] == ["ok"] * 2


def test_tolerance_raises_both_limits(station):
    [row] = station.measure(job("Offset", tolerance=2e-4))
    assert (row.status, row.tolerance) == ("ok", 2e-4)
    assert row.rel_error == pytest.approx(1e-4, rel=0.01)


def test_the_columns_of_a_timed_row(station):
    host_row, device_row = station.measure(job("Good", "Clocked"))
    assert host_row.ms_low <= host_row.ms == host_row.wall_ms <= host_row.ms_high
    assert host_row.stage_ms == {"fused": host_row.ms}
    assert (device_row.ms_low, device_row.ms, device_row.ms_high) == (5, 5, 5)
    assert device_row.wall_ms != 5
    assert device_row.gflops == pytest.approx(2 * 4 * 36 * 27 / 5e-3 / 1e9)
    assert device_row.stage_ms == {"pack": 1, "gemm": 3}
    assert (device_row.peak_gflops, device_row.peak_gbps) == (123, 45)
    assert (host_row.peak_gflops, host_row.threads) == (123, 1)


def test_weights_can_be_included(station):
    host_row, device_row = station.measure(job("SlowPacking", "Clocked", weights="included"))
    assert host_row.ms >= 2  # it sleeps that long
    assert device_row.ms == 7


def test_cold_samples_follow_an_eviction(station):
    [row] = station.measure(job("Clocked", cache="cold"))
    assert (row.ms, row.cache) == (105, "cold")


def test_what_a_plugin_prints_goes_to_standard_error(station, capfd):
    station.measure(job("Chatty"))
    out, err = capfd.readouterr()
    assert out == ""
    assert "chatter from Python\nchatter from C" in err


@pytest.mark.slow
def test_precompiling_is_parallel_and_survives_a_crash(station, tmp_path, monkeypatch):
    monkeypatch.setenv("BUILD_FOLDER", str(tmp_path))
    monkeypatch.setattr(host, "default_threads", lambda: 2)
    jobs = [job("Good", "Compiled", problem=replace(PROBLEM, height=h)) for h in (2, 3, 1, 4, 5)]
    builds = station.builds(jobs)
    assert {name for name, *_ in builds} == {"test.Compiled"}
    precompile(builds, 60)
    builders = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert sorted(builders) == ["2", "3", "4", "5"]
    assert len({builders["2"], builders["3"], str(os.getpid())}) == 3


def test_compiling_ahead_spares_later_jobs(station, monkeypatch):
    built = []
    monkeypatch.setattr(
        Compilers, "build", lambda _, builds, deadline: built.append([b[2]["n"] for b in builds])
    )
    base = job("Compiled")
    one, two, three = (replace(base.entries[0], suggested={"n": n}) for n in (1, 2, 3))
    for now, ahead in ((one, [two]), (two, [three]), (three, [one])):
        station.compile(replace(base, entries=(now,)), ahead)
    assert built == [[1, 2], [3]]


def test_the_parent_loads_no_library():
    code = "import sys, kbench.cli.main, kbench.measure.runner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyopencl", "torch"} & set(loaded)
