"""numpy.winograd: each 1-D transform of a block of tiles is one matrix product."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from kbench.arithmetic import ceil_div
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.numpy.blocked import Blocked, Box, NumpyImplementation, Step, blocking
from kbench.layouts import Array
from kbench.winograd import choice

_SMALL_PRODUCT = 10**6


class WinogradConvolution(Blocked):
    def __init__(self, case: Case, params: Params, w: Array, bias: Array | None) -> None:
        super().__init__(case, params, w, bias)
        p = self.problem
        self.planar = False  # gathering tiles is quick only with the channels together
        self.tiles = rows, columns = choice.tiles_of(p, params)
        self.granule = rows.period, columns.period
        self.executed_flops = self.tiles.flops(p)
        self._inputs, self._weights, self._outputs = (
            [matrix.astype(np.float32) for matrix in pair]
            for pair in zip(rows.matrices, columns.matrices, strict=True)
        )
        self._packed = np.empty((self.tiles.products, p.groups, p.group_in, p.group_out), "float32")

    def load_weights(self) -> None:
        taps = np.ascontiguousarray(self.w.transpose(3, 4, 0, 2, 1), np.float32)
        packed = self._packed.reshape(self.tiles.products, -1)
        np.matmul(np.kron(*self._weights), taps.reshape(self.problem.taps, -1), out=packed)

    def _transform(
        self, stage: str, matrices: Sequence[Array], source: Array, out: Array
    ) -> Iterator[Step]:
        """Apply one matrix along each of the first two axes."""
        down, across = matrices
        half = self.scratch(stage, (len(down), source.shape[1], source[0, 0].size))
        flat = source.reshape(len(source), -1)
        yield stage, partial(np.matmul, down, flat, out=half.reshape(len(down), -1))
        yield stage, partial(np.matmul, across, half, out=out.reshape(*out.shape[:2], -1))

    def steps(self, box: Box) -> Iterator[Step]:
        p, (rows, columns) = self.problem, self.tiles
        images, height, width = box.shape
        down, across = ceil_div(height, rows.period), ceil_div(width, columns.period)
        covered = down * rows.period, across * columns.period
        window, fill = self.window(box, p.rows.reach(covered[0]), p.columns.reach(covered[1]))
        yield from fill

        grid = images, down, rows.interleave, across, columns.interleave
        image, row, column, channel = window.strides
        inputs = as_strided(
            window,
            (rows.inputs, columns.inputs, *grid, p.in_channels),
            (
                *(row * p.dilation_h, column * p.dilation_w, image),
                *(row * p.stride_h * rows.period, row * p.stride_h),
                *(column * p.stride_w * columns.period, column * p.stride_w, channel),
            ),
        )
        gathered = self.scratch("inputs", inputs.shape)
        yield "input", partial(np.copyto, gathered, inputs)
        products = rows.products, columns.products
        transformed = self.scratch("transformed", (*products, *grid, p.in_channels))
        yield from self._transform("input", self._inputs, gathered, transformed)

        multiplied = self.scratch("multiplied", (*products, *grid, p.out_channels))
        a, out = (
            tensor.reshape(self.tiles.products, -1, p.groups, channels).transpose(0, 2, 1, 3)
            for tensor, channels in ((transformed, p.group_in), (multiplied, p.group_out))
        )
        yield self.multiply(a, self._packed, out)

        outputs = self.scratch("outputs", (rows.tile, columns.tile, *grid, p.out_channels))
        yield from self._transform("output", self._outputs, multiplied, outputs)
        by_pixel = outputs.transpose(2, 3, 0, 4, 5, 1, 6, 7)
        sums = (
            self.sums(box)
            if covered == (height, width)
            else self.pixel_scratch("sums", (images, *covered, p.out_channels))
        )
        yield "output", partial(np.copyto, sums.reshape(by_pixel.shape), by_pixel)
        yield from self.finish(box, sums[:, :height, :width])


class Winograd(NumpyImplementation):
    convolution = WinogradConvolution
    knobs: ClassVar[Mapping[str, str]] = {**choice.KNOBS, **NumpyImplementation.knobs}

    def defaults(self, case: Case, pinned: Params) -> Params:
        p = case.problem

        def cost(tiles: choice.Tiles) -> float:
            """In multiplications. Weights are read and packed, and tiles pass through memory."""
            count = p.batch * tiles.per_image
            weights = p.group_in * p.out_channels
            return tiles.products * (weights * (count + 24) + 64 * count * p.in_channels)

        sizes = choice.choose(case, pinned, cost, choice.float32_error(p.group_in))
        tiles = choice.tiles_of(p, sizes)
        outputs = tiles.rows.tile * tiles.columns.tile
        floats = 2 * tiles.products / outputs * (p.in_channels + p.out_channels)
        # OpenBLAS multiplies small matrices where they lie, and packs the operands of larger ones.
        unpacked = _SMALL_PRODUCT // (p.group_in * p.group_out)
        if unpacked < 14:
            return {**sizes, **blocking(case, floats, 128 * outputs)}
        return {**sizes, **blocking(case, floats, 14 * outputs, unpacked * outputs)}

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        return {**choice.candidates(case.problem), **super().candidates(case)}

    def memory_bytes(self, case: Case, params: Params) -> int:
        p = case.problem
        packed = choice.tiles_of(p, params).products * p.group_in * p.out_channels
        return super().memory_bytes(case, params) + 4 * packed
