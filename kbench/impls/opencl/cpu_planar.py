"""The CPU's kernel with vectors of pixels, kernels/cpu/planar.cl: its defaults and its plan."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

from kbench.arithmetic import ceil_div, even_block, round_up
from kbench.errors import Unsupported
from kbench.impls.base import Case, Params
from kbench.impls.knobs import choices
from kbench.impls.opencl import cpu_tasks, defines
from kbench.impls.opencl.cpu_blocks import Blocks, blocks_of
from kbench.impls.opencl.cpu_tasks import LINE, odd_lines
from kbench.impls.opencl.packing import Packing
from kbench.opencl.plan import Plan
from kbench.winograd.choice import Tiles, tiles_of
from kbench.winograd.tiling import Tiling

#: The floats that a task copies: few enough for the first-level cache, or else for the second.
_FEW_FLOATS, _MOST_FLOATS = 2**12, 2**16
#: The least of a row that is worth copying at a time, and the tasks that each worker should get.
_RUN_FLOATS, _TASKS_EACH = 32, 4
#: The most multiplications that are unrolled.
_LONGEST_STEP = 512
#: Over a greater depth, a tile's inputs and weights outgrow the first-level cache.
_GREATEST_DEPTH = 256
_LAYOUTS = "nchw", "nhwc"


@dataclass(frozen=True)
class Shape:
    """How planar.cl cuts a layer, given the knobs."""

    case: Case
    vector_width: int
    register_rows: int
    register_vectors: int
    register_channels: int
    block_rows: int
    workers: int

    @classmethod
    def of(cls, case: Case, params: Params) -> "Shape":
        return cls(case, *(int(params[knob]) for knob in KNOBS))

    @cached_property
    def units(self) -> Tiles:
        p, columns = self.case.problem, self.register_vectors * self.vector_width
        dense = p.columns._replace(kernel=p.columns.span, dilation=1)
        return Tiles(Tiling(p.rows, self.register_rows), Tiling(dense, columns))

    @cached_property
    def sums(self) -> int:
        return self.register_rows * self.register_vectors * self.register_channels

    @cached_property
    def blocks(self) -> Blocks:
        return blocks_of(self.case, self.units, self.block_rows, 1, in_place=False)

    @cached_property
    def block_count(self) -> int:
        strips = self.case.problem.batch * self.units.per_image // self.blocks.strip_units
        return strips * ceil_div(self.blocks.strip_units, self.blocks.block_units)

    @cached_property
    def phases(self) -> int:
        return min(self.case.problem.stride_w, self.case.problem.columns.span)

    @cached_property
    def phase_pitch(self) -> int:
        columns = ceil_div(self.blocks.columns, self.case.problem.stride_w)
        return round_up(columns, self.vector_width)

    @cached_property
    def plane_pitch(self) -> int:
        floats = self.blocks.rows * self.phases * self.phase_pitch
        return odd_lines(floats + self.vector_width)

    @cached_property
    def task_groups(self) -> int:
        p = self.case.problem
        fair = p.groups * self.block_count // (_TASKS_EACH * self.workers)
        return even_block(p.groups, min(_FEW_FLOATS // (p.group_in * self.plane_pitch), fair))


KNOBS = tuple(field.name for field in fields(Shape)[1:])


def cycles(s: Shape) -> float:
    """The busiest worker's time, in the cycles of `cpu_model`."""
    p, width, planar = s.case.problem, s.vector_width, s.case.layout == "nchw"
    down, across = s.units
    loads = 1.4 * down.inputs * s.register_vectors
    step = max(p.kernel_h * max(s.sums / 2, 4.5), 0.6 * (loads + p.kernel_h * s.register_channels))
    store = 1.5 if planar or p.out_channels == 1 else 1.5 * width
    unit = 1.05 * p.group_in * p.kernel_w * step + s.sums * store + 15
    sets = p.groups * ceil_div(p.group_out, s.register_channels)

    block_rows = ceil_div(min(s.blocks.block_units, s.blocks.strip_units), across.count)
    rows = min(s.blocks.rows, down.inputs + (block_rows - 1) * down.tile * down.stride)
    spacing = p.stride_w * (1 if planar else p.in_channels)
    row = 4 + s.blocks.columns * (2 / width if spacing <= 2 else 1.5 if spacing < LINE else 4)
    weights = 4 * p.depth * p.group_out
    block = p.in_channels * rows * row + (weights > 2**18) * p.groups * weights / 36
    tasks = s.block_count * ceil_div(p.groups, s.task_groups)
    total = p.batch * s.units.per_image * sets * unit + s.block_count * block
    return total / tasks * ceil_div(tasks, s.workers)


