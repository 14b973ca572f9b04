"""The portable GPU kernels' knobs: their defaults, by a small model, and their candidates."""

from collections.abc import Mapping, Sequence
from itertools import product as combinations
from math import hypot

from kbench.arithmetic import ceil_div, soft_max
from kbench.errors import Unsupported
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import choices, one_of
from kbench.impls.opencl import gpu_narrow
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.gpu_pipeline import Product, product_of
from kbench.impls.opencl.gpu_plan import SHAPE_KNOBS, Shape, slides
from kbench.winograd import choice
from kbench.winograd.choice import Tiles

KNOBS = {
    "mapping": "gpu: tiled, through local memory, or narrow, for groups of few channels",
    "line": "gpu, narrow: whether a work-item's pixels lie in a column or a row",
    "items_m": "gpu: work-items of a work-group along the pixels",
    "items_n": "gpu: work-items of a work-group along the output channels",
    "item_m": "gpu: pixels that a work-item sums",
    "item_n": "gpu: output channels that a work-item sums",
    "tile_k": "gpu: depth of one step through local memory",
    "split": "gpu: work-groups that share one tile's depth",
}
GATHER_KNOB = {"gather": "gpu: implicit, inside the GEMM, or explicit, into a patch matrix first"}
_SPLITS = (1, 2, 3, 4, 6, 8, 16, 32)


def _values(sliding: bool) -> dict[str, Sequence[int]]:
    return {
        "items_m": (8, 16, 32),
        "items_n": (2, 4, 8, 16),
        "item_m": (1, 2, 4, 7, 8) if sliding else (4, 8),
        "item_n": (4, 8),
        "tile_k": (4, 8) if sliding else (8, 16),
    }


def _cycles(product: Product, s: Shape, split: int) -> float:
    """The busiest compute unit's time, if it has 128 lanes and 64K registers.

    The constants are fitted to timings on an H200.
    """
    p, threads = s.problem, s.items_m * s.items_n
    groups = product.slices * s.row_tiles * product.panels(s.tile_n) * split
    groups = ceil_div(groups, device_of(product.case).compute_units)
    fetches = (s.tile_m * s.span + s.step_taps * s.tile_n) * s.tile_k / threads
    registers = 40 + 1.25 * s.item_m * s.item_n + 1.5 * fetches
    together = max(1, min(groups, 32, 2**16 // (registers * threads), 220_000 // s.local_bytes))

    reads = ceil_div(max(s.span, s.item_m), 4) + s.step_taps * s.item_n / 4
    channels = min(s.tile_k, p.group_in) if s.slides else s.tile_k
    work = channels * (s.item_m * s.item_n * s.step_taps + reads) + 12 * fetches + 15
    lanes = together * max(threads, 32) / 128
    step = hypot(work * lanes, 0.45 * work + 370) * (1 + 0.13 / together)

    outputs = groups * s.items_m * s.item_m * s.tile_n
    scattered = s.slides and product.case.layout == "nchw"
    stores = outputs * (0.016 + 0.17 * s.item_m * scattered)
    memory = 4 * product.slices * p.elements / 2450
    busy = soft_max(groups / together * ceil_div(s.steps, split) * step + stores, memory)
    return busy + (split > 1) * (8450 + 0.22 * outputs)


def _tiled(algorithm: str, product: Product, pinned: Params) -> Params:
    device, p = device_of(product.case), product.case.problem
    sliding = slides(algorithm, p)
    one_of(pinned, "items_m", range(1, 257))
    one_of(pinned, "items_n", range(1, 257))
    one_of(pinned, "item_m", range(1, 17) if sliding else (4, 8, 12, 16))
    one_of(pinned, "item_n", (4, 8, 12, 16))
    one_of(pinned, "tile_k", (4, 8, 16, 32))
    one_of(pinned, "split", range(1, 65))
    values = {knob: choices(pinned, knob, free) for knob, free in _values(sliding).items()}
    if device.max_work_group < 16 and "items_m" not in pinned:
        values["items_m"] = [1, 2, 4]
    most_items = min(device.max_work_group, 1024 if {"items_m", "items_n"} <= set(pinned) else 256)
    shapes = [
        shape
        for shape in (Shape(p, sliding, *sizes) for sizes in combinations(*values.values()))
        if shape.items_m * shape.items_n <= most_items
        and shape.span <= 48
        and shape.local_bytes <= device.local_bytes
    ]
    if not shapes:
        raise Unsupported(
            f"the tile does not fit the device's work-groups of {device.max_work_group} "
            f"and {device.local_bytes} bytes of local memory"
        )
    fills_device = p.out_pixels * p.out_channels * product.slices > 2**16 * device.compute_units
    splits = choices(pinned, "split", (1,) if fills_device else _SPLITS)
    shape, split = min(combinations(shapes, splits), key=lambda pair: _cycles(product, *pair))
    return {knob: getattr(shape, knob) for knob in SHAPE_KNOBS} | {"split": split}


def winograd_cost(case: Case, tiles: Tiles, flops_per_byte: float) -> float:
    """In bytes moved. The products pass through memory twice on each side of the GEMM."""
    p = case.problem
    count = p.batch * tiles.per_image
    weights = p.group_in * p.out_channels
    moved = 8 * count * (p.in_channels + p.out_channels) + 4 * weights
    registers = 1 + max(0, tiles.products - 64) / 64
    return tiles.products * (moved * registers + 2 * max(count, 32) * weights / flops_per_byte)


def choose(algorithm: str, case: Case, pinned: Params) -> Params:
    p = case.problem
    one_of(pinned, "mapping", ("tiled", "narrow"))
    one_of(pinned, "gather", ("implicit", "explicit"))
    narrow = gpu_narrow.suits(algorithm, case, pinned) and pinned.get("gather") != "implicit"
    params: dict[str, KnobValue] = {
        "mapping": pinned.get("mapping", "narrow" if narrow else "tiled")
    }
    narrow = params["mapping"] == "narrow"
    if algorithm == "winograd":
        error = choice.float32_error(p.group_in)
        params |= choice.choose(case, pinned, lambda tiles: winograd_cost(case, tiles, 14), error)
    elif algorithm == "im2col":
        params["gather"] = pinned.get("gather", "explicit" if narrow and p.taps > 1 else "implicit")
        if narrow and p.taps > 1 and params["gather"] == "implicit":
            raise Unsupported("the narrow mapping needs gather=explicit")
    product = product_of(case, params)
    if narrow:
        return {**params, **gpu_narrow.choose(product.case, pinned)}
    return {**params, **_tiled(algorithm, product, pinned)}


def estimate(algorithm: str, case: Case, params: Params) -> float | None:
    if params["mapping"] == "narrow":
        return None
    product = product_of(case, params)
    shape = Shape.of(algorithm, product.case.problem, params)
    return product.cycles_around + _cycles(product, shape, int(params["split"]))


def candidates(algorithm: str, case: Case) -> Mapping[str, Sequence[KnobValue]]:
    p = case.problem
    if gpu_narrow.suits(algorithm, case, {}):
        return gpu_narrow.candidates(case)
    gather = {"gather": ("implicit", "explicit")} if algorithm == "im2col" and p.taps > 1 else {}
    mapping = {"mapping": ("tiled", "narrow")} if p.group_out < gpu_narrow.WIDE else {}
    return {**mapping, **gather, **_values(slides(algorithm, p)), "split": _SPLITS}
