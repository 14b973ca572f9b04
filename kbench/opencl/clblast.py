"""CLBlast's `convgemm`, queued ahead of a plan's own launches."""

from ctypes import CDLL, byref, c_size_t, c_void_p
from typing import Any

import pyopencl as cl

from kbench.impls.base import Case
from kbench.layouts import Array
from kbench.opencl import icd
from kbench.opencl.executor import PlanConvolution
from kbench.opencl.plan import Plan

_CROSS_CORRELATION = 151


class ClblastConvolution(PlanConvolution):
    def __init__(self, library: str, case: Case, plan: Plan, w: Array, bias: Array | None) -> None:
        super().__init__(case, plan, w, bias)
        p, buffers = case.problem, self.executor.memory.buffers
        sizes = (
            *(p.in_channels, p.height, p.width, p.kernel_h, p.kernel_w, p.pad_top, p.pad_left),
            *(p.stride_h, p.stride_w, p.dilation_h, p.dilation_w, p.out_channels, p.batch),
        )
        self._arguments: list[object] = [_CROSS_CORRELATION, *map(c_size_t, sizes)]
        for name in ("input", "weights", "output"):
            self._arguments += c_void_p(buffers[name].int_ptr), c_size_t(0)
        self._arguments.append(byref(c_void_p(self.executor.connection.queue.int_ptr)))
        self._convgemm = CDLL(library).CLBlastSconvgemm
        self.commands.insert(0, self._enqueue)
        # The first call starts the system's own loader, which must not meet a broken driver.
        with icd.only(self.executor.connection.device.libraries):
            self.run()

    def _enqueue(self) -> Any:
        event = c_void_p()
        if status := self._convgemm(*self._arguments, byref(event)):
            raise RuntimeError(f"CLBlastSconvgemm failed with status {status}")
        return cl.Event.from_int_ptr(event.value, retain=False)
