"""The convolution in float64, from its definition. It uses no code of any implementation."""

from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from kbench.layouts import Array
from kbench.measure.blocks import Block, cut, spread
from kbench.problem import Axis, Problem

#: Each thread's scratch, in float64 elements.
SCRATCH_ELEMENTS = 1 << 21


def reference(problem: Problem, x_nchw: Array, w_oihw: Array, bias: Array | None) -> Array:
    """The float64 NCHW output, with bias and activation."""
    y = np.empty(problem.output_shape)
    weights = w_oihw.astype(np.float64).reshape(problem.groups, problem.group_out, problem.depth)

    def compute(block: Block) -> None:
        images, rows, columns = block
        pixels = [part.stop - part.start for part in block]
        seen = np.zeros((problem.in_channels, problem.kernel_h, problem.kernel_w, *pixels))
        source = x_nchw[images].swapaxes(0, 1)
        for (i, to_rows, from_rows), (j, to_columns, from_columns) in product(
            _taps(problem.rows, rows), _taps(problem.columns, columns)
        ):
            seen[:, i, j, :, to_rows, to_columns] = source[:, :, from_rows, from_columns]
        sums = (weights @ seen.reshape(problem.groups, problem.depth, -1)).reshape(-1, *pixels)
        if bias is not None:
            sums += bias[:, None, None, None]
        if problem.activation != "none":
            np.clip(sums, 0, 6 if problem.activation == "relu6" else None, out=sums)
        y[images, :, rows, columns] = sums.swapaxes(0, 1)

    per_pixel = problem.in_channels * problem.taps + problem.out_channels
    grid = (problem.batch, problem.out_height, problem.out_width)
    with threadpool_limits(1, user_api="blas"):  # the blocks are what runs in parallel
        spread(compute, cut(grid, SCRATCH_ELEMENTS // per_pixel))
    return y


def _taps(axis: Axis, outputs: slice) -> list[tuple[int, slice, slice]]:
    """Each tap that meets the image, with those of `outputs` for which it does and their inputs."""
    found = []
    for tap in range(axis.kernel):
        origin = outputs.start * axis.stride + tap * axis.dilation - axis.pad_before
        first = max(0, -(origin // axis.stride))
        last = min(outputs.stop - outputs.start - 1, (axis.size - 1 - origin) // axis.stride)
        if first <= last:
            start, end = origin + first * axis.stride, origin + last * axis.stride
            found.append((tap, slice(first, last + 1), slice(start, end + 1, axis.stride)))
    return found
