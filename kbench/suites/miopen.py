"""MIOpenDriver command lines, alone or inside a log."""

import re
from collections.abc import Iterator
from reprlib import repr as brief

from kbench.problem import Axis
from kbench.suites.collector import BACKWARD, OTHER_OPERATOR, THREE_D, TRANSPOSED, Collector, Skip
from kbench.suites.fields import whole
from kbench.suites.suite import Reading, Source

#: Each flag's long name, short name and default.
_FLAGS = (
    ("batchsize", "n", "100"),
    ("in_channels", "c", "3"),
    ("out_channels", "k", "32"),
    ("in_h", "H", "32"),
    ("in_w", "W", "32"),
    ("fil_h", "y", "3"),
    ("fil_w", "x", "3"),
    ("pad_h", "p", "0"),
    ("pad_w", "q", "0"),
    ("conv_stride_h", "u", "1"),
    ("conv_stride_w", "v", "1"),
    ("dilation_h", "l", "1"),
    ("dilation_w", "j", "1"),
    ("group_count", "g", "1"),
    ("mode", "m", "conv"),
    ("pad_mode", "z", "default"),
    ("forw", "F", "0"),
    ("spatial_dim", "_", "2"),
    ("bias", "b", "0"),
)
_NAMES = {flag: name for name, short, _ in _FLAGS for flag in (f"--{name}", f"-{short}")}
_DEFAULTS = {name: default for name, _, default in _FLAGS}
#: The verb, which the value of --mode must not be taken for.
_COMMAND = re.compile(
    r"(?:^|(?<!-m)(?<!-mode)[\s:\]])conv(b?fp\d+|int8|bf8|tf32)?(?=\s+--?[A-Za-z_])"
)
_SHELL = re.compile(r" 2>|[#|;&>]")
_DTYPES = {"fp16": "float16", "bfp16": "bfloat16", "fp32": "float32", "fp64": "float64"}


def read(source: Source) -> Reading:
    collector = Collector(source.name, source.batch)
    for number, line in _commands(source):
        if match := _COMMAND.search(line):
            with collector.record(f"line {number}"):
                dtype = _DTYPES.get(match[1], match[1] or "")
                _add(collector, _flags(line[match.end() :]), dtype)
        else:
            collector.skip(OTHER_OPERATOR)
    return collector.reading()


def _commands(source: Source) -> Iterator[tuple[int, str]]:
    """Lines, joined where a backslash continues one."""
    parts = []
    for number, line in source.lines():
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            yield number, " ".join(parts)
            parts = []
    if parts:
        yield number, " ".join(parts)


def _flags(text: str) -> dict[str, str]:
    """Every flag takes a value. Anything else is refused, as defaults would hide a lost flag."""
    command = _SHELL.split(text, maxsplit=1)[0].rstrip("\"', ")
    words = command.replace("=", " ").split()
    flags = dict(zip(words[::2], words[1::2], strict=False))
    for flag in flags.keys() - _NAMES.keys():
        if not flag.startswith("-"):
            raise ValueError(f"expected a flag, not {brief(flag)}")
    if len(words) % 2:
        raise ValueError(f"{brief(words[-1])} has no value")
    return _DEFAULTS | {_NAMES[flag]: value for flag, value in flags.items() if flag in _NAMES}


def _add(collector: Collector, flags: dict[str, str], dtype: str) -> None:
    def number(name: str, least: int = 1) -> int:
        try:
            return whole(flags[name], least)
        except ValueError as error:
            raise ValueError(f"--{name} {error}") from None

    if number("spatial_dim") == 3:
        raise Skip(THREE_D)
    if flags["mode"] == "trans":
        raise Skip(TRANSPOSED)
    if (directions := number("forw", 0)) and not directions & 1:
        raise Skip(BACKWARD)
    size, kernel, stride, dilation = (
        (number(f"{name}_h"), number(f"{name}_w"))
        for name in ("in", "fil", "conv_stride", "dilation")
    )
    padding: tuple[int, ...] = (number("pad_h", 0), number("pad_w", 0))
    if flags["pad_mode"] == "same":  # half the total, rounded down, on both sides
        axes = (Axis(size[i], kernel[i], stride[i], dilation[i]) for i in (0, 1))
        padding = tuple(axis.padding("SAME")[0] for axis in axes)
    elif flags["pad_mode"] == "valid":
        padding = (0, 0)
    collector.add(
        batch=number("batchsize"),
        in_channels=number("in_channels"),
        out_channels=number("out_channels"),
        groups=number("group_count"),
        size=size,
        kernel=kernel,
        stride=stride,
        dilation=dilation,
        padding=padding,
        bias=number("bias", 0) > 0,
        dtype=dtype,
    )
