"""The plans for the portable cores in kernels/gpu: gemm.cl and direct.cl."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod

from kbench.arithmetic import ceil_div, largest_divisor, round_up
from kbench.impls.base import Case, Params
from kbench.impls.opencl import gpu_narrow, gpu_pipeline
from kbench.impls.opencl.gpu_pipeline import Product, each_item
from kbench.opencl.plan import Buffer, Launch, Plan, Program
from kbench.problem import Problem
from kbench.winograd.choice import Tiles
from kbench.winograd.tiling import Tiling

SHAPE_KNOBS = ("items_m", "items_n", "item_m", "item_n", "tile_k")


@dataclass(frozen=True)
class Shape:
    """How core.cl cuts a problem, given the knobs. With `slides` it is direct.cl, else gemm.cl."""

    problem: Problem
    slides: bool
    items_m: int
    items_n: int
    item_m: int
    item_n: int
    tile_k: int

    @classmethod
    def of(cls, algorithm: str, problem: Problem, params: Params) -> "Shape":
        sizes = (int(params[knob]) for knob in SHAPE_KNOBS)
        return cls(problem, slides(algorithm, problem), *sizes)

    @cached_property
    def units(self) -> Tiles:
        run = self.item_m if self.slides else 1
        return Tiles(Tiling(self.problem.rows, 1), Tiling(self.problem.columns, run))

    @cached_property
    def tile_m(self) -> int:
        """In units."""
        return self.items_m * (1 if self.slides else self.item_m)

    @cached_property
    def tile_n(self) -> int:
        return self.items_n * self.item_n

    @cached_property
    def row_tiles(self) -> int:
        return ceil_div(self.problem.batch * self.units.per_image, self.tile_m)

    @cached_property
    def step_taps(self) -> int:
        return largest_divisor(self.problem.kernel_w, 11) if self.slides else 1

    @cached_property
    def span(self) -> int:
        return (self.item_m - 1) * self.units.columns.stride + self.step_taps if self.slides else 1

    @cached_property
    def span_pitch(self) -> int:
        """An odd number of fours, so that neighbouring runs fall into different banks."""
        return 4 * (ceil_div(self.span, 4) | 1) if self.slides else 1

    @cached_property
    def steps(self) -> int:
        p = self.problem
        if self.slides:
            return p.taps // self.step_taps * ceil_div(p.group_in, self.tile_k)
        return ceil_div(p.depth, self.tile_k)

    @cached_property
    def local_bytes(self) -> int:
        floats = self.tile_m * self.span_pitch + 4 + self.step_taps * self.tile_n
        return 2 * 4 * self.tile_k * floats


def slides(algorithm: str, problem: Problem) -> bool:
    return algorithm == "direct" and problem.taps > 1


def _tiled(algorithm: str, product: Product, params: Params) -> Plan:
    case, p = product.case, product.case.problem
    shape = Shape.of(algorithm, p, params)
    split = ceil_div(shape.steps, ceil_div(shape.steps, int(params["split"])))
    packing = product.packing(shape.tile_n, shape.tile_k)
    known = {
        "ITEMS_M": shape.items_m,
        "ITEMS_N": shape.items_n,
        "ITEM_M": shape.item_m,
        "ITEM_N": shape.item_n,
        "TILE_M": shape.tile_m,
        "TILE_K": shape.tile_k,
        "SPLIT": split,
        "DEPTH_OVERHANGS": p.depth % shape.tile_k > 0,
        "WRITES_PARTS": split > 1,
    }
    if shape.slides:
        pitch = round_up(p.group_in, shape.tile_k)
        packing = replace(packing, slice_pitch=pitch, panel_pitch=p.taps * pitch)
        known |= {
            "STEP_TAPS": shape.step_taps,
            "TAP_STRIDE": shape.units.columns.stride,
            "SPAN_PITCH": shape.span_pitch,
        }
    file = "gpu/direct.cl" if shape.slides else "gpu/gemm.cl"
    program = Program(file, {**product.defines(packing, shape.units), **known})
    groups = (product.slices * shape.row_tiles * packing.panels * split,)
    arguments = product.input, "packed", "bias", product.output, "parts"
    launches = [
        Launch("gemm", program, "convolve", arguments, groups, shape.items_m * shape.items_n)
    ]
    outputs = product.slices * prod(case.output_shape)
    if split > 1:
        program = Program("shared/epilogue.cl", program.defines)
        launches.append(
            each_item(case, "reduce", program, "finish", outputs, "parts", "bias", product.output)
        )
    buffers = {"packed": packing.buffer, "parts": Buffer(4 * outputs * split * (split > 1))}
    flops = product.tiles.flops(product.layer.problem)
    return Plan(buffers, (packing.launch(4, None),), tuple(launches), flops)


def plan(algorithm: str, case: Case, params: Params) -> Plan:
    core = gpu_narrow.plan if params["mapping"] == "narrow" else partial(_tiled, algorithm)
    return gpu_pipeline.plan(case, params, core)
