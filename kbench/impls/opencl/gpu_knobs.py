"""The portable GPU kernels' knobs: their defaults, by a small model, and their candidates."""

from collections.abc import Mapping, Sequence
from itertools import product as combinations

from kbench.arithmetic import ceil_div
from kbench.errors import Unsupported
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import one_of
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.gpu_pipeline import Product, product_of
from kbench.impls.opencl.gpu_plan import Shape, slides
from kbench.winograd import choice
from kbench.winograd.choice import Tiles

KNOBS = {
    "mapping": "gpu: tiled, through local memory, or narrow, for few output channels in a group",
    "items_m": "gpu: work-items of a work-group along the pixels",
    "items_n": "gpu: work-items of a work-group along the output channels",
    "item_m": "gpu: pixels that a work-item sums",
    "item_n": "gpu: output channels that a work-item sums",
    "tile_k": "gpu: depth of one step through local memory",
    "split": "gpu: work-groups that share one tile's depth",
}
GATHER_KNOB = {"gather": "gpu: implicit, inside the GEMM, or explicit, into a patch matrix first"}
_SHAPE_KNOBS = ("items_m", "items_n", "item_m", "item_n", "tile_k")
_SPLITS = (1, 2, 3, 4, 6, 8, 16, 32)


def _values(sliding: bool) -> dict[str, Sequence[int]]:
    return {
        "items_m": (8, 16, 32),
        "items_n": (2, 4, 8, 16),
        "item_m": (1, 2, 4, 7, 8) if sliding else (4, 8),
        "item_n": (4, 8),
        "tile_k": (4, 8) if sliding else (8, 16),
    }


def _cycles(product: Product, shape: Shape, split: int) -> float:
    """A rough time, on compute units of 128 lanes that need several hundred work-items each."""
    units, threads = device_of(product.case).compute_units, shape.items_m * shape.items_n
    groups = product.slices * shape.row_tiles * product.panels(shape.tile_n) * split
    multiplies = shape.item_m * shape.item_n * shape.step_taps
    reads = ceil_div(max(shape.span, shape.item_m), 4) + shape.step_taps * shape.item_n / 4
    fetches = (shape.tile_m * shape.span * 3 + shape.step_taps * shape.tile_n) / threads
    work = shape.tile_k * (multiplies + 4 * reads + 1.5 * fetches) + 40
    lanes = ceil_div(groups, units) * max(threads, 32) / 128
    step = max(work * lanes, work + 400) + 0.4 * work
    outputs = groups / units * shape.items_m * shape.item_m * shape.tile_n
    return ceil_div(shape.steps, split) * step + outputs / 8 + (split > 1) * (6000 + outputs / 4)


def _tiled(algorithm: str, product: Product, pinned: Params) -> Params:
    device, p = device_of(product.case), product.case.problem
    sliding = slides(algorithm, p)
    one_of(pinned, "items_m", range(1, 257))
    one_of(pinned, "items_n", range(1, 257))
    one_of(pinned, "item_m", range(1, 17) if sliding else (4, 8, 12, 16))
    one_of(pinned, "item_n", (4, 8, 12, 16))
    one_of(pinned, "tile_k", (4, 8, 16, 32))
    one_of(pinned, "split", range(1, 65))
    values = _values(sliding) | {"items_m": (*_values(sliding)["items_m"], 1)}
    values |= {knob: [int(pinned[knob])] for knob in _SHAPE_KNOBS if knob in pinned}
    shapes = [
        shape
        for sizes in combinations(*values.values())
        if (shape := Shape(p, sliding, *sizes)).items_m * shape.items_n <= min(device.max_work_group, 1024 if pinned else 256)
        and shape.span <= 48
        and shape.local_bytes <= device.local_bytes
    ]
    if not shapes:
        raise Unsupported(
            f"the tile does not fit the device's work-groups of {device.max_work_group} "
            f"and {device.local_bytes} bytes of local memory"
        )
    splits = [int(pinned["split"])] if "split" in pinned else _SPLITS
    shape, split = min(combinations(shapes, splits), key=lambda pair: _cycles(product, *pair))
    return {knob: getattr(shape, knob) for knob in _SHAPE_KNOBS} | {"split": split}


def _suits_narrow(algorithm: str, case: Case) -> bool:
    return case.problem.group_out < 8 and (algorithm != "im2col" or case.problem.groups > 1)


def _narrow(product: Product, pinned: Params) -> Params:
    p = product.case.problem
    one_of(pinned, "item_m", range(1, 17))
    busy = p.out_pixels * p.out_channels // (2048 * device_of(product.case).compute_units)
    most = max(1, min(8, busy, p.out_height, 16 // p.stride_h))
    return {"item_m": pinned.get("item_m", ceil_div(p.out_height, ceil_div(p.out_height, most)))}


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
    narrow = _suits_narrow(algorithm, case) and pinned.get("gather") != "implicit"
    params: dict[str, KnobValue] = {"mapping": pinned.get("mapping", "narrow" if narrow else "tiled")}
    narrow = params["mapping"] == "narrow"
    if algorithm == "winograd":
        error = choice.float32_error(p.group_in)
        params |= choice.choose(case, pinned, lambda tiles: winograd_cost(case, tiles, 14), error)
    elif algorithm == "im2col":
        params["gather"] = pinned.get("gather", "explicit" if narrow and p.taps > 1 else "implicit")
        if narrow and p.taps > 1 and params["gather"] == "implicit":
            raise Unsupported("the narrow mapping needs gather=explicit")
    product = product_of(case, params)
    return {**params, **(_narrow(product, pinned) if narrow else _tiled(algorithm, product, pinned))}


def candidates(algorithm: str, case: Case) -> Mapping[str, Sequence[KnobValue]]:
    p = case.problem
    if _suits_narrow(algorithm, case):
        return {"item_m": (1, 2, 4, 7, 8)}
    gather = {"gather": ("implicit", "explicit")} if algorithm == "im2col" and p.taps > 1 else {}
    return {**gather, **_values(slides(algorithm, p)), "split": _SPLITS}
