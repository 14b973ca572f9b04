"""The convolution itself: validation, padding, output size and FLOPs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import NamedTuple

from kbench.arithmetic import ceil_div
from kbench.errors import InputError

ACTIVATIONS = ("none", "relu", "relu6")
PADDING_MODES = ("SAME", "SAME_LOWER", "VALID")
PADDING_FORMS = f"{', '.join(PADDING_MODES)}, one number, [h, w] or [top, left, bottom, right]"

Pair = int | Sequence[int]
Padding = str | int | Sequence[int]
#: A time that another tool's log holds, with what was timed.
Record = Mapping[str, str | int | float]


class ProblemError(InputError):
    """A malformed convolution. `key` is the argument of `Problem.create` that is at fault."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(key, cause)
        self.key, self.cause = key, cause

    def __str__(self) -> str:
        return f"{self.key}: {self.cause}"


class Axis(NamedTuple):
    """The geometry of one spatial axis."""

    size: int
    kernel: int
    stride: int
    dilation: int
    pad_before: int = 0
    pad_after: int = 0

    @property
    def span(self) -> int:
        """The extent of the dilated kernel."""
        return (self.kernel - 1) * self.dilation + 1

    @property
    def padded(self) -> int:
        return self.pad_before + self.size + self.pad_after

    @property
    def out(self) -> int:
        return (self.padded - self.span) // self.stride + 1

    @property
    def pads_alike(self) -> bool:
        """Whether `pad_before` on both sides gives the same output."""
        return self._replace(pad_after=self.pad_before).out == self.out

    def reach(self, outputs: int) -> int:
        """The extent of the padded input that so many neighbouring outputs read."""
        return (outputs - 1) * self.stride + self.span

    def padding(self, mode: str) -> tuple[int, int]:
        """The padding before and after, for one of PADDING_MODES."""
        outputs = ceil_div(self.size, self.stride)
        total = 0 if mode == "VALID" else max(0, self.reach(outputs) - self.size)
        before = total - total // 2 if mode == "SAME_LOWER" else total // 2
        return before, total - before


