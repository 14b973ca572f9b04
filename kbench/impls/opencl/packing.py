"""The packed weights that every GEMM core reads: see kernels/shared/weights.cl."""

from dataclasses import dataclass

from kbench.arithmetic import ceil_div
from kbench.impls.base import Case
from kbench.impls.opencl import defines
from kbench.opencl.plan import Buffer, Launch, Program
from kbench.problem import Problem
from kbench.winograd.choice import Tiles


@dataclass(frozen=True)
class Packing:
    case: Case
    tiles: Tiles
    groups: int  #: the groups that panels must not straddle
    width: int  #: output channels of a panel
    slice_pitch: int
    panel_pitch: int
    source: Problem | None = None  #: the real layer, if the case is its folded form
    merge: int = 1  #: groups of the layer in each of `groups`

    @property
    def panels(self) -> int:
        return self.groups * ceil_div(self.case.problem.out_channels // self.groups, self.width)

    @property
    def buffer(self) -> Buffer:
        return Buffer(4 * self.panels * self.panel_pitch * self.width, "weights")

    def launch(self, vector_width: int, group_size: int | None, into: str = "packed") -> Launch:
        p = self.case.problem
        known = {**defines.storage(self.case, vector_width), "MERGE": self.merge}
        if self.tiles.is_winograd:
            known = {**known, **defines.weight_transforms(self.tiles)}
        if self.source:
            known = {**known, **defines.folding(self.source)}
        taps = (self.source or p).taps
        sizes = p.group_in, p.out_channels // self.groups, taps, self.case.layout == "nhwc"
        return Launch(
            "weights",
            Program("shared/weights.cl", known),
            "pack_weights",
            ("weights", into, *sizes, self.width, self.slice_pitch, self.panel_pitch),
            (self.width // vector_width, self.merge * p.group_in, self.panels),
            group_size,
        )
