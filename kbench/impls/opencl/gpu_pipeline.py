"""The launches around a GPU's GEMM core, which the portable and the tensor-core kernels share.

Explicit im2col and Winograd each turn the layer into a pointwise convolution between scratch
tensors, so a core only ever sees a convolution: a `Product`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod

from kbench.arithmetic import ceil_div, round_up
from kbench.impls.base import Case, Params
from kbench.impls.opencl import defines
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.packing import Packing
from kbench.opencl.plan import Buffer, Defines, Launch, Plan, Program
from kbench.precision import PRECISIONS
from kbench.problem import Problem
from kbench.winograd.choice import Tiles, tiles_of


@dataclass(frozen=True)
class Product:
    """What a core computes: `slices` convolutions like `case`, each with its own weights."""

    layer: Case
    tiles: Tiles
    case: Case
    input: str = "input"
    output: str = "output"

    @property
    def slices(self) -> int:
        return self.tiles.products if self.tiles.is_winograd else 1

    def panels(self, tile_n: int) -> int:
        p = self.case.problem
        return p.groups * ceil_div(p.group_out, tile_n)

    def packing(self, tile_n: int, depth_multiple: int) -> Packing:
        """Weights whose depth is padded with zeros, in each slice."""
        p = self.layer.problem
        depth = round_up(self.case.problem.depth, depth_multiple)
        slice_pitch = depth if self.tiles.is_winograd else self.case.problem.group_in
        if self.input == "patches":
            slice_pitch = p.group_in
        return Packing(self.layer, self.tiles, p.groups, tile_n, slice_pitch, self.slices * depth)

    def defines(self, packing: Packing, units: Tiles | None = None) -> Defines:
        """For patches.cl, but for the tile's rows and depth, and the split."""
        return {
            **defines.grid(self.case, units or tiles_of(self.case.problem, {}), 4),
            **({"INPUT_LANES": 0} if self.input == "relaid" else {}),
            "SLICES": self.slices,
            "TILE_N": packing.width,
            "SLICE_PITCH": packing.slice_pitch,
            "PANEL_PITCH": packing.panel_pitch,
        }


def product_of(case: Case, params: Params) -> Product:
    p, tiles = case.problem, tiles_of(case.problem, params)
    if tiles.is_winograd:
        between = Problem.create(
            in_channels=p.in_channels,
            out_channels=p.out_channels,
            groups=p.groups,
            size=(1, round_up(p.batch * tiles.per_image, 4)),
            kernel=1,
            bias=False,
        )
        layout = "nchw" if case.layout == "nchw" else "nhwc"
        precision = "tf32" if case.precision == "fp16" else case.precision  # float32 in memory
        inner = replace(case, problem=between, layout=layout, precision=precision)
        return Product(case, tiles, inner, "transformed", "sums")
    if params.get("gather") == "explicit":
        patches = Problem.create(
            batch=p.batch,
            in_channels=p.taps * p.in_channels,
            out_channels=p.out_channels,
            groups=p.groups,
            size=(p.out_height, p.out_width),
            kernel=1,
            bias=p.bias,
            activation=p.activation,
        )
        return Product(case, tiles, defines.flattened(replace(case, problem=patches)), "patches")
    if params.get("relay"):
        channels = (
            round_up(p.in_channels, _piece_channels(case)) if p.groups == 1 else p.in_channels
        )
        return Product(
            case, tiles, replace(case, problem=replace(p, in_channels=channels)), "relaid"
        )
    return Product(case, tiles, case)


def _piece_channels(case: Case) -> int:
    return 16 // PRECISIONS[case.precision].item_bytes


def can_relay(case: Case) -> bool:
    """Whether a copy in NHWC would allow 16-byte loads that the input itself does not."""
    p = case.problem
    aligned = p.group_in % _piece_channels(case) == 0
    return case.layout != "nhwc" if aligned else p.groups == 1


def each_item(
    case: Case, stage: str, program: Program, kernel: str, items: int, *arguments: str
) -> Launch:
    """A launch of so many independent work-items."""
    size = min(128, device_of(case).max_work_group)
    return Launch(stage, program, kernel, arguments, (ceil_div(items, size),), size)


def plan(case: Case, params: Params, core: Callable[[Product, Params], Plan]) -> Plan:
    product = product_of(case, params)
    inner, p, tiles = core(product, params), case.problem, product.tiles
    if product.input == "input":
        return inner

    def scratch(shape: tuple[int, ...]) -> Buffer:
        return Buffer(product.slices * prod(shape) * PRECISIONS[product.case.precision].item_bytes)

    units, known = p.batch * tiles.per_image, defines.grid(case, tiles, 1)
    buffers = {**inner.buffers, product.input: scratch(product.case.input_shape)}
    if product.input == "relaid":
        buffers["relaid"] = scratch(product.case.problem.input_shape)
        pieces = product.case.problem.in_channels // _piece_channels(case)
        items = round_up(p.batch * p.height * p.width, 64) * round_up(pieces, min(pieces, 2))
        program = Program("mma/relay.cl", {**known, "PIECES": pieces})
        relay = each_item(case, "relay", program, "relay", items, "input", "relaid")
        return replace(inner, buffers=buffers, launches=(relay, *inner.launches))
    if not tiles.is_winograd:
        program = Program("gpu/im2col.cl", known)
        gather = each_item(
            case, "im2col", program, "gather", units * p.in_channels, "input", "patches"
        )
        return replace(inner, buffers=buffers, launches=(gather, *inner.launches))

    buffers["sums"] = scratch(product.case.output_shape)
    known = {**known, **defines.data_transforms(tiles), "UNIT_PITCH": product.case.problem.width}
    program = Program("gpu/winograd.cl", known)
    before = each_item(
        case, "input", program, "transform_input", units * p.in_channels, "input", "transformed"
    )
    after = each_item(
        case,
        "output",
        program,
        "transform_output",
        units * p.out_channels,
        "sums",
        "bias",
        "output",
    )
    return replace(inner, buffers=buffers, launches=(before, *inner.launches, after))
