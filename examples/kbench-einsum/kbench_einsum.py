"""An example kbench plugin: convolution as one einsum over a window view of the input."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kbench import Unsupported
from kbench.impls.base import Case, Convolution, Implementation, Params
from kbench.layouts import Array

LIMITS = {"none": (-np.inf, np.inf), "relu": (0, np.inf), "relu6": (0, 6)}


class EinsumConvolution(Convolution):
    def __init__(self, case: Case, w: Array, bias: Array | None) -> None:
        self.problem, self.w, self.bias = case.problem, w, 0 if bias is None else bias

    def set_input(self, x: Array) -> None:
        self.x = x.copy()

    def run(self) -> None:
        p = self.problem
        x = np.pad(self.x, [(0, 0), (p.pad_top, p.pad_bottom), (p.pad_left, p.pad_right), (0, 0)])
        windows = sliding_window_view(x, (p.rows.span, p.columns.span), axis=(1, 2))
        taps = windows[:, :: p.stride_h, :: p.stride_w, :, :: p.dilation_h, :: p.dilation_w]
        y = np.einsum("nhwcij,oijc->nhwo", taps, self.w, optimize=True) + self.bias
        self.y = np.ascontiguousarray(y.clip(*LIMITS[p.activation]))

    def output(self) -> Array:
        return self.y.copy()


class Einsum(Implementation):
    layouts = ("nhwc",)

    def configure(self, case: Case, pinned: Params) -> Params:
        if case.problem.groups > 1:
            raise Unsupported("takes no groups")
        return pinned

    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Convolution:
        return EinsumConvolution(case, w, bias)
