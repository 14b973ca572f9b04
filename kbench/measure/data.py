"""Seeded normal data, the same in every layout and on any number of cores."""

import math
from typing import NamedTuple

import numpy as np

from kbench.impls.base import Case
from kbench.layouts import Array, from_nchw, shape_in, weights_from_oihw
from kbench.measure.blocks import Block, block_elements, cut, spread
from kbench.problem import Problem

#: Each block has its own seed, so its size is fixed.
_DRAWN_TOGETHER = 1 << 18


class Tensors(NamedTuple):
    x: Array
    w: Array
    bias: Array | None


def draw(case: Case, seed: int = 0, scale: float = 1.0) -> Tensors:
    """Data in the case's layout and type, whose outputs are of the order of `scale`."""
    return arrange(draw_nchw(case.problem, case.dtype, seed, scale), case.layout)


def draw_nchw(problem: Problem, dtype: str, seed: int = 0, scale: float = 1.0) -> Tensors:
    return Tensors(
        _normal(problem.input_shape, scale, dtype, (seed, 0)),
        _normal(problem.weights_shape, problem.depth**-0.5, dtype, (seed, 1)),
        _normal((problem.out_channels,), scale / 2, dtype, (seed, 2)) if problem.bias else None,
    )


def arrange(nchw: Tensors, layout: str) -> Tensors:
    """Copies in `layout`, so that what one implementation does to them cannot reach another."""
    x, w, bias = nchw
    arranged = np.empty(shape_in(layout, x.shape), x.dtype)

    def convert(block: Block) -> None:
        index = (block[0], slice(None), *block[1:])
        part = np.ascontiguousarray(x[index])  # whole planes often share their cache sets
        arranged[block if layout == "nhwc" else index] = from_nchw(part, layout)

    batch, channels, *image = x.shape
    spread(convert, cut((batch, *image), block_elements() // channels))
    return Tensors(
        arranged, weights_from_oihw(w, layout).copy(), None if bias is None else bias.copy()
    )


def _normal(shape: tuple[int, ...], deviation: float, dtype: str, seed: tuple[int, int]) -> Array:
    flat = np.empty(math.prod(shape), dtype)

    def fill(block: Block) -> None:
        generator = np.random.default_rng((*seed, block[0].start))
        flat[block] = deviation * generator.standard_normal(flat[block].size, np.float32)

    spread(fill, cut(flat.shape, _DRAWN_TOGETHER))
    return flat.reshape(shape)
