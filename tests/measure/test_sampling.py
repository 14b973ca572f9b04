"""The statistics and the stopping rule, on invented timings."""

import ctypes
import sys
import threading
import time
from itertools import chain, cycle, repeat

import numpy as np
import pytest
from scipy.signal import lfilter

from kbench.measure import idle
from kbench.measure.caches import cache_bytes_by_cpu
from kbench.measure.job import Limits
from kbench.measure.sampling import Series, turns
from kbench.measure.stopping import estimate, reason_to_stop


class Invented:
    """Calls that take the given times, on a clock of their own."""

    def __init__(self, times_ms, limits=None):
        self.times, self.now = iter(times_ms), 0.0
        self.series = Series(self.call, limits or Limits(), clock=lambda: self.now)

    def call(self):
        ms = next(self.times)
        self.now += ms / 1e3
        return ms

    def finish(self):
        self.series.warm_up()
        while not self.series.stopped:
            self.series.take_block()
        return self.series


def noise(seed, count, correlation=0.0):
    normal = np.random.default_rng(seed).normal(size=count + 50)
    return np.exp(0.02 * lfilter([1], [1, -correlation], normal)[50:]).tolist()


@pytest.mark.parametrize(
    ("count", "correlation"), [(3, 0), (5, 0), (6, 0), (10, 0), (30, 0), (30, 0.5), (200, 0.7)]
)
def test_the_interval_holds_the_true_median(count, correlation):
    found = [estimate(noise(seed, count, correlation)) for seed in range(500)]
    assert 0.92 <= np.mean([low <= 1 <= high for _, low, high in found]) <= 0.99


def test_stopping_early_keeps_the_interval_honest():
    held = 0
    for seed in range(300):
        times = noise(seed, 30)
        count = next(n for n in range(1, 31) if reason_to_stop(times[:n], n / 290, Limits()))
        _, low, high = estimate(times[:count])
        held += low <= 1 <= high
    assert held >= 0.9 * 300


def test_a_drift_widens_the_interval():
    shuffled, drifting = estimate(noise(0, 40)), estimate(sorted(noise(0, 40)))
    assert drifting.high - drifting.low > 2 * (shuffled.high - shuffled.low)


def test_steady_times_stop_as_tight_despite_spikes():
    series = Invented(cycle([0.1] * 19 + [1.0])).finish()
    assert (series.stopped, estimate(series.blocks)) == ("tight", (0.1, 0.1, 0.1))


def test_noisy_times_stop_at_the_time_limit():
    calls = Invented(np.random.default_rng(0).uniform(1, 3, 1000), Limits(1, 0.2))
    assert calls.finish().stopped == "time"
    assert 0.2 <= calls.now < 0.32


def test_the_warm_up_lasts_until_times_settle():
    series = Invented(chain([9, 5, 4, 3, 2.5, 2.2, 2], repeat(1.5))).finish()
    assert set(series.blocks) == {1.5}


def test_the_first_call_after_a_rival_is_discarded():
    calls = Invented(repeat(5.0))
    calls.series.take_block()
    calls.times = iter([8.0, 5.0])
    calls.series.take_block()
    assert calls.series.blocks == [5, 5]


def test_a_very_slow_row_takes_few_samples():
    calls = Invented(repeat(3000.0))
    assert (calls.finish().samples, calls.now) == (3, 12)


def test_rivals_take_turns_in_shuffled_rounds():
    order = []
    for rival in turns("abcd", lambda rival: order.count(rival) == (1 if rival == "d" else 40)):
        order.append(rival)
    assert sorted(order[:4]) == list("abcd")
    rounds = {"".join(order[start : start + 3]) for start in range(4, len(order), 3)}
    assert {"".join(sorted(each)) for each in rounds} == {"abc"}
    assert len(rounds) > 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads the states of threads")
def test_waiting_outlasts_a_busy_thread(monkeypatch):
    monkeypatch.setattr(idle, "_PATIENCE_S", 60)
    libc, lock, released = ctypes.CDLL(None), ctypes.pointer(ctypes.c_int()), threading.Event()
    libc.pthread_spin_init(lock, 0)
    libc.pthread_spin_lock(lock)
    spinner = threading.Thread(target=libc.pthread_spin_lock, args=(lock,))
    spinner.start()
    while time.clock_gettime(time.pthread_getcpuclockid(spinner.ident)) < 0.01:
        time.sleep(0.001)
    threading.Timer(0.1, lambda: (released.set(), libc.pthread_spin_unlock(lock))).start()
    idle.wait_until_idle()
    assert released.is_set()


def test_a_shared_cache_is_swept_once(tmp_path):
    for cpu in (0, 1):
        for index, size, sharers in ((2, "512K", str(cpu)), (3, "32768K", "0-1")):
            folder = tmp_path / f"cpu{cpu}/cache/index{index}"
            folder.mkdir(parents=True)
            (folder / "size").write_text(size + "\n")
            (folder / "shared_cpu_list").write_text(sharers)
    assert cache_bytes_by_cpu((0, 1), tmp_path) == {0: (512 + 32768) << 10, 1: 512 << 10}
