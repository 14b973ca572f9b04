"""Judging an output against the reference."""

import math
import zlib

import numpy as np

from kbench.impls.base import Case
from kbench.layouts import Array, filling_is_zero, to_nchw
from kbench.measure.blocks import Block, block_elements, cut, spread
from kbench.precision import PRECISIONS


class Wrong(Exception):
    """An output that is not the convolution's. The message says how."""

    def __init__(self, reason: str, rel_error: float | None = None) -> None:
        super().__init__(reason)
        self.rel_error = rel_error


def verify(case: Case, y: Array, expected: Array) -> float:
    """The `rel_error` of an output in the case's layout, or Wrong."""
    if y.shape != case.output_shape or y.dtype != case.dtype:
        raise Wrong(f"the output is {y.dtype} {y.shape}, not {case.dtype} {case.output_shape}")
    channels = case.problem.out_channels
    rel_error, max_error = errors(to_nchw(y, case.layout, channels), expected)
    if not math.isfinite(rel_error):
        raise Wrong("the output has NaN or infinity: part is unwritten, or scratch is read unset")
    if rel_error > case.error_limit:
        raise Wrong(f"rel_error {rel_error:.2e} is over the limit {case.error_limit:g}", rel_error)
    precision = PRECISIONS[case.precision]
    max_limit = case.error_limit * precision.max_error / precision.rel_error
    if max_error > max_limit:
        raise Wrong(f"the largest error {max_error:.2e} is over the limit {max_limit:g}", rel_error)
    if not filling_is_zero(y, case.layout, channels):
        raise Wrong("the filling of the last channel block is not zero", rel_error)
    return rel_error


def digest(y: Array) -> list[int]:
    """Checksums, far quicker than `verify`, that show whether an output is one already judged."""
    flat = y.reshape(-1)
    return spread(lambda block: zlib.crc32(flat[block].data), cut(flat.shape, block_elements()))


def errors(y_nchw: Array, expected: Array) -> tuple[float, float]:
    """The relative errors in the 2-norm and the max-norm; absolute if `expected` is all zero."""

    def norms(block: Block) -> tuple[float, float, float, float]:
        index = (block[0], slice(None), *block[1:])
        # Transposing float32 is quicker than transposing while widening it.
        difference = np.subtract(np.ascontiguousarray(y_nchw[index]), expected[index], order="C")
        return *_norms(difference), *_norms(expected[index])

    batch, channels, *image = expected.shape
    parts = np.array(spread(norms, cut((batch, *image), block_elements() // channels)))
    (error_squares, squares), (worst, largest) = parts[:, ::2].sum(0), parts[:, 1::2].max(0)
    return math.sqrt(error_squares / (squares or expected.size)), float(worst / (largest or 1))


def _norms(block: Array) -> tuple[float, float]:
    """The sum of squares and the largest magnitude, without waking BLAS's threads."""
    return np.einsum("nchw,nchw->", block, block), max(block.max(), -block.min())