def _block(s: Shape) -> int:
    """Whole rows of units, or an even part of one."""
    p, (down, across) = s.case.problem, s.units
    floats = min(max(_FEW_FLOATS, p.group_in * _RUN_FLOATS * down.tile**2), _MOST_FLOATS)
    fitting = floats // (p.group_in * down.tile * down.stride * across.tile * across.stride)
    fair = p.groups * p.batch * s.units.per_image // (_TASKS_EACH * s.workers)
    most = min(fitting, fair)
    if 2 * most < across.count:
        return even_block(across.count, most)
    return across.count * even_block(down.count, most // across.count)


def _shapes(
    case: Case, width: int, workers: int, registers: int, pinned: Params
) -> Iterator[Shape]:
    """Tiles of one row, or of one channel: with several of both, the weights would spill."""
    p, sums = case.problem, 3 * registers // 4
    tall = even_block(p.out_height, 2 * sums // 3) if p.kernel_h > 1 and p.group_out <= 4 else 1
    for rows in choices(pinned, "register_rows", (1, tall)):
        for vectors in choices(pinned, "register_vectors", range(1, 9) if rows == 1 else (1,)):
            room = min(sums, registers - vectors - 1) // vectors if rows == 1 else 1
            room = min(room, _LONGEST_STEP // p.kernel_h)
            for channels in choices(pinned, "register_channels", [even_block(p.group_out, room)]):
                shape = Shape(case, width, rows, vectors, channels, 1, workers)
                if shape.sums <= 32 and shape.sums * p.kernel_h <= _LONGEST_STEP:
                    yield replace(shape, block_rows=int(pinned.get("block_rows") or _block(shape)))


def suits(case: Case, width: int) -> bool:
    """Whether the kernel may be faster than those with vectors of channels."""
    p = case.problem
    shallow = case.layout == "nchw" and p.depth <= _GREATEST_DEPTH
    fits = case.layout in _LAYOUTS and p.kernel_h <= _LONGEST_STEP
    return fits and (shallow or p.group_out < width)


def best(case: Case, width: int, workers: int, registers: int, pinned: Params) -> Shape:
    if case.layout not in _LAYOUTS:
        raise Unsupported("lanes=pixels takes only nchw and nhwc")
    shape = min(_shapes(case, width, workers, registers, pinned), key=cycles, default=None)
    if shape is None:
        raise Unsupported("with lanes=pixels, the tile or the kernel does not fit the registers")
    return shape


def candidates(case: Case) -> Mapping[str, Sequence[int]]:
    p = case.problem
    return {
        "register_rows": [n for n in (1, 2, 4, 7, 8, 14) if n <= p.out_height],
        "register_vectors": (1, 2, 3, 4, 8),
        "register_channels": [n for n in (1, 2, 3, 4, 6, 8, 12) if n <= p.group_out],
        "block_rows": (1, 2, 4, 8, 16, 32, 64, 128),
    }


def plan(case: Case, params: Params) -> Plan:
    shape, p = Shape.of(case, params), case.problem
    known = {
        **defines.grid(case, shape.units, shape.vector_width),
        **shape.blocks.defines,
        "DILATION_W": 1,
        "TAP_STEP": p.dilation_w,
        "TAP_STRIDE": shape.units.rows.stride,
        "PANEL": shape.task_groups * p.group_out,
        "PANEL_GROUPS": 1,
        "TILE_VECTORS": shape.register_vectors,
        "TILE_CHANNELS": shape.register_channels,
        "PHASES": shape.phases,
        "PHASE_PITCH": shape.phase_pitch,
        "PLANE_PITCH": shape.plane_pitch,
    }
    packing = Packing(case, tiles_of(p, {}), p.groups, shape.register_channels, p.group_in, p.depth)
    floats = shape.task_groups * p.group_in * shape.plane_pitch
    return cpu_tasks.plan("planar", known, packing, params, floats)
