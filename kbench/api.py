"""The Python calls: one convolution on the caller's arrays, prepared as `kbench run` does it."""

import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from kbench import layouts
from kbench.errors import InputError, Unsupported, check_choice
from kbench.impls import registry
from kbench.impls.base import Case, Convolution, Params
from kbench.layouts import LAYOUTS, PACKED, Array
from kbench.opencl.discovery import choose_target, thread_count
from kbench.precision import PRECISIONS
from kbench.problem import Padding, Pair, Problem
from kbench.target import Device, Target
from kbench.tuning import database
from kbench.tuning.lookup import look_up


def implementations() -> list[str]:
    """The registered names."""
    return registry.names()


class PreparedConvolution:
    """A convolution that is ready to run. Close it, or use it in a `with` block."""

    def __init__(self, case: Case, prepared: registry.Prepared, tuning: str = "default") -> None:
        self._case = case
        self._conv: Convolution | None = prepared.conv
        self._has_run = False
        self.params = dict(prepared.params)  #: every knob's value
        self.tuning = tuning  #: where the knobs came from: `default`, `tuned` or `borrowed`
        self.prepare_ms = prepared.prepare_ms
        self.workspace_bytes = prepared.conv.workspace_bytes

    def run(self) -> None:
        """Compute the output, and return when it is finished."""
        (self._conv or self._open()).run()
        self._has_run = True

    def output(self) -> Array:
        """A copy of the last run's output, in the input's layout."""
        conv = self._open()
        if not self._has_run:
            raise ValueError("there is no output yet: call run() first")
        return conv.output()

    def set_input(self, x: ArrayLike) -> None:
        """Copy in another input of the same shape, for the next run."""
        self._open().set_input(_input(_copy("x", x, self._case.dtype), self._case))

    def close(self) -> None:
        """Release the buffers. Closing again does nothing."""
        conv, self._conv = self._conv, None
        if conv is not None:
            conv.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> Convolution:
        if self._conv is None:
            raise ValueError("the convolution is closed")
        return self._conv


def prepare(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    impl: str,
    layout: str,
    stride: Pair = 1,
    padding: Padding = "SAME",
    dilation: Pair = 1,
    groups: int = 1,
    activation: str | None = None,
    device: str | int | None = None,
    precision: str = "fp32",
    params: Params | None = None,
    tolerance: float | None = None,
    threads: int | None = None,
    tuning: str | Path | None = None,
) -> PreparedConvolution:
    """Prepare one convolution on copies of the arrays.

    `w` is OHWI for `nhwc`, and otherwise OIHW. A problem that the implementation cannot run raises
    `Unsupported`, and a malformed one `ValueError`. With no `params`, the knobs come from the
    tuning database, which is the file `tuning` or else the user's own.
    """
    check_choice("impl:", impl, implementations())
    check_choice("layout:", layout, LAYOUTS)
    check_choice("precision:", precision, PRECISIONS)
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 < tolerance < math.inf):
        raise InputError(f"tolerance: must be a positive number, not {tolerance!r}")
    dtype = PRECISIONS[precision].dtype
    x, w = _copy("x", x, dtype), _copy("w", w, dtype)
    bias = None if bias is None else _copy("bias", bias, dtype)
    _check_ranks(x, w, layout)
    batch, channels, height, width = layouts.to_nchw(x, layout, x.size).shape
    out_channels, group_in, kernel_h, kernel_w = layouts.weights_to_oihw(w, layout).shape
    problem = Problem.create(
        batch=batch,
        in_channels=group_in * groups if isinstance(groups, Integral) and groups > 0 else channels,
        out_channels=out_channels,
        size=(height, width),
        kernel=(kernel_h, kernel_w),
        stride=stride,
        dilation=dilation,
        groups=groups,
        padding=padding,
        bias=bias is not None,
        activation=activation,
    )
    if layouts.shape_in(layout, problem.input_shape) != x.shape:
        raise InputError(
            f"x has {channels} channels as {layout} {x.shape}, but w takes {problem.in_channels} "
            f"as {_weight_order(layout)} {w.shape} with groups={groups}"
        )
    if bias is not None and bias.shape != (out_channels,):
        raise InputError(f"bias: must have the shape ({out_channels},), not {bias.shape}")
    pinned = {} if params is None else params
    if not isinstance(pinned, Mapping):
        raise InputError(f"params: must map knobs to values, as {{'tile': 4}} does, not {params!r}")
    if device is None:
        target = _DefaultTarget.unprobed(threads)
    else:
        target = choose_target(str(device), threads)
    case = Case(problem, layout, precision, target, tolerance)
    x = _input(x, case)
    if not pinned:
        records = database.read_or_report(database.location(tuning), warnings.warn)
        advice = look_up(records, impl, case)
        if advice.knobs:
            with suppress(Unsupported):  # a built kernel may allow less than its device
                prepared = registry.prepare(impl, case, advice.knobs, x, w, bias)
                return PreparedConvolution(case, prepared, advice.tuning)
    return PreparedConvolution(case, registry.prepare(impl, case, pinned, x, w, bias))


class _DefaultTarget(Target):
    """The default target, which probes the drivers only if an implementation asks for a device."""

    @classmethod
    def unprobed(cls, threads: int | None) -> Target:
        # Target's own constructor is kept, because `dataclasses.replace` calls it.
        target = cls(None, thread_count(threads))
        del vars(target)["device"]
        return target

    @cached_property
    def device(self) -> Device | None:
        return choose_target(None, self.threads).device


def _copy(key: str, values: ArrayLike, dtype: str) -> Array:
    """A C-contiguous copy, which an implementation may keep or change."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise InputError(f"{key}: must hold real numbers, not {array.dtype}")
    try:
        with np.errstate(over="raise", under="ignore"):
            return np.array(array, dtype=dtype, order="C")
    except FloatingPointError:
        raise InputError(f"{key}: has values too large for {dtype}") from None


def _check_ranks(x: Array, w: Array, layout: str) -> None:
    block = PACKED.get(layout)
    if x.ndim != (5 if block else 4) or (block and x.shape[-1] != block) or not x.size:
        form = f"[N, C/{block}, H, W, {block}]" if block else f"[{', '.join(layout.upper())}]"
        raise InputError(f"x: must be {form} with no empty axis, not of shape {x.shape}")
    if w.ndim != 4 or not w.size:
        order = ", ".join(_weight_order(layout))
        raise InputError(f"w: must be [{order}] with no empty axis, not of shape {w.shape}")


def _weight_order(layout: str) -> str:
    return "OHWI" if layout == "nhwc" else "OIHW"


def _input(x: Array, case: Case) -> Array:
    """The input, once its shape and the filling of a packed layout's last block are checked."""
    if x.shape != case.input_shape:
        raise InputError(f"x: must have the shape {case.input_shape}, not {x.shape}")
    channels = case.problem.in_channels
    if not layouts.filling_is_zero(x, case.layout, channels):
        raise InputError(f"x: w takes {channels} channels, so the last block must end in zeros")
    return x
