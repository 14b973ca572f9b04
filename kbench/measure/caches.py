"""Emptying the host's caches, for `--cache cold`."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from kbench import host
from kbench.layouts import Array

_UNKNOWN_CACHE_BYTES = 64 << 20


def evict_host() -> None:
    """Read twice the size of every cache, from a core that uses it."""
    sweeps = _sweeps()
    if not hasattr(os, "sched_setaffinity"):
        max(sweeps.values(), key=len).max()
        return
    mask = os.sched_getaffinity(0)
    try:
        for cpu, sweep in sweeps.items():
            os.sched_setaffinity(0, {cpu})
            sweep.max()
    finally:
        os.sched_setaffinity(0, mask)


@cache
def _sweeps() -> dict[int, Array]:
    sizes = cache_bytes_by_cpu(host.allowed_cpus())
    words = np.ones(2 * max(sizes.values()) // 8, np.int64)
    return {cpu: words[: 2 * size // 8] for cpu, size in sizes.items()}


def cache_bytes_by_cpu(
    cpus: tuple[int, ...], root: Path = Path("/sys/devices/system/cpu")
) -> dict[int, int]:
    """The total size of each CPU's caches. A shared one counts for its first CPU only."""
    caches: dict[tuple[str, str], tuple[int, int]] = {}
    for cpu in cpus:
        for size in root.glob(f"cpu{cpu}/cache/index*/size"):
            identity = size.parent.name, size.with_name("shared_cpu_list").read_text()
            caches.setdefault(identity, (cpu, 1024 * int(size.read_text().strip("K\n"))))
    totals: dict[int, int] = {}
    for cpu, size_bytes in caches.values():
        totals[cpu] = totals.get(cpu, 0) + size_bytes
    return totals or {cpus[0]: _UNKNOWN_CACHE_BYTES}
