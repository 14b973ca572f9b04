"""Keeping a library's threads on separate cores while it is timed.

While another process keeps a core busy, Linux leaves a helper thread on its caller's core. If the
two spin at a barrier, every call then takes scheduler ticks, and the library looks many times
slower than it is.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle

import psutil

from kbench import host


def helpers_of(work: Callable[[], object]) -> list[int]:
    """Do the work, and name the other unpinned threads that took part, the busiest first.

    None are named if it starts threads, which would inherit their creator's single core.
    """
    before = _cpu_times_ns()
    work()
    after = _cpu_times_ns()
    if after.keys() - before.keys():
        return []
    spent = {thread: ns - before[thread] for thread, ns in after.items() if ns > before[thread]}
    return sorted(spent, key=spent.__getitem__, reverse=True)


@contextmanager
def apart(helpers: Sequence[int]) -> Iterator[None]:
    """Inside the block, this thread and each helper has a CPU of its own, as far as they go."""
    threads = [threading.get_native_id(), *helpers] if helpers else []
    for thread, cpu in zip(threads, cycle(host.cpus_by_core() if helpers else ())):
        _confine(thread, [cpu])
    try:
        yield
    finally:
        for thread in threads:
            _confine(thread, host.allowed_cpus())


def _confine(thread: int, cpus: Sequence[int]) -> None:
    with suppress(OSError):  # it has ended
        os.sched_setaffinity(thread, cpus)


def _cpu_times_ns() -> dict[int, int]:
    """Of the other threads that may run on every allowed CPU."""
    if sys.platform != "linux":
        return {}
    times = {}
    for thread in {each.id for each in psutil.Process().threads()} - {threading.get_native_id()}:
        with suppress(OSError):
            if os.sched_getaffinity(thread) == set(host.allowed_cpus()):
                times[thread] = time.clock_gettime_ns(~thread << 3 | 6)  # the thread's CPU clock
    return times
