"""The `-mma` implementations: NVIDIA's tensor cores, by inline PTX."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar

from kbench.arithmetic import largest_divisor
from kbench.errors import Unsupported
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import all_used, one_of
from kbench.impls.opencl import gpu_pipeline, halo_knobs, halo_plan, mma_knobs, mma_plan
from kbench.impls.opencl.base import PlannedImplementation, device_of
from kbench.impls.opencl.defines import flattened
from kbench.impls.opencl.gpu_knobs import winograd_cost
from kbench.impls.opencl.mma_plan import TERMS
from kbench.layouts import LAYOUTS
from kbench.opencl.plan import Plan
from kbench.target import Target
from kbench.winograd import choice

_LEAST_TILE_N = min(mma_knobs.VALUES["tile_n"])
_MERGE_KNOB = {"merge": "narrow groups that are multiplied as one, with zeros between them"}


def _merge_for(case: Case, channels: int) -> int:
    return largest_divisor(case.problem.groups, channels // case.problem.group_out)


def _merging(
    case: Case, pinned: Params, channels: int, choose: Callable[[Case, Params], Params]
) -> Params:
    """By default, merge as many groups as fit the `channels` that the least tile takes anyway."""
    groups = case.problem.groups

    def with_merge(merge: int) -> Params:
        if groups % merge:
            raise Unsupported(f"merge must divide the layer's {groups} groups")
        return {"merge": merge, **choose(gpu_pipeline.merged(case, {"merge": merge}), pinned)}

    one_of(pinned, "merge", range(1, groups + 1))
    if "merge" in pinned:
        return with_merge(int(pinned["merge"]))
    if (most := _merge_for(case, channels)) > 1:
        with suppress(Unsupported):  # the other knobs may fit only single groups
            return with_merge(most)
    return with_merge(1)


def _merge_candidates(case: Case) -> Mapping[str, Sequence[KnobValue]]:
    merges = sorted({_merge_for(case, channels) for channels in (1, 16, 32, 64, 128)})
    return {"merge": merges} if len(merges) > 1 else {}


class Im2colMma(PlannedImplementation):
    layouts = LAYOUTS
    precisions = ("fp32", "tf32", "fp16")
    knobs: ClassVar[Mapping[str, str]] = {
        "relay": "1 to copy the input into NHWC, with padded channels, before the GEMM",
        **_MERGE_KNOB,
        **mma_knobs.KNOBS,
    }

    def absence(self, target: Target) -> str | None:
        if target.device is None or not target.device.has_tensor_cores:
            return "it needs the tensor cores of an NVIDIA GPU from Ampere on"
        return None

    def instructions(self, case: Case) -> Sequence[str]:
        """The best first."""
        return ("wgmma", "mma") if device_of(case).wgmma else ("mma",)

    def around(self, case: Case, pinned: Params) -> Params:
        """The knobs of the launches around the GEMM."""
        p, possible = case.problem, gpu_pipeline.can_relay(case)
        one_of(pinned, "relay", (0, 1) if possible else (0,))
        # Loading halves one at a time is slow enough to pay for a launch, if each is used often.
        pays = possible and case.precision == "fp16" and p.taps > 1 and p.flops > 4e9
        return {"relay": pinned.get("relay", int(pays))}

    def choose(self, case: Case, pinned: Params) -> Params:
        return _merging(case, pinned, _LEAST_TILE_N, self._choose_merged)

    def _choose_merged(self, case: Case, pinned: Params) -> Params:
        one_of(pinned, "instruction", self.instructions(case))
        instruction = str(pinned.get("instruction") or self.instructions(case)[0])
        around = self.around(case, pinned)
        product = gpu_pipeline.product_of(flattened(case), around)
        return {**around, **mma_knobs.choose(product, instruction, pinned)}

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        merged = gpu_pipeline.merged(case, {"merge": _merge_for(case, _LEAST_TILE_N)})
        relays = "relay" in self.knobs and gpu_pipeline.can_relay(merged)
        relay = {"relay": (0, 1)} if relays else {}
        instruction = {"instruction": self.instructions(case)}
        return {**_merge_candidates(case), **relay, **instruction, **mma_knobs.VALUES}

    def estimate(self, case: Case, params: Params) -> float:
        product = gpu_pipeline.product_of(flattened(case), params)
        return product.cycles_around + mma_knobs.cycles(mma_plan.Shape.of(product, params))

    def plan(self, case: Case, params: Params) -> Plan:
        return gpu_pipeline.plan(flattened(case), params, mma_plan.plan)


class WinogradMma(Im2colMma):
    knobs: ClassVar[Mapping[str, str]] = {**choice.KNOBS, **_MERGE_KNOB, **mma_knobs.KNOBS}

    def around(self, case: Case, pinned: Params) -> Params:
        # Transformed values stay float32 in memory; tf32 has as many bits as float16.
        terms = TERMS["fp32" if case.precision == "fp32" else "tf32"]

        def cost(tiles: choice.Tiles) -> float:
            return winograd_cost(case, tiles, 500 / terms.pieces)

        return choice.choose(case, pinned, cost, terms.error)

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        return {**choice.candidates(case.problem), **super().candidates(case)}


class DirectMma(Im2colMma):
    """At 1×1 there are no taps to share pixels, so it is the GEMM."""

    knobs: ClassVar[Mapping[str, str]] = {**halo_knobs.KNOBS, **Im2colMma.knobs}

    def absence(self, target: Target) -> str | None:
        if target.device is None or not target.device.wgmma:
            return "it needs the wgmma instruction of an NVIDIA Hopper GPU"
        return None

    def choose(self, case: Case, pinned: Params) -> Params:
        if case.problem.taps == 1:
            return all_used(pinned, super().choose(case, pinned), "kernel")
        chosen = _merging(case, pinned, halo_plan.SET_CHANNELS, halo_knobs.choose)
        return all_used(pinned, chosen, "kernel")

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        if case.problem.taps == 1:
            return super().candidates(case)
        return {**_merge_candidates(case), **halo_knobs.candidates(case)}

    def estimate(self, case: Case, params: Params) -> float:
        if case.problem.taps == 1:
            return super().estimate(case, params)
        return halo_knobs.cycles(halo_plan.Shape.of(case, params))

    def plan(self, case: Case, params: Params) -> Plan:
        return (super().plan if case.problem.taps == 1 else halo_plan.plan)(case, params)
