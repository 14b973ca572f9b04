"""What every implementation that runs a plan shares."""

import hashlib
from abc import abstractmethod
from functools import lru_cache

import numpy as np

from kbench.errors import Unsupported
from kbench.impls.base import Case, Ceilings, Convolution, Implementation, KnobValue, Params
from kbench.layouts import Array
from kbench.opencl.plan import GUARD_BYTES, Plan
from kbench.opencl.source import expanded
from kbench.target import Device, Target

#: Kernels index with 32-bit integers, and reach a little past the end.
_MAX_ELEMENTS = 2**31 - 2**20


def device_of(case: Case) -> Device:
    assert case.target.device is not None, "`absence` has refused a target without a device"
    return case.target.device


class PlannedImplementation(Implementation):
    @abstractmethod
    def choose(self, case: Case, pinned: Params) -> Params:
        """As `configure`, before the plan's buffers are held against the device's memory."""

    @abstractmethod
    def plan(self, case: Case, params: Params) -> Plan: ...

    def absence(self, target: Target) -> str | None:
        return None if target.device else "no OpenCL device works; see `kbench devices`"

    def configure(self, case: Case, pinned: Params) -> Params:
        return dict(self._configure(case, frozenset(pinned.items())))

    @lru_cache(maxsize=1024)  # noqa: B019 - the registry keeps every implementation anyway
    def _configure(self, case: Case, pinned: frozenset[tuple[str, KnobValue]]) -> Params:
        device = device_of(case)
        if case.problem.elements >= _MAX_ELEMENTS:
            raise Unsupported("the tensors have more elements than 32-bit indices reach")
        params = self.choose(case, dict(pinned))
        sizes = self.plan(case, params).sizes(case)
        limit = min(device.max_buffer_bytes - GUARD_BYTES, 4 * _MAX_ELEMENTS)
        for name, size in sizes.items():
            if size > limit:
                raise Unsupported(f"the {name} buffer needs {size:,} bytes; the limit is {limit:,}")
        if (total := sum(sizes.values())) > device.memory_bytes:
            raise Unsupported(f"needs {total:,} bytes, and the device has {device.memory_bytes:,}")
        return params

    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Convolution:
        from kbench.opencl.executor import PlanConvolution  # late: it imports pyopencl

        return PlanConvolution(case, self.plan(case, params), w, bias)

    def precompile(self, case: Case, params: Params) -> None:
        from kbench.opencl import compiler, driver

        if case.target.on_gpu:
            for program in self.plan(case, params).programs:
                compiler.build(driver.connect(device_of(case), case.target.threads, False), program)
            return
        # PoCL does most of its compiling at a kernel's first launch.
        w = np.zeros(case.problem.weights_shape, case.dtype)
        with self.prepare(case, params, w, None) as conv:
            conv.load_weights()
            conv.run()

    def memory_bytes(self, case: Case, params: Params) -> int:
        return 0 if case.target.on_gpu else sum(self.plan(case, params).sizes(case).values())

    def device_name(self, target: Target) -> str:
        return target.device.name if target.device else super().device_name(target)

    def driver(self, target: Target) -> str:
        return target.device.driver if target.device else ""

    def fingerprint(self, case: Case, params: Params) -> str:
        files = sorted({launch.program.file for launch in self.plan(case, params).launches})
        return hashlib.sha256("".join(map(expanded, files)).encode()).hexdigest()[:16]

    def ceilings(self, target: Target) -> Ceilings | None:
        from kbench.opencl.ceilings import measure

        # A simulator has no roofs, and would take minutes over the kernels that measure them.
        return measure(target) if target.device and target.device.platform != "Oclgrind" else None
