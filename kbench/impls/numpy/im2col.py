"""numpy.im2col: gather a block of patches, then one matrix product for each group."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kbench.impls.base import Case, Params
from kbench.impls.numpy.blocked import Blocked, Box, NumpyImplementation, Step, blocking
from kbench.layouts import Array


class Im2colConvolution(Blocked):
    def __init__(self, case: Case, params: Params, w: Array, bias: Array | None) -> None:
        super().__init__(case, params, w, bias)
        p = self.problem
        # A patch is (channel, row, column) if planar, and otherwise (row, column, channel).
        self._source = self.w if self.planar else self.w.transpose(0, 3, 4, 2, 1)
        self._packed = np.empty(self._source.shape, np.float32)
        self._matrices = (
            self._packed.reshape(p.groups, -1, p.depth).transpose(0, 2, 1)
            if self.planar
            else self._packed.reshape(p.groups, p.depth, -1)
        )

    def load_weights(self) -> None:
        np.copyto(self._packed, self._source)

    def steps(self, box: Box) -> Iterator[Step]:
        p = self.problem
        images, height, width = box.shape
        window, fill = self.window(box, p.rows.reach(height), p.columns.reach(width))
        yield from fill
        if p.taps == p.stride_h == p.stride_w == 1 and not (self.planar and images > 1):
            patches = self.by_group(window)
        else:
            taps = sliding_window_view(window, (p.rows.span, p.columns.span), axis=(1, 2))
            taps = taps[:, :: p.stride_h, :: p.stride_w, :, :: p.dilation_h, :: p.dilation_w]
            taps = taps.reshape(*box.shape, p.groups, p.group_in, p.kernel_h, p.kernel_w)
            taps = taps.transpose((3, 4, 5, 6, 0, 1, 2) if self.planar else (3, 0, 1, 2, 5, 6, 4))
            gathered = self.scratch("patches", taps.shape)
            yield "im2col", partial(np.copyto, gathered, taps)
            patches = (
                gathered.reshape(p.groups, p.depth, -1).transpose(0, 2, 1)
                if self.planar
                else gathered.reshape(p.groups, -1, p.depth)
            )
        sums = self.sums(box)
        yield self.multiply(patches, self._matrices, self.by_group(sums))
        yield from self.finish(box, sums)


class Im2col(NumpyImplementation):
    convolution = Im2colConvolution

    def defaults(self, case: Case, pinned: Params) -> Params:
        p = case.problem
        if p.taps == 1:  # there is no patch matrix to keep in cache
            return {"block_pixels": 2**13, "threading": "blas"}
        return blocking(case, p.taps * p.in_channels + p.out_channels, min(p.group_out * 2, 512))
