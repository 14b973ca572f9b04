"""peer.clblast: CLBlast's convolution, and a small kernel for the bias and activation."""

from ctypes.util import find_library
from functools import cache

from kbench.errors import Unsupported
from kbench.impls.base import Case, Convolution, Params
from kbench.impls.opencl import defines
from kbench.impls.opencl.base import PlannedImplementation
from kbench.impls.opencl.gpu_pipeline import each_item
from kbench.layouts import Array
from kbench.opencl.plan import Plan, Program
from kbench.target import Target
from kbench.winograd.choice import tiles_of


@cache
def _library() -> str | None:
    return find_library("clblast")


class Clblast(PlannedImplementation):
    layouts = ("nchw",)

    def absence(self, target: Target) -> str | None:
        if _library() is None:
            return "the CLBlast library must be installed; Debian calls it libclblast1"
        return super().absence(target)

    def choose(self, case: Case, pinned: Params) -> Params:
        p = case.problem
        if p.groups > 1:
            raise Unsupported("CLBlast has no grouped convolution")
        if not (p.rows.pads_alike and p.columns.pads_alike):
            raise Unsupported("CLBlast pads both sides alike")
        return {}

    def plan(self, case: Case, params: Params) -> Plan:
        p = case.problem
        known = {**defines.grid(case, tiles_of(p, {}), 1), "SPLIT": 1, "SLICES": 1}
        program, items = Program("shared/epilogue.cl", known), p.out_pixels * p.out_channels
        finish = each_item(case, "epilogue", program, "finish", items, "output", "bias", "output")
        return Plan({}, (), (finish,) * (p.bias or p.activation != "none"), None)

    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Convolution:
        from kbench.opencl.clblast import ClblastConvolution  # late: it imports pyopencl

        return ClblastConvolution(str(_library()), case, self.plan(case, params), w, bias)

    def driver(self, target: Target) -> str:
        return f"{_library()} on {super().driver(target)}"
