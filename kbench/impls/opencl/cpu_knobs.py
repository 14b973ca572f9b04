"""The CPU kernels' knobs: their defaults, by a small model of the core, and their candidates."""

import platform
from collections.abc import Mapping, Sequence

from kbench.arithmetic import ceil_div, even_block, round_up
from kbench.errors import Unsupported
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import one_of
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.cpu_plan import is_lanewise
from kbench.winograd import choice
from kbench.winograd.choice import Tiles, tiles_of

KNOBS = {
    "vector_width": "cpu: floats in a vector",
    "register_rows": "cpu: pixels or tiles in the register tile",
    "register_vectors": "cpu: vectors of output channels in the register tile",
    "block_rows": "cpu: pixels or tiles that a thread takes through the weights at a time",
    "depth_block": "cpu: depth of one pass over a block",
}


def _native_width(case: Case) -> int:
    return min(16, max(4, 1 << device_of(case).vector_width.bit_length() - 1))


def _registers(vector_width: int) -> int:
    return 32 if vector_width == 16 or platform.machine() in ("aarch64", "arm64") else 16


def _step_cycles(rows: int, vectors: int) -> float:
    """One step in depth, on a core that starts two multiplications and two loads a cycle."""
    return max(rows * vectors / 2, (rows + vectors) / 2 + 1, 4) + 0.03 * (rows + 3 * vectors)


def _register_tile(case: Case, units: int, width: int, pinned: Params) -> tuple[float, int, int]:
    """The cycles for a step in depth over the whole layer, and the rows and vectors giving them."""
    p, threads = case.problem, case.target.threads
    groups = 1 if is_lanewise(p, width) else p.groups
    options = []
    for vectors in (
        [int(pinned["register_vectors"])] if "register_vectors" in pinned else range(1, 6)
    ):
        most = max(1, min((_registers(width) - 1) // vectors - 1, 12, units))
        panels = groups * ceil_div(p.out_channels // groups, vectors * width)
        tasks = panels * ceil_div(units, 48)
        idle = round_up(tasks, threads) / tasks if tasks < 8 * threads else 1
        for rows in (
            [int(pinned["register_rows"])] if "register_rows" in pinned else (most, most - 1 or 1)
        ):
            whole, rest = divmod(units, rows)
            cycles = whole * _step_cycles(rows, vectors) + (rest and _step_cycles(rest, vectors))
            options.append((cycles * panels * idle, rows, vectors))
    return min(options)


def _winograd_cycles(case: Case, tiles: Tiles, width: int, pinned: Params) -> float:
    p = case.problem
    units = p.batch * tiles.per_image
    gemm = _register_tile(case, units, width, pinned)[0] * p.group_in
    transforms = units * (p.in_channels + p.out_channels) / width * 5
    weight_bytes = 4 * p.group_in * p.out_channels
    streaming = weight_bytes / (16 if tiles.products * weight_bytes < 2**24 else 6)
    return tiles.products * (max(gemm, streaming) + 0.3 * min(gemm, streaming) + transforms)


def _block_rows(algorithm: str, case: Case, tiles: Tiles, tile_m: int, panel: int) -> int:
    """Few enough rows that their inputs stay in cache, and enough to pay for the weights."""
    p = case.problem
    units = p.batch * tiles.per_image
    floats = p.in_channels * (p.stride_h * p.stride_w if algorithm == "direct" else tiles.products)
    floats += panel * (tiles.products if algorithm == "winograd" else 1)
    weight_bytes = 4 * tiles.products * p.group_in * p.out_channels
    least = 12 if weight_bytes < 2**19 else 24 if weight_bytes < 2**22 else 64
    rows = max(least, min(2**16 // floats, 192))
    panels = ceil_div(p.out_channels, panel)
    blocks = max(ceil_div(units, rows), min(ceil_div(6 * case.target.threads, panels), units // 12))
    return round_up(ceil_div(units, blocks), tile_m)


def choose(algorithm: str, case: Case, pinned: Params) -> Params:
    p = case.problem
    one_of(pinned, "vector_width", (4, 8, 16))
    one_of(pinned, "register_rows", range(1, 17))
    one_of(pinned, "register_vectors", range(1, 9))
    one_of(pinned, "block_rows", range(1, 4097))
    one_of(pinned, "depth_block", range(1, 2**16 + 1))
    width = int(pinned.get("vector_width", _native_width(case)))
    depth_block = int(pinned.get("depth_block", 128 if algorithm == "winograd" else 512))
    sizes: Params = {}
    if algorithm == "winograd":
        error = choice.float32_error(p.group_in, even_block(p.group_in, depth_block))
        sizes = choice.choose(
            case, pinned, lambda t: _winograd_cycles(case, t, width, pinned), error
        )
    tiles = tiles_of(p, sizes)
    _, rows, vectors = _register_tile(case, p.batch * tiles.per_image, width, pinned)
    if (rows + 1) * vectors > 32:
        raise Unsupported(f"a tile of {rows} rows and {vectors} vectors does not fit in registers")
    block_rows = pinned.get("block_rows") or _block_rows(
        algorithm, case, tiles, rows, vectors * width
    )
    values = width, rows, vectors, block_rows, depth_block
    return {**sizes, **dict(zip(KNOBS, values, strict=True))}


def candidates(algorithm: str, case: Case) -> Mapping[str, Sequence[KnobValue]]:
    p, width = case.problem, _native_width(case)
    depth = p.group_in if algorithm == "winograd" else p.depth
    return {
        "vector_width": sorted({width, max(4, width // 2)}),
        "register_rows": (3, 4, 5, 6, 7, 8, 9, 12, 14),
        "register_vectors": [n for n in range(1, 6) if (n - 1) * width < p.out_channels],
        "block_rows": [n for n in (12, 24, 48, 96, 192, 384) if n == 12 or n < 2 * p.out_pixels],
        "depth_block": [n for n in (64, 128, 256, 512, 1024) if n == 64 or n < 2 * depth],
    }
