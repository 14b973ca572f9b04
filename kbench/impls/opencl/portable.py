"""opencl.direct, opencl.im2col and opencl.winograd: plain OpenCL C, in two families of kernels."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import all_used, one_of
from kbench.impls.opencl import cpu_knobs, cpu_plan, cpu_planar, gpu_knobs, gpu_plan
from kbench.impls.opencl.base import PlannedImplementation, device_of
from kbench.impls.opencl.defines import flattened
from kbench.layouts import LAYOUTS
from kbench.opencl.plan import Plan
from kbench.winograd import choice

_FAMILY = {"family": "cpu or gpu: which set of kernels runs; it follows the device"}


class Portable(PlannedImplementation):
    layouts = LAYOUTS
    precisions = ("fp32", "fp16")
    knobs: ClassVar[Mapping[str, str]] = {**_FAMILY, **cpu_knobs.KNOBS, **gpu_knobs.KNOBS}
    algorithm: ClassVar[str]

    def choose(self, case: Case, pinned: Params) -> Params:
        one_of(pinned, "family", ("cpu", "gpu"))
        family = pinned.get("family", device_of(case).kind)
        choose = cpu_knobs.choose if family == "cpu" else gpu_knobs.choose
        params = {"family": family, **choose(self.algorithm, flattened(case), pinned)}
        return all_used(pinned, params, f"{family} kernels")

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        candidates = gpu_knobs.candidates if case.target.on_gpu else cpu_knobs.candidates
        tiles = choice.candidates(case.problem) if self.algorithm == "winograd" else {}
        return {**tiles, **candidates(self.algorithm, flattened(case))}

    def estimate(self, case: Case, params: Params) -> float | None:
        estimate = cpu_knobs.estimate if params["family"] == "cpu" else gpu_knobs.estimate
        return estimate(self.algorithm, flattened(case), params)

    def plan(self, case: Case, params: Params) -> Plan:
        if params.get("lanes") == "pixels":
            return cpu_planar.plan(flattened(case), params)
        plan = cpu_plan.plan if params["family"] == "cpu" else gpu_plan.plan
        return plan(self.algorithm, flattened(case), params)


class Direct(Portable):
    algorithm = "direct"
    knobs: ClassVar[Mapping[str, str]] = {**Portable.knobs, **cpu_knobs.PLANAR_KNOBS}


class Im2col(Portable):
    algorithm = "im2col"
    knobs: ClassVar[Mapping[str, str]] = {**Portable.knobs, **gpu_knobs.GATHER_KNOB}


class Winograd(Portable):
    algorithm = "winograd"
    knobs: ClassVar[Mapping[str, str]] = {**choice.KNOBS, **cpu_knobs.FOLD_KNOB, **Portable.knobs}
