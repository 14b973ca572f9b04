"""Rows sorted into sections. Only the rows of one section are ever ranked or added up."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kbench.problem import Layer, Problem
from kbench.report.text import counted, shorten
from kbench.results.row import Row, is_peer


class Conditions(NamedTuple):
    """What rows must share to be rivals."""

    suite: str
    device: str
    precision: str
    weights: str
    cache: str
    threads: int | None
    kbench_version: str
    source: str  #: the file, if there are several
    repeat: int  #: above 1 where a file holds the same measurement again


@dataclass(frozen=True, eq=False)
class Entry:
    """One layer's rows. `label` is short, and differs from that of any other layer."""

    layer: Layer
    label: str
    rows: list[Row]

    @cached_property
    def ranked(self) -> list[Row]:
        """The verified rows, fastest first."""
        return sorted((row for row in self.rows if row.status == "ok"), key=ms)

    @cached_property
    def cells(self) -> dict[tuple[str, str], Row]:
        """By variant and layout."""
        return {(variant(row), row.layout): row for row in self.rows}


@dataclass(frozen=True, eq=False)
class Section:
    conditions: Conditions
    entries: list[Entry]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for entry in self.entries for row in entry.rows]

    @cached_property
    def variants(self) -> dict[str, str]:
        """Each variant's implementation, in a fixed order with the peers last."""
        found = {variant(row): row.impl for row in self.rows}
        return dict(sorted(found.items(), key=lambda item: (is_peer(item[1]), item[0])))

    @cached_property
    def layouts(self) -> list[str]:
        return sorted({row.layout for row in self.rows}, key=lambda name: (len(name), name))

    @property
    def title(self) -> str:
        given = self.conditions
        batch, *others = {entry.layer.problem.batch for entry in self.entries}
        parts = [
            given.precision,
            f"batch {batch}" if batch > 1 and not others else "",
            f"weights {given.weights}",
            f"{given.cache} cache",
            counted(given.threads, "thread") if given.threads else "",
            f"kbench {given.kbench_version}" if given.kbench_version else "",
            given.source,
            f"repeat {given.repeat}" if given.repeat > 1 else "",
        ]
        return f"{given.suite} on {given.device} ({', '.join(filter(None, parts))})"


def split(sources: Mapping[str, Sequence[Row]]) -> list[Section]:
    """The sections of the rows of each named file."""
    found: dict[Conditions, dict[Layer, list[Row]]] = {}
    for name, rows in sources.items():
        source = name if len(sources) > 1 else ""
        seen: Counter[object] = Counter()
        for row in rows:
            modes = (row.precision, row.weights, row.cache, row.threads, row.kbench_version)
            key = (row.device, modes, row.layer, variant(row), row.layout)
            seen[key] = repeat = seen[key] + 1
            conditions = Conditions(row.layer.suite, row.device, *modes, source, repeat)
            found.setdefault(conditions, {}).setdefault(row.layer, []).append(row)
    return [Section(conditions, _entries(layers)) for conditions, layers in found.items()]


def _entries(layers: Mapping[Layer, list[Row]]) -> list[Entry]:
    entries = []
    uses: Counter[str] = Counter()
    for layer, rows in layers.items():
        label = name = shorten(layer.name, 40)
        while uses[label]:
            uses[name] += 1
            label = f"{name} #{uses[name]}"
        uses[label] += 1
        entries.append(Entry(layer, label, rows))
    return entries


def variant(row: Row) -> str:
    """The implementation with its pinned knobs, such as `opencl.winograd tile=4`."""
    if not row.pinned:
        return row.impl
    return " ".join([row.impl, *(f"{knob}={value}" for knob, value in sorted(row.pinned.items()))])


def full_variant(row: Row) -> str:
    """The variant with its layout and precision."""
    return f"{variant(row)} {row.layout} {row.precision}"


def backend(impl: str) -> str:
    return impl.partition(".")[0]


def ms(row: Row) -> float:
    """The time of a verified row."""
    assert row.ms is not None
    return row.ms


def tied(best: Row, rivals: Iterable[Row]) -> list[Row]:
    """The other rows whose 95% interval reaches that of the fastest."""
    high = best.ms_high or ms(best)
    return [row for row in rivals if row is not best and (row.ms_low or ms(row)) <= high]


def shape(problem: Problem) -> str:
    """Such as `3→64, 224×224, kernel 7×7, stride 2`."""
    p = problem
    parts = [f"{p.in_channels}→{p.out_channels}", f"{p.height}×{p.width}"]
    parts.append(f"kernel {p.kernel_h}×{p.kernel_w}")
    for name, h, w in (
        ("stride", p.stride_h, p.stride_w),
        ("dilation", p.dilation_h, p.dilation_w),
        ("groups", p.groups, p.groups),
        ("batch", p.batch, p.batch),
    ):
        if (h, w) != (1, 1):
            parts.append(f"{name} {h}" if h == w else f"{name} {h}×{w}")
    return ", ".join(parts)
