"""The plan for the tensor-core GEMM in kernels/mma."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

from kbench.arithmetic import ceil_div, round_up
from kbench.impls.base import Params
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.gpu_pipeline import Product, each_item
from kbench.opencl.plan import Buffer, Launch, Plan, Program


class Terms(NamedTuple):
    """How one precision is multiplied: see terms.cl."""

    code: int
    pieces: int
    tile_k: int
    error: float  #: relative, of one sum, as measured


TERMS = {"fp16": Terms(0, 4, 64, 0), "tf32": Terms(1, 4, 32, 3e-4), "fp32": Terms(2, 8, 32, 9e-7)}
_REGISTER_FILE, _TRAY_BYTES = 2**16, 1024
#: The most local memory that Hopper gives a work-group, less the barriers.
LOCAL_BYTES = 226 * 1024
#: Local memory for stages, over the work-groups of a compute unit. The rest is left as cache.
#: Hopper gives a work-group more than the driver reports; other cards are held to the report.
_STAGE_BYTES = {"wgmma": 160 * 1024, "mma": 96 * 1024}


@dataclass(frozen=True)
class Shape:
    """How gemm.cl cuts a product, given the knobs."""

    product: Product
    instruction: str
    warps: int
    bands: int
    tile_n: int
    lookahead: int
    overlap: int
    resident: int
    copies: int
    split: int

    @classmethod
    def of(cls, product: Product, params: Params) -> "Shape":
        return cls(product, **{field.name: params[field.name] for field in fields(cls)[1:]})  # type: ignore[arg-type]

    @cached_property
    def terms(self) -> Terms:
        return TERMS[self.product.case.precision]

    @cached_property
    def tile_m(self) -> int:
        return 16 * self.bands * self.warps

    @cached_property
    def steps(self) -> int:
        return ceil_div(self.product.case.problem.depth, self.terms.tile_k)

    @cached_property
    def share_steps(self) -> int:
        return round_up(ceil_div(self.steps, self.split), self.lookahead)

    @cached_property
    def flush_steps(self) -> int:
        """Winograd amplifies the truncation. Below fp32 it is far under the other rounding."""
        if self.product.case.precision != "fp32":
            return self.share_steps
        return round_up(8 if self.product.tiles.is_winograd else 18, self.lookahead)

    @cached_property
    def shares(self) -> int:
        row_tiles = ceil_div(self.product.case.problem.out_pixels, self.tile_m)
        return self.product.slices * row_tiles * self.product.panels(self.tile_n) * self.split

    @cached_property
    def work_groups(self) -> int:
        return min(self.shares, self.resident * device_of(self.product.case).compute_units)

    @cached_property
    def step_bytes(self) -> int:
        return self.terms.pieces * self.tile_n * 32

    @cached_property
    def scatters(self) -> bool:
        """Whether the channels that a lane would store are no aligned vector."""
        layout, channels = self.product.case.layout, self.product.case.problem.group_out
        return layout == "nhwc" and channels % 4 > 0 and channels > 4

    @cached_property
    def tray_bytes(self) -> int:
        """For each warp, if the stages leave room: see results.cl."""
        spare = self._free_bytes - (2 + self.overlap) * self.step_bytes
        return _TRAY_BYTES * (self.scatters and spare >= self.warps * _TRAY_BYTES)

    @cached_property
    def copy_bytes(self) -> int:
        """For each warp and step: see copied_inputs.cl."""
        return self.copies * self.bands * 16 * 128

    @cached_property
    def _free_bytes(self) -> int:
        """The local memory for stages and trays."""
        room = _STAGE_BYTES[self.instruction] // self.resident
        if self.copies:  # these need no cache; each work-group costs the driver a little
            room = LOCAL_BYTES // self.resident - 1024
        if self.instruction == "mma":
            room = min(room, device_of(self.product.case).local_bytes)
        return room - self.warps * self.lookahead * self.copy_bytes

    @cached_property
    def room(self) -> int:
        """The stages that fit."""
        return (self._free_bytes - self.warps * self.tray_bytes) // self.step_bytes

    @cached_property
    def keeps_weights(self) -> bool:
        """Over several shares it would gain nothing, and cost registers."""
        fit = self.share_steps <= self.room
        return self.instruction == "wgmma" and self.shares == self.work_groups and fit

    @cached_property
    def stages(self) -> int:
        if self.keeps_weights:
            return self.share_steps
        turns = self.share_steps * ceil_div(self.shares, self.work_groups)
        return min(self.room, max(turns, 2), 8)


def register_limit(warps: int, resident: int) -> int:
    return min(255, _REGISTER_FILE // (32 * warps * resident) // 8 * 8)


def plan(product: Product, params: Params) -> Plan:
    shape, p = Shape.of(product, params), product.case.problem
    terms, steps = shape.terms, shape.split * shape.share_steps
    packing = product.packing(shape.tile_n, steps * terms.tile_k)
    known = {
        **product.defines(packing),
        "WGMMA_PATH": shape.instruction == "wgmma",
        "TERMS": terms.code,
        "LOAD_WORDS": product.load_words,
        "WARPS": shape.warps,
        "BANDS": shape.bands,
        "TILE_M": shape.tile_m,
        "TILE_K": terms.tile_k,
        "SPLIT": shape.split,
        "SHARES": shape.shares,
        "WORK_GROUPS": shape.work_groups,
        "SHARE_STEPS": shape.share_steps,
        "FLUSH_STEPS": shape.flush_steps,
        "LOOKAHEAD": shape.lookahead,
        "OVERLAP": shape.overlap,
        "STAGES": shape.stages,
        "COPY_BYTES": shape.copy_bytes,
        "KEEPS_WEIGHTS": shape.keeps_weights,
        "TRAY_BYTES": shape.tray_bytes,
        "DEPTH_OVERHANGS": steps * terms.tile_k > p.depth,
        "WRITES_PARTS": False,
    }
    limit = register_limit(shape.warps, shape.resident)
    program = Program("mma/gemm.cl", known, shape.instruction == "wgmma", limit)
    all_steps, split_shares = (
        packing.panels * product.slices * steps,
        shape.shares * (shape.split > 1),
    )
    buffers = {
        "packed": packing.buffer,
        "split": Buffer(all_steps * shape.step_bytes, "weights"),
        "parts": Buffer(4 * split_shares * shape.tile_m * shape.tile_n),
        "arrivals": Buffer(4 * split_shares // shape.split * shape.warps, "state"),
    }
    items = all_steps * shape.tile_n * 4
    split = each_item(product.case, "weights", program, "split_weights", items, "packed", "split")
    arguments = product.input, "split", "bias", product.output, "parts", "arrivals"
    gemm = Launch("gemm", program, "convolve", arguments, (shape.work_groups,), 32 * shape.warps)
    flops = product.tiles.flops(product.layer.problem)
    unit = f"tensor {product.case.precision}"
    return Plan(buffers, (packing.launch(4, None), split), (gemm,), flops, unit)
