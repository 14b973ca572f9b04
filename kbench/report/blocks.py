"""A report's parts, and how they are set for a terminal or as Markdown."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kbench.report import text

WIDTH = 100


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: Lines that go above a row, by the row's index.
    captions: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Notes:
    lines: Sequence[str]


Block = Heading | Table | Notes


class Footnotes:
    """Numbers each distinct remark once."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def mark(self, remark: str) -> str:
        return f"[{self._numbers.setdefault(remark, len(self._numbers) + 1)}]"

    @property
    def lines(self) -> list[str]:
        return [f"[{number}] {remark}" for remark, number in self._numbers.items()]


def terminal(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            title = _wrap(block.text)
            rule = "=" * min(WIDTH, len(title))
            parts.append(f"{title}\n{rule}" if block.level == 1 else title)
        elif isinstance(block, Table):
            parts += _fit(block, list(range(1, len(block.headers))))
        else:
            parts.append("\n".join(map(_wrap, block.lines)))
    return "\n\n".join(filter(None, parts))


def _wrap(line: str) -> str:
    return textwrap.fill(
        text.literal(line), WIDTH, subsequent_indent="    ", break_on_hyphens=False
    )


def _fit(table: Table, columns: list[int]) -> list[str]:
    """A table that is too wide becomes several, each with the first column."""
    shown = [0, *columns]
    headers, *rows = ([row[at] for at in shown] for row in (table.headers, *table.rows))
    lines = text.table(headers, rows).split("\n")
    indent = "  " if table.captions else ""
    if len(indent + lines[1]) > WIDTH and len(columns) > 1:
        half = len(columns) // 2
        return _fit(table, columns[:half]) + _fit(table, columns[half:])
    result = []
    for index, line in enumerate(lines, -2):
        if index in table.captions:
            result.append(_wrap(table.captions[index]))
        result.append(indent + line)
    return ["\n".join(result)]


def markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"#{'#' * block.level} {text.literal(block.text, markdown=True)}")
        elif isinstance(block, Table):
            headers, rows = block.headers, block.rows
            if block.captions:
                headers = ["", *headers]
                rows = [[block.captions.get(index, ""), *row] for index, row in enumerate(rows)]
            parts.append(text.table(headers, rows, markdown=True))
        else:
            parts.append("\n".join(f"- {text.literal(n, markdown=True)}" for n in block.lines))
    return "\n\n".join(filter(None, parts))
