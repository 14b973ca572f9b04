"""The plan for the tensor-core GEMM in kernels/mma."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from kbench.arithmetic import ceil_div, round_up
from kbench.impls.base import Params
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.gpu_pipeline import Product, each_item
from kbench.opencl.plan import Buffer, Launch, Plan, Program


class Terms(NamedTuple):
    """One way of multiplying: see terms.cl."""

    code: int
    precision: str
    instructions: int  #: for one step
    pieces: int
    tile_k: int
    error: float  #: relative, of one sum, as measured

    @property
    def cost(self) -> float:
        """Multiplications of 16-bit numbers that one multiplication takes the time of."""
        return 16 * self.instructions / self.tile_k


TERMS = {
    "fp16": Terms(0, "fp16", 4, 4, 64, 0),
    "tf32": Terms(1, "tf32", 4, 4, 32, 3e-4),
    "bf16x3": Terms(2, "fp32", 6, 4, 32, 4.6e-6),
    "tf32+bf16": Terms(3, "fp32", 8, 8, 32, 1.2e-6),
}
_REGISTER_FILE = 2**16
#: Local memory for stages, over the work-groups of a compute unit. The rest is left as cache.
_STAGE_BYTES = {"wgmma": 160 * 1024, "mma": 96 * 1024}


@dataclass(frozen=True)
class Shape:
    """How gemm.cl cuts a product, given the knobs."""

    product: Product
    instruction: str
    terms: str
    warps: int
    bands: int
    tile_n: int
    lookahead: int
    split: int
    resident: int

    @classmethod
    def of(cls, product: Product, params: Params) -> "Shape":
        return cls(product, **{field.name: params[field.name] for field in fields(cls)[1:]})  # type: ignore[arg-type]

    @property
    def tile_m(self) -> int:
        return 16 * self.bands * self.warps

    @property
    def steps(self) -> int:
        return ceil_div(self.product.case.problem.depth, TERMS[self.terms].tile_k)

    @property
    def share_steps(self) -> int:
        return round_up(ceil_div(self.steps, self.split), self.lookahead)

    @property
    def flush_steps(self) -> int:
        """Winograd amplifies the truncation. Below fp32 it is far under the other rounding."""
        if TERMS[self.terms].precision != "fp32":
            return self.share_steps
        return round_up(4 if self.product.tiles.is_winograd else 18, self.lookahead)

    @property
    def shares(self) -> int:
        row_tiles = ceil_div(self.product.case.problem.out_pixels, self.tile_m)
        return self.product.slices * row_tiles * self.product.panels(self.tile_n) * self.split

    @property
    def work_groups(self) -> int:
        return min(self.shares, self.resident * device_of(self.product.case).compute_units)

    @property
    def step_bytes(self) -> int:
        return TERMS[self.terms].pieces * self.tile_n * 32

    @property
    def stages(self) -> int:
        turns = self.share_steps * ceil_div(self.shares, self.work_groups)
        return min(_STAGE_BYTES[self.instruction] // self.resident // self.step_bytes, max(turns, 2), 8)

    @property
    def register_limit(self) -> int:
        return min(255, _REGISTER_FILE // (32 * self.warps * self.resident) // 8 * 8)

    @property
    def registers(self) -> int:
        """About how many a work-item needs, without the totals, which may spill at little cost."""
        words = 4 * TERMS[self.terms].pieces + 16 * self.lookahead
        return self.bands * (self.tile_n // 2 + words) + 28


def plan(product: Product, params: Params) -> Plan:
    shape, p = Shape.of(product, params), product.case.problem
    terms, steps = TERMS[shape.terms], shape.split * shape.share_steps
    packing = product.packing(shape.tile_n, steps * terms.tile_k)
    known = {
        **product.defines(packing),
        "WGMMA_PATH": shape.instruction == "wgmma",
        "TERMS": terms.code,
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
        "STAGES": shape.stages,
        "DEPTH_OVERHANGS": steps * terms.tile_k > p.depth,
        "WRITES_PARTS": False,
    }
    program = Program("mma/gemm.cl", known, shape.instruction == "wgmma", shape.register_limit)
    all_steps, split_shares = packing.panels * product.slices * steps, shape.shares * (shape.split > 1)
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
    return Plan(buffers, (packing.launch(4, None), split), (gemm,), flops, f"tensor {shape.terms}")
