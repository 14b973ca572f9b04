"""The launches around a GPU's GEMM core, which the portable and the tensor-core kernels share.

Explicit im2col and Winograd each turn the layer into a pointwise convolution between scratch
tensors, so a core only ever sees a convolution: a `Product`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from math import gcd, prod

from kbench.arithmetic import ceil_div, round_up
from kbench.impls.base import Case, Params
from kbench.impls.opencl import defines
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.packing import Packing
from kbench.opencl.plan import Buffer, Defines, Launch, Plan, Program
from kbench.precision import PRECISIONS
from kbench.problem import Problem
from kbench.winograd.choice import Tiles, tiles_of

#: Roughly, on an H200: the cycles that a launch adds, and the bytes that memory gives in a cycle.
_LAUNCH_CYCLES, _BYTES_A_CYCLE = 5000, 2000


class Source(Enum):
    """What a core reads. Each value is the name of the buffer."""

    INPUT = "input"
    RELAID = "relaid"  #: a copy in NHWC
    PATCHES = "patches"
    TRANSFORMED = "transformed"


@dataclass(frozen=True)
class Product:
    """What a core computes: `slices` convolutions like `case`, each with its own weights."""

    layer: Case
    tiles: Tiles
    case: Case
    source: Source = Source.INPUT

    @property
    def input(self) -> str:
        return self.source.value

    @property
    def output(self) -> str:
        return "sums" if self.source is Source.TRANSFORMED else "output"

    @property
    def scratch(self) -> dict[str, Buffer]:
        """The tensors between the core and the launches around it."""
        if self.source is Source.INPUT:
            return {}
        case = self.case
        relaid = self.source is Source.RELAID
        shapes = {self.input: case.problem.input_shape if relaid else case.input_shape}
        if self.source is Source.TRANSFORMED:
            shapes[self.output] = case.output_shape
        item_bytes = self.slices * PRECISIONS[case.precision].item_bytes
        return {name: Buffer(item_bytes * prod(shape)) for name, shape in shapes.items()}

    @property
    def cycles_around(self) -> float:
        """The time of those launches, each of which moves about twice its scratch."""
        sizes = (buffer.size_bytes for buffer in self.scratch.values())
        return sum(_LAUNCH_CYCLES + 2 * size / _BYTES_A_CYCLE for size in sizes)

    @property
    def slices(self) -> int:
        return self.tiles.products if self.tiles.is_winograd else 1

    @property
    def load_words(self) -> int:
        """The 32-bit words of a pixel's channels that one load can take: 4, 2, 1 or none."""
        case, piece = self.case, piece_channels(self.case)
        lanes = 0 if self.source is Source.RELAID else defines.LANES[case.layout]
        return 0 if lanes == 1 else 4 * gcd(case.problem.group_in, lanes, piece) // piece

    def panels(self, tile_n: int) -> int:
        p = self.case.problem
        return p.groups * ceil_div(p.group_out, tile_n)

    def packing(self, tile_n: int, depth_multiple: int) -> Packing:
        """Weights whose depth is padded with zeros, in each slice."""
        layer, p = self.layer.problem, self.case.problem
        depth = round_up(p.depth, depth_multiple)
        slice_pitch = depth if self.tiles.is_winograd else p.group_in
        if self.source is Source.PATCHES:
            slice_pitch = layer.group_in
        sizes = p.groups, tile_n, slice_pitch, self.slices * depth
        return Packing(self.layer, self.tiles, *sizes, merge=layer.groups // p.groups)

    def defines(self, packing: Packing, units: Tiles | None = None) -> Defines:
        """For patches.cl, but for the tile's rows and depth, and the split."""
        return {
            **defines.grid(self.case, units or tiles_of(self.case.problem, {}), 4),
            **({"INPUT_LANES": 0} if self.source is Source.RELAID else {}),
            "SLICES": self.slices,
            "TILE_N": packing.width,
            "SLICE_PITCH": packing.slice_pitch,
            "PANEL_PITCH": packing.panel_pitch,
        }


def merged(case: Case, params: Params) -> Case:
    """With narrow groups joined into wider ones, whose weights are mostly zeros."""
    p, merge = case.problem, int(params.get("merge", 1))
    return case if merge == 1 else replace(case, problem=replace(p, groups=p.groups // merge))


def product_of(layer: Case, params: Params) -> Product:
    case = merged(layer, params)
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
        return Product(layer, tiles, inner, Source.TRANSFORMED)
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
        inner = defines.flattened(replace(case, problem=patches))
        return Product(layer, tiles, inner, Source.PATCHES)
    if params.get("relay"):
        channels = round_up(p.in_channels, piece_channels(case) if p.groups == 1 else 1)
        inner = replace(case, problem=replace(p, in_channels=channels))
        return Product(layer, tiles, inner, Source.RELAID)
    return Product(layer, tiles, case)


def piece_channels(case: Case) -> int:
    return 16 // PRECISIONS[case.precision].item_bytes


def can_relay(case: Case) -> bool:
    """Whether a copy in NHWC would allow 16-byte loads that the input itself does not."""
    p = case.problem
    aligned = p.group_in % piece_channels(case) == 0
    return case.layout != "nhwc" if aligned else p.groups == 1


def each_item(
    case: Case, stage: str, program: Program, kernel: str, items: int, *arguments: str
) -> Launch:
    """A launch of so many independent work-items."""
    size = min(128, device_of(case).max_work_group)
    return Launch(stage, program, kernel, arguments, (ceil_div(items, size),), size)


def _around(product: Product) -> tuple[list[Launch], list[Launch]]:
    """The launches before the core, and after it."""
    case, tiles, p = product.layer, product.tiles, product.layer.problem
    units, known = p.batch * tiles.per_image, defines.grid(case, tiles, 1)

    def first(stage: str, program: Program, kernel: str, items: int) -> list[Launch]:
        return [each_item(case, stage, program, kernel, items, "input", product.input)]

    match product.source:
        case Source.INPUT:
            return [], []
        case Source.RELAID:
            pieces = product.case.problem.in_channels // piece_channels(case)
            items = round_up(p.batch * p.height * p.width, 64) * round_up(pieces, min(pieces, 2))
            program = Program("mma/relay.cl", {**known, "PIECES": pieces})
            return first("relay", program, "relay", items), []
        case Source.PATCHES:
            program = Program("gpu/im2col.cl", known)
            return first("im2col", program, "gather", units * p.in_channels), []
        case Source.TRANSFORMED:
            pitch = {"UNIT_PITCH": product.case.problem.width}
            program = Program(
                "gpu/winograd.cl", {**known, **defines.data_transforms(tiles), **pitch}
            )
            items, arguments = units * p.out_channels, (product.output, "bias", "output")
            last = each_item(case, "output", program, "transform_output", items, *arguments)
            return first("input", program, "transform_input", units * p.in_channels), [last]


def plan(case: Case, params: Params, core: Callable[[Product, Params], Plan]) -> Plan:
    product = product_of(case, params)
    inner, (before, after) = core(product, params), _around(product)
    buffers = {**inner.buffers, **product.scratch}
    return replace(inner, buffers=buffers, launches=(*before, *inner.launches, *after))
