"""Device buffers, each followed by a guard zone."""

import mmap
from collections.abc import Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
import pyopencl as cl

from kbench.arithmetic import round_up
from kbench.layouts import Array
from kbench.opencl.driver import Connection
from kbench.opencl.plan import GUARD_BYTES

#: A byte that makes NaN in float32 and float16 alike. Guard zones hold another, so that a NaN
#: computed from poison and written past a buffer still shows.
POISON, _GUARD = 0xFF, 0xFE
_HUGE_PAGE = 2 << 20
#: A page and a bit, so that buffers that are walked together fall into different cache sets.
_STAGGER = 4096 + 512


class Memory:
    """Named buffers, which start as zeros."""

    def __init__(self, connection: Connection, sizes: Mapping[str, int]) -> None:
        self._queue, self._turn, self._sizes = connection.queue, connection.turn, sizes
        guarded = [size + GUARD_BYTES for size in sizes.values()]
        if connection.device.kind == "cpu":
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
            made = [cl.Buffer(connection.context, flags, hostbuf=a) for a in _host_arena(guarded)]
        else:
            made = [cl.Buffer(connection.context, cl.mem_flags.READ_WRITE, n) for n in guarded]
        self.buffers: dict[str, Any] = dict(zip(sizes, made, strict=True))
        for name, size in sizes.items():
            self.fill(name, 0)
            self._fill(name, _GUARD, size, GUARD_BYTES)

    def fill(self, name: str, byte: int) -> None:
        self._fill(name, byte, 0, self._sizes[name])

    def _fill(self, name: str, byte: int, start: int, size: int) -> None:
        width = next(width for width in (64, 4, 1) if start % width == size % width == 0)
        pattern = np.full(width, byte, np.uint8)
        if size:
            with self._turn:
                cl.enqueue_fill_buffer(self._queue, self.buffers[name], pattern, start, size).wait()

    def write(self, name: str, array: Array) -> None:
        with self._turn:
            cl.enqueue_copy(self._queue, self.buffers[name], array)

    def read(self, name: str, array: Array, start: int = 0) -> Array:
        with self._turn:
            cl.enqueue_copy(self._queue, array, self.buffers[name], src_offset=start)
        return array

    def overrun(self) -> str | None:
        for name, size in self._sizes.items():
            if (self.read(name, np.empty(GUARD_BYTES, np.uint8), size) != _GUARD).any():
                return name
        return None

    def release(self) -> None:
        with self._turn:
            self._queue.finish()
        self.buffers.clear()


def _host_arena(sizes: list[int]) -> list[Array]:
    """Arrays in huge pages where the system has them: small pages scatter over the cache's sets."""
    starts = [0, *accumulate(round_up(size, _STAGGER) for size in sizes)]
    pages = mmap.mmap(-1, starts[-1] + 2 * _HUGE_PAGE, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    arena = np.frombuffer(pages, np.uint8)
    arena = arena[-arena.ctypes.data % _HUGE_PAGE :]
    return [arena[start : start + size] for start, size in zip(starts, sizes, strict=False)]
