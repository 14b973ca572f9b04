"""How Winograd tiles cover one axis of a convolution, and how much they amplify rounding."""

from dataclasses import dataclass
from functools import cached_property
from math import gcd

import numpy as np

from kbench.arithmetic import ceil_div
from kbench.layouts import Array
from kbench.problem import Axis
from kbench.winograd.cook_toom import POINTS, product_count, transforms

#: Products along one axis, over all phases. Beyond it the transforms cost more than they save.
MAX_PRODUCTS = 16


@dataclass(frozen=True)
class Tiling:
    """Tiles of `tile` outputs along an axis.

    Under dilation a tile's outputs are `interleave` apart and its inputs `axis.dilation` apart, so
    that it sees a dense kernel.
    """

    axis: Axis
    tile: int

    @property
    def interleave(self) -> int:
        return self.axis.dilation * self.stride // self.axis.stride if self.tile > 1 else 1

    @property
    def stride(self) -> int:
        """The stride that a tile sees."""
        return self.axis.stride // gcd(self.axis.stride, self.axis.dilation)

    @property
    def period(self) -> int:
        """The neighbouring outputs that one set of interleaved tiles covers."""
        return self.tile * self.interleave

    @property
    def count(self) -> int:
        whole, rest = divmod(self.axis.out, self.period)
        return whole * self.interleave + min(rest, self.interleave)

    def first_output(self, index: int) -> int:
        return index // self.interleave * self.period + index % self.interleave

    @property
    def span(self) -> int:
        """The extent of one tile's inputs."""
        return (self.inputs - 1) * self.axis.dilation + 1

    @property
    def extent(self) -> int:
        """The extent of all tiles' inputs, from the start of the padding."""
        return self.first_output(self.count - 1) * self.axis.stride + self.span

    @property
    def inputs(self) -> int:
        return (self.tile - 1) * self.stride + self.axis.kernel

    @property
    def products(self) -> int:
        return product_count(self.tile, self.axis.kernel, self.stride)

    @property
    def saves(self) -> bool:
        """Whether a tile multiplies less than the definition does."""
        return self.products < self.tile * self.axis.kernel

    @property
    def exists(self) -> bool:
        """Whether there are enough interpolation points, and few enough products."""
        longest_phase = ceil_div(self.axis.kernel, self.stride)
        has_points = self.tile == 1 or self.tile + longest_phase - 1 <= max(POINTS)
        return has_points and self.products <= MAX_PRODUCTS

    @cached_property
    def matrices(self) -> tuple[Array, Array, Array]:
        """The input, weights and output transforms, in float64."""
        exact = transforms(self.tile, self.axis.kernel, self.stride)
        to_input, to_weights, to_output = (np.array(matrix, dtype=float) for matrix in exact)
        return to_input, to_weights, to_output

    @cached_property
    def amplification(self) -> float:
        """The outputs' relative error if every product has an independent relative error of 1.

        Padding is allowed for: it shrinks the outputs and the products differently.
        """
        axis = self.axis
        to_input, to_weights, to_output = self.matrices
        first = np.array([[self.first_output(index)] for index in range(self.count)])
        inputs = first * axis.stride + np.arange(self.inputs) * axis.dilation - axis.pad_before
        is_input = (inputs >= 0) & (inputs < axis.size)
        is_output = first + np.arange(self.tile) * self.interleave < axis.out
        products = is_input @ (to_input**2).T * (to_weights**2).sum(axis=1)
        noise = (products @ (to_output**2).T)[is_output].sum()
        taps = np.arange(self.tile)[:, None] * self.stride + np.arange(axis.kernel)
        signal = is_input[:, taps].sum(axis=2)[is_output].sum()
        return float(np.sqrt(noise / max(signal, 1)))
