"""The knobs of direct convolution on tensor cores, and their defaults by a model of the time."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product as combinations

from kbench.arithmetic import ceil_div, even_block, round_up, soft_max
from kbench.errors import Unsupported
from kbench.impls.base import Case, Params
from kbench.impls.knobs import choices, one_of
from kbench.impls.opencl.halo_plan import MOST_COLUMNS, Shape
from kbench.problem import Axis
from kbench.winograd.tiling import Tiling

KNOBS = {
    "tile_rows": "rows of a tile, whose inputs are brought into local memory once",
    "tile_columns": "columns of a tile",
    "tiles": "tiles that a work-group sums",
    "tile_n": "output channels that a work-group sums",
    "chunk_pieces": "16-byte pieces of each pixel's channels that are loaded together",
}
_ALLOWED: Mapping[str, Sequence[int]] = {
    "tile_rows": range(1, MOST_COLUMNS + 1),
    "tile_columns": range(1, MOST_COLUMNS + 1),
    "tiles": (1, 2, 3, 4),
    "tile_n": (64, 128, 256),
    "chunk_pieces": (1, 2, 4, 8),
}


def _even(axis: Axis, *most: int) -> list[int]:
    """The sizes of tile that cut an axis evenly, each up to one of `most`."""
    outputs = ceil_div(axis.out, Tiling(axis, 2).interleave)
    return sorted({even_block(outputs, limit) for limit in most})


def _widths(case: Case) -> list[int]:
    columns = case.problem.columns
    narrow = min(8, *_even(columns, MOST_COLUMNS))
    return sorted({narrow, *(n for n in _even(columns, 16, 32, 64, 128, 256) if n > 8)})


def _heights(case: Case, width: int) -> list[int]:
    pitch = Shape(case, 1, width, 1, 64, 1).pitch if width > 8 else 8
    most = ((columns - width) // pitch + 1 for columns in (16, 32, 64, 112, 128, 192, 256))
    return _even(case.problem.rows, *most)


def candidates(case: Case) -> Mapping[str, Sequence[int]]:
    widths = _widths(case)
    heights = sorted({height for width in widths for height in _heights(case, width)})
    return {**_ALLOWED, "tile_rows": heights, "tile_columns": widths}


def _load_cycles(s: Shape) -> float:
    """One chunk of all a work-group's tiles."""
    p, layout, row = s.case.problem, s.case.layout, s.units.columns.inputs
    pixels = s.units.rows.inputs * row
    elements = pixels * min(s.chunk_channels, p.group_in)
    words = elements * 4 // s.piece_channels if s.product.load_words else elements
    batches = ceil_div(words, 128 * s.load_registers)
    planar_lines = elements * (1 / row + p.dilation_w / (8 * s.piece_channels))
    lines = planar_lines if layout == "nchw" else pixels
    # Loads on their way hold lines of the cache, which has what the local memory leaves.
    crowding = (128 * lines / batches / (2**18 - s.local_bytes)) ** 2
    waits = batches * (606 + 56 * crowding)
    stores = 0.48 * pixels * s.chunk_pieces * s.terms
    return s.tiles * (waits + 0.023 * words + 0.71 * lines * (layout == "nchw") + stores)


def _store_cycles(s: Shape) -> float:
    """In NCHW, a row that fills only part of a 32-byte sector is far slower."""
    p, sector = s.case.problem, 2 * s.piece_channels
    run = 1 if s.units.columns.interleave > 1 else s.tile_columns
    whole_sectors = run == sector == 8 and p.out_width % sector == 0
    scattered = s.case.layout == "nchw" and not whole_sectors
    outputs = s.tiles * s.tile_rows * s.tile_columns * min(s.tile_n, p.group_out)
    return 430 + outputs * (0.076 + scattered * (0.21 + 0.067 * min(sector / run, 2)))


def cycles(s: Shape) -> float:
    """The busiest compute unit's time. The constants are fitted to timings on an H200."""
    rounds, steps = ceil_div(s.shares, s.work_groups), s.chunk_steps
    too_long = max(1, s.chunk_length / 71) ** 2  # when unrolled
    instructions = s.chunk_length * max(s.columns / 2, 16 + s.columns / 4) * too_long
    multiply = max(s.sets * instructions, instructions + 83 * steps + 180)
    load, traffic = _load_cycles(s), (steps * s.step_bytes + s.tiles * s.halo_bytes) / 56
    little_cache = s.local_bytes > 200 * 1024
    chunk = soft_max(multiply, load, traffic) * (1 + 0.06 * little_cache)
    memory = s.case.problem.elements / s.piece_channels / 131
    return 9000 + 0.3 * load + soft_max(rounds * (s.chunks * chunk + _store_cycles(s)), memory)


def _shapes(case: Case, pinned: Params) -> Iterator[Shape]:
    panels = [n for n in _ALLOWED["tile_n"] if n <= round_up(case.problem.group_out, 128)]
    for width in choices(pinned, "tile_columns", _widths(case)):
        for height, *others in combinations(
            choices(pinned, "tile_rows", _heights(case, width)),
            choices(pinned, "tiles", _ALLOWED["tiles"]),
            choices(pinned, "tile_n", panels),
            choices(pinned, "chunk_pieces", _ALLOWED["chunk_pieces"]),
        ):
            if (shape := Shape(case, height, width, *others)).fits:
                yield shape


def choose(case: Case, pinned: Params) -> Params:
    for knob, allowed in _ALLOWED.items():
        one_of(pinned, knob, allowed)
    best = min(_shapes(case, pinned), key=cycles, default=None)
    if best is None:
        raise Unsupported("the tile, or the kernel, does not fit the registers or the local memory")
    return {knob: getattr(best, knob) for knob in KNOBS}
