"""opencl.im2col-mma and opencl.winograd-mma: NVIDIA's tensor cores, by inline PTX."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import one_of
from kbench.impls.opencl import gpu_pipeline, mma_knobs, mma_plan
from kbench.impls.opencl.base import PlannedImplementation, device_of
from kbench.impls.opencl.defines import flattened
from kbench.impls.opencl.gpu_knobs import winograd_cost
from kbench.impls.opencl.mma_plan import TERMS
from kbench.layouts import LAYOUTS
from kbench.opencl.plan import Plan
from kbench.target import Target
from kbench.winograd import choice

_AMPERE, _HOPPER = 80, 90


class Im2colMma(PlannedImplementation):
    layouts = LAYOUTS
    precisions = ("fp32", "tf32", "fp16")
    knobs: ClassVar[Mapping[str, str]] = mma_knobs.KNOBS

    def absence(self, target: Target) -> str | None:
        if target.device is None or target.device.compute_capability < _AMPERE:
            return "it needs the tensor cores of an NVIDIA GPU from Ampere on"
        return None

    def instructions(self, case: Case) -> Sequence[str]:
        """The best first."""
        return ("wgmma", "mma") if device_of(case).compute_capability == _HOPPER else ("mma",)

    def terms(self, case: Case) -> Sequence[str]:
        """The default first."""
        return [name for name, terms in TERMS.items() if terms.precision == case.precision][::-1]

    def tiles(self, case: Case, terms: str, pinned: Params) -> Params:
        return {}

    def choose(self, case: Case, pinned: Params) -> Params:
        one_of(pinned, "instruction", self.instructions(case))
        one_of(pinned, "terms", self.terms(case))
        instruction = str(pinned.get("instruction") or self.instructions(case)[0])
        terms = str(pinned.get("terms") or self.terms(case)[0])
        tiles = self.tiles(case, terms, pinned)
        product = gpu_pipeline.product_of(flattened(case), tiles)
        return {**tiles, **mma_knobs.choose(product, instruction, terms, pinned)}

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        return {"instruction": self.instructions(case), "terms": self.terms(case), **mma_knobs.VALUES}

    def plan(self, case: Case, params: Params) -> Plan:
        return gpu_pipeline.plan(flattened(case), params, mma_plan.plan)


class WinogradMma(Im2colMma):
    knobs: ClassVar[Mapping[str, str]] = {**choice.KNOBS, **mma_knobs.KNOBS}

    def terms(self, case: Case) -> Sequence[str]:
        """Transformed values stay float32 in memory, and tf32 has as many bits as float16."""
        return ["tf32+bf16" if case.precision == "fp32" else "tf32"]

    def tiles(self, case: Case, terms: str, pinned: Params) -> Params:
        def cost(tiles: choice.Tiles) -> float:
            return winograd_cost(case, tiles, 250 / TERMS[terms].cost)

        return choice.choose(case, pinned, cost, TERMS[terms].error)

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        return {**choice.candidates(case.problem), **super().candidates(case)}
