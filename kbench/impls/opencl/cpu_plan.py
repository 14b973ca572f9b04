"""The plan for the CPU's kernels with vectors of channels: their defines, and their scratch."""

from dataclasses import replace
from itertools import accumulate
from math import gcd

from kbench.arithmetic import ceil_div, even_block, round_up
from kbench.impls.base import Case, Params
from kbench.impls.opencl import cpu_tasks, defines
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.cpu_blocks import blocks_of
from kbench.impls.opencl.cpu_tasks import LINE, odd_lines
from kbench.impls.opencl.packing import Packing
from kbench.opencl.plan import Defines, Plan
from kbench.problem import Problem
from kbench.winograd.choice import Tiles, tiles_of
from kbench.winograd.folding import folded
from kbench.winograd.tiling import Tiling


def _input_vectors(p: Problem, vector_width: int) -> int:
    """The most that one vector of outputs reads at a pixel, if it runs across groups."""
    latest_start = p.group_out - gcd(p.group_out, vector_width)
    return ceil_div(ceil_div(latest_start + vector_width, p.group_out) * p.group_in, vector_width)


def is_lanewise(p: Problem, vector_width: int) -> bool:
    """Whether several groups share a vector: see gemm.cl."""
    vectors = _input_vectors(p, vector_width)
    # Picking from two vectors pays only where a group would leave half of the lanes idle.
    widest = {1: 3 * vector_width // 4, 2: vector_width // 2}.get(vectors, 0)
    return p.groups > 1 and p.group_out <= widest


def kernel_for(algorithm: str, p: Problem, vector_width: int) -> str:
    """The file of kernels/cpu that runs an algorithm on this layer."""
    if algorithm == "im2col" and p.taps == 1:
        algorithm = "direct"  # the window is the patch matrix already
    few_outputs = p.groups == 1 and 2 * p.out_channels <= vector_width <= p.in_channels
    few_outputs &= p.in_channels % vector_width == 0
    slides = few_outputs or is_lanewise(p, vector_width)
    return "sliding" if algorithm == "direct" and slides else algorithm


def reads_in_place(kernel: str, case: Case, vector_width: int) -> bool:
    """Whether the input itself can be the window, and a copy would be no quicker."""
    p = case.problem
    # With few channels, a padded copy lets a whole row of the kernel be read in one run.
    gains_runs = p.in_channels < vector_width and any(p.padding) and kernel in ("direct", "im2col")
    # A large depthwise kernel reads a part of a line from many pixels, which may share cache sets.
    many_pixels = p.taps >= 25 and p.stride_h * p.stride_w == 1 and p.out_width >= 14
    few_sets = p.group_in == 1 and p.in_channels % 128 == 0 and vector_width < LINE
    crowds_cache = kernel == "sliding" and many_pixels and few_sets
    return case.layout == "nhwc" and case.dtype == "float32" and not (gains_runs or crowds_cache)


def step_taps(p: Problem) -> int:
    """For sliding.cl."""
    return even_block(p.kernel_w, 8)


def _depth(kernel: str, p: Problem, run_taps: int, depth_block: int) -> Defines:
    """How gemm.cl cuts the depth."""
    segments, depth = 1 if kernel == "winograd" else p.taps, p.group_in
    if kernel != "winograd" and p.groups == 1:
        segments = 1 if kernel == "im2col" else p.taps // run_taps
        depth = p.depth // segments
    chunk = even_block(depth, depth_block)
    return {
        "SEGMENTS": segments,
        "SEGMENT_DEPTH": depth,
        "CHUNK_DEPTH": chunk,
        "PASS_CHUNKS": even_block(segments * ceil_div(depth, chunk), depth_block // chunk),
    }


def _scratch(
    kernel: str, case: Case, grid: Tiles, units: int, panel: int, window: int
) -> tuple[Defines, int]:
    """Where things lie in a worker's scratch, and its floats. Each part has room to overshoot."""
    slices = grid.products if kernel == "winograd" else 1
    matrix_pitch = odd_lines(case.problem.in_channels * (grid.products // slices))
    sums_pitch, product_pitch = odd_lines(units * panel), odd_lines(units * matrix_pitch)
    band = grid.rows.tile * grid.columns.tile * min(units, grid.columns.count) * panel
    parts = (
        slices * sums_pitch * (kernel != "sliding"),
        window,
        slices * product_pitch * (kernel in ("im2col", "winograd")),
        band * (kernel in ("sliding", "winograd") and case.layout == "nchw"),
    )
    *ends, size = accumulate(n and round_up(n, LINE) + LINE * panel for n in parts)
    return {
        "MATRIX_PITCH": matrix_pitch,
        "PRODUCT_PITCH": product_pitch,
        "SUMS_PITCH": sums_pitch,
        **dict(zip(("WINDOW_AT", "MATRIX_AT", "BAND_AT"), ends, strict=True)),
    }, size


def plan(algorithm: str, case: Case, params: Params) -> Plan:
    source = case.problem if params.get("fold") else None
    case = replace(case, problem=folded(source)) if source else case
    p, tiles = case.problem, tiles_of(case.problem, params)
    vector, tile_m = int(params["vector_width"]), int(params["register_rows"])
    panel = vector * int(params["register_vectors"])
    kernel, lanewise = kernel_for(algorithm, p, vector), is_lanewise(p, vector)
    grid = tiles._replace(columns=Tiling(p.columns, tile_m)) if kernel == "sliding" else tiles

    few_channels = p.in_channels < vector
    in_place = not source and reads_in_place(kernel, case, vector)
    multiple = 1 if kernel == "sliding" else tile_m
    blocks = blocks_of(case, grid, int(params["block_rows"]), multiple, in_place)
    pitch = p.in_channels if few_channels else odd_lines(p.in_channels)
    dense = few_channels and p.dilation_w == (1 if in_place else blocks.column_step)
    run_taps = p.kernel_w if dense else 1
    window = 0 if in_place else (blocks.rows * blocks.columns + vector + 1) * pitch
    scratch, floats = _scratch(kernel, case, grid, blocks.block_units, panel, window)

    panel_pitch = tiles.products * p.group_in
    width = 1 if kernel == "sliding" and not lanewise else panel
    packing = Packing(
        case, tiles, 1 if lanewise else p.groups, width, p.group_in, panel_pitch, source
    )
    output_bytes = 4 * p.out_pixels * p.out_channels
    # Streaming a part of a line is far slower than storing it.
    aligned = (
        vector == LINE and case.layout == "nhwc" and p.out_channels // packing.groups % LINE == 0
    )
    streams = (
        aligned and case.dtype == "float32" and output_bytes > 0.7 * device_of(case).cache_bytes
    )
    known = {
        **defines.grid(case, grid, vector),
        **(defines.data_transforms(tiles) if tiles.is_winograd else {}),
        **_depth(kernel, p, run_taps, max(int(params["depth_block"]), lanewise * p.group_in)),
        **(defines.folding(source) if source else {}),
        **scratch,
        **blocks.defines,
        "PANEL": panel,
        "PANEL_GROUPS": packing.groups,
        "LANEWISE": lanewise and _input_vectors(p, vector),
        "TILE_M": tile_m,
        "TILE_VECTORS": panel // vector,
        "PREFETCHES": packing.buffer.size_bytes > 2**18,
        "FETCHES_AHEAD": in_place and 4 * p.out_pixels * (p.in_channels + p.out_channels) > 2**24,
        "STREAMS_OUTPUT": streams,
        "IN_PLACE": in_place,
        "PIXEL_PITCH": pitch,
        "RUN_TAPS": run_taps,
        "STEP_TAPS": step_taps(p),
        "TAP_STRIDE": grid.columns.stride,
    }
    return cpu_tasks.plan(kernel, known, packing, params, floats)
