"""numpy.direct: one matrix product for each tap, over a shifted view of the input.

A stride is removed by copying each of its phases into a plane of its own. In a flattened plane a
tap is a plain offset; the price is a few outputs past the end of each row, which are dropped.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from math import prod

import numpy as np

from kbench.impls.base import Case, Params
from kbench.impls.numpy.blocked import Blocked, Box, Step, blocking
from kbench.impls.numpy.im2col import Im2col, Im2colConvolution
from kbench.layouts import Array


class DirectConvolution(Blocked):
    def __init__(self, case: Case, params: Params, w: Array, bias: Array | None) -> None:
        super().__init__(case, params, w, bias)
        self._source = self.w.transpose(3, 4, 0, 2, 1)
        self._packed = np.empty(self._source.shape, np.float32)

    def load_weights(self) -> None:
        np.copyto(self._packed, self._source)

    def steps(self, box: Box) -> Iterator[Step]:
        p = self.problem
        images, height, width = box.shape
        below, beyond = (p.rows.span - 1) // p.stride_h, (p.columns.span - 1) // p.stride_w
        shape = images, height + below, width + beyond
        window, fill = self.window(box, shape[1] * p.stride_h, shape[2] * p.stride_w)
        yield from fill

        pixels = prod(shape) - below * shape[2] - beyond
        sums = self.pixel_scratch("sums", (*shape, p.out_channels))
        total = self.by_group(sums)[:, :pixels]
        term = self.by_group(self.pixel_scratch("term", sums.shape))[:, :pixels]
        planes: dict[tuple[int, int], Array] = {}
        for row, column in product(range(p.kernel_h), range(p.kernel_w)):
            down, row_phase = divmod(row * p.dilation_h, p.stride_h)
            across, column_phase = divmod(column * p.dilation_w, p.stride_w)
            phase = row_phase, column_phase
            if phase not in planes:
                planes[phase] = window[:, row_phase :: p.stride_h, column_phase :: p.stride_w]
                if p.stride_h * p.stride_w > 1 or not fill:
                    plane = self.pixel_scratch(f"phase {phase}", planes[phase].shape)
                    yield "pad", partial(np.copyto, plane, planes[phase])
                    planes[phase] = plane
            shifted = self.by_group(planes[phase])[:, down * shape[2] + across :][:, :pixels]
            yield self.multiply(shifted, self._packed[row, column], term if row + column else total)
            if row + column:
                yield "accumulate", partial(np.add, total, term, out=total)
        yield from self.finish(box, sums[:, :height, :width])


class Direct(Im2col):
    """With a single tap, the two algorithms are the same."""

    def defaults(self, case: Case, pinned: Params) -> Params:
        p = case.problem
        if p.taps == 1:
            return super().defaults(case, pinned)
        floats = p.in_channels * p.stride_h * p.stride_w + 2 * p.out_channels
        return blocking(case, floats, min(p.group_out * 2, 512))

    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Blocked:
        convolution = Im2colConvolution if case.problem.taps == 1 else DirectConvolution
        return convolution(case, params, w, bias).plan()