@dataclass(frozen=True)
class Problem:
    """A 2-D forward convolution with its padding resolved. An instance is always valid."""

    batch: int
    in_channels: int
    height: int
    width: int
    out_channels: int
    kernel_h: int
    kernel_w: int
    stride_h: int
    stride_w: int
    dilation_h: int
    dilation_w: int
    groups: int
    pad_top: int
    pad_left: int
    pad_bottom: int
    pad_right: int
    bias: bool
    activation: str

    @classmethod
    def create(
        cls,
        *,
        in_channels: int,
        out_channels: int,
        size: Pair,
        kernel: Pair,
        batch: int = 1,
        stride: Pair = 1,
        dilation: Pair = 1,
        groups: int = 1,
        padding: Padding = "SAME",
        bias: bool = True,
        activation: str | None = None,
    ) -> Problem:
        """Build a problem from the keys of a suite, or raise ProblemError."""
        sizes, kernels = _pair("size", size), _pair("kernel", kernel)
        strides, dilations = _pair("stride", stride), _pair("dilation", dilation)
        rows, columns = (Axis(sizes[i], kernels[i], strides[i], dilations[i]) for i in (0, 1))
        return cls(
            _whole("batch", batch),
            _whole("in_channels", in_channels),
            *sizes,
            _whole("out_channels", out_channels),
            *kernels,
            *strides,
            *dilations,
            _whole("groups", groups),
            *_resolve_padding(padding, rows, columns),
            bias,
            "none" if activation is None else str(activation).lower(),
        )

    def __post_init__(self) -> None:
        for key in ("batch", "in_channels", "out_channels", "groups"):
            _whole(key, getattr(self, key))
        for name, axis in (("height", self.rows), ("width", self.columns)):
            for key in ("size", "kernel", "stride", "dilation"):
                _whole(key, getattr(axis, key))
            _whole("padding", axis.pad_before, least=0)
            _whole("padding", axis.pad_after, least=0)
            if axis.out < 1:
                raise ProblemError(
                    "kernel",
                    f"the output is empty: the kernel spans {axis.span}, "
                    f"but the padded {name} is {axis.padded}",
                )
        for key in ("in_channels", "out_channels"):
            if getattr(self, key) % self.groups:
                raise ProblemError(
                    "groups", f"{self.groups} does not divide {key}, {getattr(self, key)}"
                )
        if not isinstance(self.bias, bool):
            raise ProblemError("bias", f"must be true or false, not {self.bias!r}")
        if self.activation not in ACTIVATIONS:
            raise ProblemError(
                "activation", f"must be one of {', '.join(ACTIVATIONS)}, not {self.activation!r}"
            )

    @property
    def rows(self) -> Axis:
        geometry = (self.height, self.kernel_h, self.stride_h, self.dilation_h)
        return Axis(*geometry, self.pad_top, self.pad_bottom)

    @property
    def columns(self) -> Axis:
        geometry = (self.width, self.kernel_w, self.stride_w, self.dilation_w)
        return Axis(*geometry, self.pad_left, self.pad_right)

    @property
    def padding(self) -> tuple[int, int, int, int]:
        return self.pad_top, self.pad_left, self.pad_bottom, self.pad_right

    @property
    def out_height(self) -> int:
        return self.rows.out

    @property
    def out_width(self) -> int:
        return self.columns.out

    @property
    def out_pixels(self) -> int:
        """Output pixels over the whole batch."""
        return self.batch * self.out_height * self.out_width

    @property
    def group_in(self) -> int:
        """Input channels of one group."""
        return self.in_channels // self.groups

    @property
    def group_out(self) -> int:
        """Output channels of one group."""
        return self.out_channels // self.groups

    @property
    def taps(self) -> int:
        return self.kernel_h * self.kernel_w

    @property
    def depth(self) -> int:
        """Products summed into one output."""
        return self.taps * self.group_in

    @property
    def flops(self) -> int:
        """Effective FLOPs: those of the definition, whatever the algorithm."""
        return 2 * self.out_pixels * self.out_channels * self.depth

    @property
    def input_shape(self) -> tuple[int, int, int, int]:
        """As NCHW."""
        return self.batch, self.in_channels, self.height, self.width

    @property
    def output_shape(self) -> tuple[int, int, int, int]:
        """As NCHW."""
        return self.batch, self.out_channels, self.out_height, self.out_width

    @property
    def weights_shape(self) -> tuple[int, int, int, int]:
        """As OIHW."""
        return self.out_channels, self.group_in, self.kernel_h, self.kernel_w

    @property
    def elements(self) -> int:
        """Elements of the input, the weights and the output together."""
        inputs = self.batch * self.in_channels * self.height * self.width
        return inputs + self.out_channels * (self.depth + self.out_pixels)


@dataclass(frozen=True)
class Layer:
    """A problem as a suite names it. `count` is how often the network uses it."""

    suite: str
    name: str
    problem: Problem
    count: int = 1
    #: What an imported log recorded for this layer elsewhere.
    recorded: tuple[Record, ...] = field(default=(), compare=False)


def _whole(key: str, value: object, least: int = 1) -> int:
    if type(value) is int and value >= least:  # a log can bring millions of these
        return value
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ProblemError(key, f"must be a whole number, not {value!r}")
    if int(value) < least:
        raise ProblemError(key, f"must be at least {least}, not {value}")
    return int(value)


def _pair(key: str, value: object, least: int = 1) -> tuple[int, int]:
    items = value if isinstance(value, list | tuple) else (value, value)
    if len(items) != 2:
        raise ProblemError(key, f"takes one number or [height, width], not {len(items)} numbers")
    return _whole(key, items[0], least), _whole(key, items[1], least)


def _resolve_padding(padding: Padding, rows: Axis, columns: Axis) -> tuple[int, int, int, int]:
    if isinstance(padding, str) and padding.upper() in PADDING_MODES:
        (top, bottom), (left, right) = (axis.padding(padding.upper()) for axis in (rows, columns))
        return top, left, bottom, right
    if isinstance(padding, list | tuple) and len(padding) == 4:
        return *_pair("padding", padding[:2], least=0), *_pair("padding", padding[2:], least=0)
    if isinstance(padding, str) or (isinstance(padding, list | tuple) and len(padding) != 2):
        raise ProblemError("padding", f"must be {PADDING_FORMS}, not {padding!r}")
    return *_pair("padding", padding, least=0), *_pair("padding", padding, least=0)
