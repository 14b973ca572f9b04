"""The knobs of direct convolution on tensor cores, and their defaults by a model of the time."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product as combinations

from kbench.arithmetic import ceil_div, even_block, round_up, soft_max
from kbench.errors import Unsupported
from kbench.impls.base import Case, Params
from kbench.impls.knobs import one_of
from kbench.impls.opencl.halo_plan import MOST_COLUMNS, Shape
from kbench.layouts import PACKED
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
C = [
    0.979,
    115.0,
    80.7,
    589.0,
    3.6,
    0.0638,
    56.0,
    10.1,
    2.97,
    214.0,
    2120.0,
    0.211,
    10300.0,
    0.812,
    4.95,
    0.0891,
    0.0164,
    0.453,
    0.105,
    24.4,
]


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


def cycles(s: Shape) -> float:
    """The busiest compute unit's time. The constants are fitted to timings on an H200."""
    p, layout, item_bytes = s.case.problem, s.case.layout, 16 // s.piece_channels
    rounds, steps = ceil_div(s.shares, s.work_groups), ceil_div(s.chunk_length, s.step_length)

    instructions = s.chunk_length * max(s.columns / 2, 16 + s.columns / 4)
    multiply = max(C[0] * s.sets * instructions, instructions + C[1] * steps + C[2])
    lanes = {"nhwc": s.piece_channels, "nchw": 1, **PACKED}[layout]
    in_vectors = lanes >= s.piece_channels and p.group_in % s.piece_channels == 0
    pixels = s.units.rows.inputs * s.units.columns.inputs
    words = pixels * min(s.chunk_channels, p.group_in) / (s.piece_channels / 4 if in_vectors else 1)
    batches = ceil_div(int(words), 128 * s.load_registers)
    planar_lines = words / s.units.columns.inputs * (1 + s.units.columns.inputs * item_bytes / 128)
    lines = pixels if layout == "nhwc" else planar_lines
    crowding = (128 * lines / batches / (2**18 - s.local_bytes)) ** 2
    load = s.tiles * (
        C[3] * batches * (1 + C[18] * crowding)
        + C[4] * words / 128 * (C[14] if in_vectors else 1)
        + C[5] * lines * (C[19] if layout == "nchw" else 1)
        + C[17] * pixels * s.chunk_pieces * s.terms / 8
    )
    traffic = (steps * s.step_bytes + C[13] * s.tiles * s.halo_bytes) / C[6]
    chunk = soft_max(multiply, load, traffic) + C[15] * load * (s.halos == s.tiles)

    whole_sectors = item_bytes == 4 and s.tile_columns <= 8 and p.out_width % 8 == 0
    scattered = layout == "nchw" and not whole_sectors
    outputs = s.tiles * s.tile_rows * s.tile_columns * min(s.tile_n, p.group_out)
    store = C[9] + outputs * (1 + item_bytes * C[16]) / C[7] * (C[8] if scattered else 1)
    memory = item_bytes * p.elements / C[10]
    return C[12] + C[11] * load + soft_max(rounds * (s.chunks * chunk + store), memory)


def _shapes(case: Case, pinned: Params) -> Iterator[Shape]:
    def values(knob: str, free: Sequence[int]) -> Sequence[int]:
        return [int(pinned[knob])] if knob in pinned else free

    panels = [n for n in _ALLOWED["tile_n"] if n <= round_up(case.problem.group_out, 128)]
    for width in values("tile_columns", _widths(case)):
        for height, *others in combinations(
            values("tile_rows", _heights(case, width)),
            values("tiles", _ALLOWED["tiles"]),
            values("tile_n", panels),
            values("chunk_pieces", _ALLOWED["chunk_pieces"]),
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
