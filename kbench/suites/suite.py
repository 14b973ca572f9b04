"""What every reader is given and what it returns."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from kbench.errors import InputError
from kbench.problem import Layer, Problem

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


@dataclass(frozen=True)
class Source:
    """A file's content, with the options that bear on reading it."""

    path: Path
    data: bytes
    batch: int | None = None
    input_size: tuple[int, int] | None = None

    @property
    def name(self) -> str:
        return self.path.stem

    def needs_input_size(self, input_name: str) -> InputError:
        return InputError(
            f"{self.path}: the input {input_name!r} has a symbolic size; "
            "give one with --input-size, such as 224 or 480x640"
        )

    def lines(self) -> Iterator[tuple[int, str]]:
        """The numbered lines of a log, without colours, empty lines and comments."""
        text = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8-sig", errors="replace")
        for number, line in enumerate(text, start=1):
            line = (_COLOUR.sub("", line) if "\x1b" in line else line).strip()
            if line and not line.startswith("#"):
                yield number, line


@dataclass
class Reading:
    """The layers of one source, and what its user should know about the rest of it."""

    layers: list[Layer]
    #: How many records were left out, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    #: The source's element types, such as `int8`, other than float32.
    dtypes: set[str] = field(default_factory=set)

    def messages(self, precision: str = "fp32") -> list[str]:
        """The skip counts and notes, given the precision that the layers will be timed in."""
        messages = [f"skipped {count}: {reason}" for reason, count in self.skipped.most_common()]
        if self.dtypes and (self.dtypes, precision) != ({"float16"}, "fp16"):
            messages.append(
                f"has {' and '.join(sorted(self.dtypes))} layers; they will be timed in "
                f"{precision} (see --precision)"
            )
        return messages + self.notes


def distinct_name(name: str, taken: Counter[str]) -> str:
    """`name`, or `name#2` and so on if it was given out before. Updates `taken`."""
    candidate = name
    while candidate in taken:
        taken[name] += 1
        candidate = f"{name}#{taken[name]}"
    taken[candidate] = 1
    return candidate


def with_distinct_names(layers: Iterable[Layer]) -> list[Layer]:
    taken: dict[str, Counter[str]] = {}
    result = []
    for layer in layers:
        name = distinct_name(layer.name, taken.setdefault(layer.suite, Counter()))
        result.append(layer if name == layer.name else replace(layer, name=name))
    return result


def pair_text(height: int, width: int) -> str:
    return str(height) if height == width else f"{height}x{width}"


def shape_name(p: Problem) -> str:
    """A name for a layer that has none, such as `64to128_56_k3s2`."""
    extras = {
        "s": pair_text(p.stride_h, p.stride_w),
        "d": pair_text(p.dilation_h, p.dilation_w),
        "g": str(p.groups),
    }
    return (
        f"{p.in_channels}to{p.out_channels}_{pair_text(p.height, p.width)}"
        f"_k{pair_text(p.kernel_h, p.kernel_w)}"
        + "".join(letter + value for letter, value in extras.items() if value != "1")
    )
