"""Folding a stride into the channels, so that Winograd sees a small unstrided kernel.

Each stride_h × stride_w block of the padded input becomes one pixel, with channels
[row][column][channel], and the kernel is cut the same way, filled up with zeros. All phases then
share one output transform. That pays where channels are few, as in a network's first layer.
"""

from dataclasses import replace

from kbench.arithmetic import ceil_div
from kbench.problem import Problem


def can_fold(p: Problem) -> bool:
    strided, overlaps = (
        p.stride_h * p.stride_w > 1,
        p.kernel_h > p.stride_h or p.kernel_w > p.stride_w,
    )
    few_channels = p.in_channels * p.stride_h * p.stride_w <= 64
    return strided and overlaps and few_channels and p.groups == p.dilation_h == p.dilation_w == 1


def folded(p: Problem) -> Problem:
    kernel = ceil_div(p.kernel_h, p.stride_h), ceil_div(p.kernel_w, p.stride_w)
    plain = Problem.create(
        in_channels=p.in_channels * p.stride_h * p.stride_w,
        out_channels=p.out_channels,
        size=(p.out_height + kernel[0] - 1, p.out_width + kernel[1] - 1),
        kernel=kernel,
        padding="VALID",
    )
    return replace(plain, batch=p.batch, bias=p.bias, activation=p.activation)
