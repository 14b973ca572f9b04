"""The tensor-core kernels' knobs: their defaults, by a small model, and their candidates."""

from collections.abc import Mapping, Sequence
from itertools import product as combinations

from kbench.arithmetic import ceil_div
from kbench.errors import Unsupported
from kbench.impls.base import KnobValue, Params
from kbench.impls.knobs import one_of
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.gpu_pipeline import Product
from kbench.impls.opencl.mma_plan import TERMS, Shape

KNOBS = {
    "instruction": "mma, from Ampere on, or wgmma, on Hopper",
    "terms": "how numbers are multiplied; for fp32, tf32+bf16 or the quicker and coarser bf16x3",
    "warps": "warps in a work-group",
    "bands": "bands of 16 pixels that a warp sums",
    "tile_n": "output channels that a work-group sums",
    "lookahead": "steps by which the loads of the input run ahead",
    "split": "work-groups that share one tile's depth",
    "resident": "work-groups on each compute unit",
}
VALUES: Mapping[str, Sequence[int]] = {
    "warps": (4, 8, 12, 16),
    "bands": (1, 2),
    "tile_n": (32, 64, 128, 256),
    "lookahead": (1, 2, 3, 4),
    "split": (1, 2, 3, 4, 6, 8, 12, 16),
    "resident": (1, 2, 3, 4),
}


def _cycles(shape: Shape) -> float:
    units = device_of(shape.product.case).compute_units
    together = min(shape.resident, ceil_div(shape.shares, units))
    rounds = ceil_div(shape.shares, units) / together
    multiply = TERMS[shape.terms].instructions * shape.bands * shape.tile_n / 2
    sets = together * shape.warps / 4
    traffic = together * (shape.step_bytes + 128 * shape.tile_m) / 40
    step = max(multiply * sets, multiply + 250 * shape.bands, traffic, 900 / shape.lookahead)
    stores = together * shape.tile_m * shape.tile_n / 8
    join = (shape.split > 1) * (2500 + stores + shape.split * shape.bands * shape.tile_n * 3)
    return rounds * (shape.share_steps * step + stores + join) + shape.registers


def _fits(shape: Shape) -> bool:
    useful_split = (shape.split - 1) * shape.share_steps < shape.steps
    return shape.registers <= shape.register_limit and shape.stages >= 2 and useful_split


def choose(product: Product, instruction: str, terms: str, pinned: Params) -> dict[str, KnobValue]:
    for knob, values in VALUES.items():
        one_of(pinned, knob, range(1, 33) if knob == "split" else values)
    values = [[int(pinned[knob])] if knob in pinned else VALUES[knob] for knob in VALUES]
    shapes = (Shape(product, instruction, terms, *sizes) for sizes in combinations(*values))
    best = min(filter(_fits, shapes), key=_cycles, default=None)
    if best is None:
        raise Unsupported("the tile does not fit the registers and local memory, or the depth")
    return {knob: getattr(best, knob) for knob in KNOBS}
