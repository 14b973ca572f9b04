"""The tensor-core kernels' knobs: their candidates, and their defaults by a model of the time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product as combinations

from kbench.arithmetic import ceil_div, soft_max
from kbench.errors import Unsupported
from kbench.impls.base import Params
from kbench.impls.knobs import choices, one_of
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.defines import is_pointwise
from kbench.impls.opencl.gpu_pipeline import Product
from kbench.impls.opencl.mma_plan import Shape, register_limit

KNOBS = {
    "instruction": "mma, from Ampere on, or wgmma, on Hopper",
    "warps": "warps in a work-group",
    "bands": "bands of 16 pixels that a warp sums",
    "tile_n": "output channels that a work-group sums",
    "lookahead": "steps by which the loads of the input run ahead",
    "copies": "1 to load the input by way of local memory, which takes fewer registers",
    "overlap": "1 to prepare a step while the one before is multiplied, at a cost in registers",
    "resident": "work-groups on each compute unit",
    "split": "work-groups that share one tile's depth",
}
VALUES: Mapping[str, Sequence[int]] = {
    "warps": (4, 8, 12, 16),
    "bands": (1, 2),
    "tile_n": (32, 64, 128, 256),
    "lookahead": (1, 2, 3, 4),
    "overlap": (0, 1),
    "resident": (1, 2, 3, 4),
    "copies": (0, 1),
    "split": (1, 2, 3, 4, 6, 8, 12, 16),
}


def _registers(s: Shape) -> int:
    """About how many a work-item needs, without the float32 totals, which may spill."""
    loading = 16 * (1 if s.copies else s.lookahead)
    return s.bands * (s.tile_n // 2 + 4 * s.terms.pieces * (1 + s.overlap) + loading) + 28


def _narrow_loads(product: Product) -> float:
    """0 if the input comes in 16-byte loads, and 1 if in single floats: see inputs.cl."""
    p, halves = product.case.problem, 1 + (product.case.precision == "fp16")
    if product.load_words:
        return (4 / product.load_words - 1) / 3
    planar = product.case.layout == "nchw"
    return halves / 2 if planar and is_pointwise(p) and p.width % 2 == 0 else halves


def cycles(s: Shape) -> float:
    """The busiest compute unit's time. The constants are fitted to timings on an H100 and H200."""
    p, pieces, item_bytes = s.product.case.problem, s.terms.pieces, 128 / s.terms.tile_k
    narrow = _narrow_loads(s.product)
    shares = ceil_div(s.shares, device_of(s.product.case).compute_units)
    rounds = ceil_div(shares, s.resident)
    together = shares / rounds
    sets, sums = together * s.warps / 4, s.bands * s.tile_n

    multiply = 0.47 * pieces * s.bands * (s.tile_n + 11)
    if s.instruction == "mma":  # each warp reads all the weights for itself
        multiply *= 1.2 + 1.2 / s.bands
    prepare = s.bands * (140 + 18 * pieces + 174 * narrow)
    alone = 250 + prepare / 2 + multiply * (1 - 0.4 * s.overlap * (1 - 1 / s.lookahead))
    # Copies suffer more than plain loads do when several panels read the same rows.
    again = 0.9 + 0.08 * s.product.panels(s.tile_n) if s.copies else 1
    traffic = together * (s.step_bytes + again * s.tile_m * (68 if p.taps > 1 else 137)) / 72
    step = soft_max(multiply * sets, prepare * sets, alone, traffic, 635 / s.lookahead)
    if s.share_steps > s.flush_steps:
        needed = _registers(s) + 0.4 * sums
        spilled = max(0, needed - register_limit(s.warps, s.resident))
        step += spilled * sets * (1.6 + 29 / s.flush_steps)

    store = sums * (3.6 + 1.7 * sets * item_bytes) * (5 if s.scatters and not s.tray_bytes else 1)
    join = (s.split > 1) * (1000 + sums * (19 * sets + 4.3 * s.split))
    memory = item_bytes * s.product.slices * p.elements / 2750
    if s.steps > 2 and not s.copies:  # too few loads are on their way to keep the memory busy
        memory *= 1.15
    start = 75 * s.lookahead * s.bands * (1 + narrow) + 500 * s.copies
    return start + soft_max(rounds * (s.share_steps * step + store + join), memory)


def _shapes(product: Product, instruction: str, pinned: Params) -> Iterator[Shape]:
    """Those that fit, and that are worth a look or are pinned."""
    units = device_of(product.case).compute_units
    *tiles, splits = (choices(pinned, knob, free) for knob, free in VALUES.items())
    for warps, bands, tile_n, lookahead, overlap, resident, copies in combinations(*tiles):
        if overlap and (lookahead == 1 or instruction == "mma"):
            continue
        whole = Shape(
            product, instruction, warps, bands, tile_n, lookahead, overlap, resident, copies, 1
        )
        if _registers(whole) > register_limit(warps, resident):
            continue
        for split in splits:
            shape = replace(whole, split=split)
            needed = shape.shares > (resident - 1) * units or "resident" in pinned
            all_work = needed and (split - 1) * shape.share_steps < shape.steps
            if all_work and (shape.keeps_weights or shape.stages >= 2 + overlap):
                yield shape
            if shape.shares >= 3 * units:
                break


def choose(product: Product, instruction: str, pinned: Params) -> Params:
    for knob, values in VALUES.items():
        one_of(pinned, knob, range(1, 33) if knob == "split" else values)
    p, can_copy = product.case.problem, instruction == "wgmma" and product.load_words == 4
    if pinned.get("copies") and not can_copy:
        raise Unsupported("copies needs wgmma, and channels side by side in whole 16 bytes")
    # Copies take the place of the cache, from which taps without a stride read their inputs again.
    if not can_copy or (p.taps > 1 and p.stride_w == 1):
        pinned = {"copies": 0, **pinned}
    best = min(_shapes(product, instruction, pinned), key=cycles, default=None)
    if best is None:
        raise Unsupported("the tile does not fit the registers, the local memory or the depth")
    return {knob: getattr(best, knob) for knob in KNOBS}
