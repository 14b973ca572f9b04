"""The CPU kernels' knobs: their candidates, and their defaults by `cpu_model`."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kbench.arithmetic import ceil_div, even_block, round_up
from kbench.errors import Unsupported
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import choices, one_of
from kbench.impls.opencl import cpu_planar
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.cpu_blocks import blocks_of
from kbench.impls.opencl.cpu_model import Cut, Model, rough_direct_cycles
from kbench.impls.opencl.cpu_plan import is_lanewise, kernel_for, reads_in_place, step_taps
from kbench.winograd import choice
from kbench.winograd.choice import Tiles, tiles_of
from kbench.winograd.folding import can_fold, folded
from kbench.winograd.tiling import Tiling

KNOBS = {
    "vector_width": "cpu: floats in a vector",
    "register_rows": "cpu: pixels or tiles in the register tile; with lanes=pixels, its rows",
    "register_vectors": "cpu: vectors of output channels, or of pixels, in the register tile",
    "block_rows": "cpu: pixels, or tiles of them, that a thread takes at a time",
    "depth_block": "cpu: depth of one pass over a block",
    "workers": "cpu: threads that take part; a very small layer is quickest on one",
}
PLANAR_KNOBS = {
    "lanes": "cpu: whether a vector holds channels or pixels",
    "register_channels": "cpu, lanes=pixels: output channels in the register tile",
}
FOLD_KNOB = {"fold": "cpu: 1 to fold the stride into the channels, where these are few"}
#: About the cycles that it costs to bring in other threads, in all and for each: if they are a team
#: that is awake, and if they must be woken.
_TEAM_CYCLES, _WAKE_CYCLES = (2_000, 500), (34_000, 8_000)
_MAX_BLOCK_ROWS, _MOST_WINDOW_FLOATS = 4096, 2**22


def _registers(vector_width: int) -> int:
    return 32 if vector_width == 16 or platform.machine() in ("aarch64", "arm64") else 16


def _cuts(model: Model, pinned: Params) -> Iterator[Cut]:
    """The register tiles that fit, each with some sizes of block."""
    units = model.units
    widths = range(1, 5 + (model.channels <= 5 * model.width))
    for vectors in choices(pinned, "register_vectors", widths):
        most = max(1, min((_registers(model.width) - 1) // vectors - 1, 14, units, 12 * vectors))
        for rows in choices(
            pinned, "register_rows", (most, most - 1 or 1, even_block(units, most))
        ):
            if (rows + 1) * vectors > 32:
                continue
            even = (ceil_div(units, parts) for parts in (1, model.threads, 2 * model.threads))
            sizes = (*(round_up(n, rows) for n in even), *(rows * n for n in (1, 2, 3, 4, 8, 16)))
            for block in choices(
                pinned, "block_rows", (n for n in sizes if n < min(units + rows, 600))
            ):
                yield Cut(rows, vectors, block)


def _best_cut(model: Model, pinned: Params) -> tuple[float, Cut]:
    timed = [(model.cycles(cut), cut) for cut in _cuts(model, pinned)]
    if not timed:
        raise Unsupported("the register tile does not fit in 32 registers")
    return min(timed)


def _copying_block(case: Case, run: int, runs: int) -> int:
    """A block that copies the pixels around it too, and so should be far larger than the kernel."""
    p = case.problem
    across = Tiling(p.columns, run)
    large = 2 * (p.rows.span * across.count if p.kernel_h > 1 else across.interleave)
    most = min(128 * p.dilation_h * across.interleave, _MAX_BLOCK_ROWS)
    block = min(large, runs // case.target.threads, most)
    while block > 128:
        window = blocks_of(case, Tiles(Tiling(p.rows, 1), across), block, 1, in_place=False)
        if window.rows * window.columns * p.in_channels <= _MOST_WINDOW_FLOATS:
            break
        block = max(128, block // 2)
    return block


def _sliding(case: Case, width: int, pinned: Params) -> Params:
    """For sliding.cl, whose register tile is one run of outputs, and whose panels are a loop."""
    p = case.problem
    longest = min(14, _registers(width) - step_taps(p) - 2)
    run = int(pinned.get("register_rows", even_block(p.out_width, longest)))
    vectors = pinned.get("register_vectors", even_block(ceil_div(p.out_channels, width), 8))
    runs = p.batch * p.out_height * ceil_div(p.out_width, run)
    in_cache = 2**15 // (run * p.in_channels * p.stride_h * p.stride_w)
    block = max(1, min(in_cache, runs // (4 * case.target.threads), _MAX_BLOCK_ROWS))
    if not reads_in_place("sliding", case, width):
        block = max(block, _copying_block(case, run, runs))
    values = width, run, vectors, pinned.get("block_rows", block), pinned.get("depth_block", 512)
    return dict(zip(KNOBS, (*values, case.target.threads), strict=True))


def _workers(case: Case, width: int) -> int:
    p, threads = case.problem, case.target.threads
    channels = p.out_channels if is_lanewise(p, width) else p.groups * round_up(p.group_out, width)
    cycles = p.out_pixels * channels * p.depth / (2 * width) + 2.5 * p.elements / width
    in_all, for_each = _TEAM_CYCLES if device_of(case).has_team else _WAKE_CYCLES
    return 1 if cycles * (1 - 1 / threads) < in_all + threads * for_each else threads


def _by_pixels(case: Case, width: int, pinned: Params) -> Params | None:
    """The knobs for vectors of pixels, if these are asked for or look the faster."""
    one_of(pinned, "lanes", ("channels", "pixels"))
    one_of(pinned, "register_channels", range(1, 33))
    # Any other pinned size of the register tile or the blocks is meant for vectors of channels.
    asked = pinned["lanes"] == "pixels" if "lanes" in pinned else "register_channels" in pinned
    free = set(pinned) <= {"family", "vector_width", "workers"}
    if not (asked or (free and cpu_planar.suits(case, width))):
        return None
    widths = choices(pinned, "vector_width", {width, min(width, 8)})
    shapes = (
        cpu_planar.best(case, each, case.target.threads, _registers(width), pinned)
        for each in widths
    )
    shape = min(shapes, key=cpu_planar.cycles)
    if not asked and cpu_planar.cycles(shape) > rough_direct_cycles(case, width):
        return None
    return {"lanes": "pixels", **{knob: getattr(shape, knob) for knob in cpu_planar.KNOBS}}


def _as_run(case: Case, params: Params) -> Case:
    """The case that the kernel sees."""
    problem = folded(case.problem) if params.get("fold") else case.problem
    target = replace(case.target, threads=int(params["workers"]))
    return replace(case, problem=problem, target=target)


def estimate(algorithm: str, case: Case, params: Params) -> float | None:
    if params.get("lanes") == "pixels":
        return cpu_planar.cycles(cpu_planar.Shape.of(case, params))
    case, width = _as_run(case, params), int(params["vector_width"])
    if (kernel := kernel_for(algorithm, case.problem, width)) == "sliding":
        return None
    model = Model(kernel, case, tiles_of(case.problem, params), width, int(params["depth_block"]))
    return model.cycles(Cut(*(int(params[knob]) for knob in Cut._fields)))


def choose(algorithm: str, case: Case, pinned: Params) -> Params:
    p = case.problem
    one_of(pinned, "vector_width", (4, 8, 16))
    one_of(pinned, "register_rows", range(1, 17))
    one_of(pinned, "register_vectors", range(1, 9))
    one_of(pinned, "block_rows", range(1, _MAX_BLOCK_ROWS + 1))
    one_of(pinned, "depth_block", range(1, 2**16 + 1))
    width = int(pinned.get("vector_width", device_of(case).cpu_vector_width))
    one_of(pinned, "workers", range(1, case.target.threads + 1))
    workers = int(pinned.get("workers", _workers(case, width)))
    sizes: dict[str, KnobValue] = {}
    if algorithm == "winograd":
        one_of(pinned, "fold", (0, 1) if can_fold(p) else (0,))
        sizes["fold"] = pinned.get("fold", int(can_fold(p) and p.in_channels <= 4))
    case = _as_run(case, {**sizes, "workers": workers})
    p = case.problem
    kernel = kernel_for(algorithm, p, width)
    if algorithm == "direct":
        if by_pixels := _by_pixels(case, width, pinned):
            return by_pixels
        sizes["lanes"] = "channels"
    if kernel == "sliding":
        return {**sizes, **_sliding(case, width, pinned)}
    depth_block = int(pinned.get("depth_block", 128 if algorithm == "winograd" else 512))

    def best(tiles: Tiles) -> tuple[float, Cut]:
        return _best_cut(Model(kernel, case, tiles, width, depth_block), pinned)

    if algorithm == "winograd":
        error = choice.float32_error(p.group_in, even_block(p.group_in, depth_block))
        sizes |= choice.choose(case, pinned, lambda tiles: best(tiles)[0], error)
    cut = best(tiles_of(p, sizes))[1]
    return {
        **sizes,
        "vector_width": width,
        **cut._asdict(),
        "depth_block": depth_block,
        "workers": workers,
    }


def candidates(algorithm: str, case: Case) -> Mapping[str, Sequence[KnobValue]]:
    p, width = case.problem, device_of(case).cpu_vector_width
    depth = p.group_in if algorithm == "winograd" else p.depth
    either = algorithm == "direct" and cpu_planar.suits(case, width)
    common: Mapping[str, Sequence[KnobValue]] = {
        **({"fold": (0, 1)} if algorithm == "winograd" and can_fold(p) else {}),
        **({"lanes": ("channels", "pixels")} if either else {}),
        "workers": sorted({1 if p.flops < 2**25 else case.target.threads, case.target.threads}),
        "vector_width": sorted({width, max(4, width // 2)}),
    }
    if either and choose(algorithm, case, {})["lanes"] == "pixels":
        return {**common, **cpu_planar.candidates(case)}
    return {
        **common,
        "register_rows": (3, 4, 5, 6, 7, 8, 9, 12, 14),
        "register_vectors": [n for n in range(1, 6) if (n - 1) * width < p.out_channels],
        "block_rows": [n for n in (12, 24, 48, 96, 192, 384) if n == 12 or n < 2 * p.out_pixels],
        "depth_block": [n for n in (64, 128, 256, 512, 1024) if n == 64 or n < 2 * depth],
    }
