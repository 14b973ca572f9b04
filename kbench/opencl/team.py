"""Helper threads that stay awake between a CPU's launches: see kernels/cpu/team.cl."""

import atexit
import mmap
from functools import cache

import numpy as np
import pyopencl as cl

from kbench.opencl import compiler, driver
from kbench.opencl.plan import Program
from kbench.target import Target

PROGRAM = Program("cpu/assist.cl", {"VECTOR_WIDTH": 1, "HALF": 0})
#: Ticks of the processor's clock that helpers wait for a job: about a third of a millisecond.
_PATIENCE_TICKS = 1_000_000


class Team:
    """The helpers are one long launch on the driver's own threads."""

    def __init__(self, target: Target) -> None:
        assert target.device is not None
        connection = driver.connect(target.device, target.threads, False)
        self._queue, self._helpers = connection.queue, target.threads - 1
        self._mailbox = memoryview(mmap.mmap(-1, mmap.PAGESIZE, access=mmap.ACCESS_COPY)).cast("I")
        self.address = np.uint64(np.asarray(self._mailbox).ctypes.data)
        self._kernel = cl.Kernel(compiler.build(connection, PROGRAM), "assist")
        self._kernel.set_args(self.address, np.uint32(0), np.uint32(_PATIENCE_TICKS))
        self._called_for: int | None = None
        atexit.register(self._disband)
        self.summon()
        self._queue.finish()  # PoCL compiles at the first launch

    def summon(self) -> None:
        """Wake the helpers, unless they are awake. Nothing waits for them."""
        if (shift := self._mailbox[0]) != self._called_for and self._helpers:
            self._kernel.set_arg(1, np.uint32(shift))
            cl.enqueue_nd_range_kernel(self._queue, self._kernel, (self._helpers,), (1,))
            self._called_for = shift  # last, since Ctrl-C may come before the launch

    def dismiss(self) -> None:
        """Free the driver's threads for another launch."""
        if self._called_for is not None:
            self._mailbox[0] = (self._called_for + 1) % 2**32

    def _disband(self) -> None:
        """The mailbox must outlive the helpers, and a daemon thread may still give them work."""
        self._helpers = 0
        self.dismiss()
        self._queue.finish()


#: A process has one team on a device, whichever convolution leads it.
team_of = cache(Team)
