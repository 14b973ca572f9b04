"""Users' text, kept literal in a terminal and in Markdown, and the spelling of figures."""

import math
import re
from collections.abc import Iterable, Sequence

_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# An underscore between letters or digits starts no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_FIGURE = re.compile(r"([*=] )?[-+(]?\d[\d.,e+ -]*(\)|%|×|[KMG]?i?B)?( \[\d+\])?")


def literal(text: str, *, markdown: bool = False) -> str:
    """One line that shows `text`: control characters are spelled out, and markup is escaped."""
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    if markdown:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return _MARKUP.sub(r"\\\g<0>", text)
    return text


def figure_columns(rows: Sequence[Sequence[str]], width: int) -> list[bool]:
    """Which columns hold figures, and so are set to the right. The first holds names."""
    columns = ({row[at] for row in rows} for at in range(1, width))
    return [False, *(any(map(_FIGURE.fullmatch, cells)) for cells in columns)]


def table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, markdown: bool = False
) -> str:
    """Two lines of heading, then one line a row."""
    import tabulate

    body = [["" if cell is None else str(cell) for cell in row] for row in rows]
    align = ["right" if right else "left" for right in figure_columns(body, len(headers))]
    cells = {*headers}.union(*body)
    shown = {cell: literal(cell, markdown=markdown) for cell in cells}
    tabulate.WIDE_CHARS_MODE = not all(map(str.isascii, cells))  # measuring them is slow
    return tabulate.tabulate(
        [[shown[cell] for cell in row] for row in body],
        [shown[header] for header in headers],
        tablefmt="pipe" if markdown else "simple",
        disable_numparse=bool(body),
        colalign=align if body else None,
    )


def figure(value: float | None) -> str:
    """At least three significant digits, without an exponent."""
    if value is None:
        return ""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    return f"{value:.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def size(count: int) -> str:
    power = min(3, max(0, count.bit_length() - 1) // 10)
    return f"{count / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """The first few names, and how many more there are."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def shorten(text: str, most: int) -> str:
    """Drop the middle, as the names of a model's layers differ at either end."""
    head = most // 3
    return text if len(text) <= most else f"{text[:head]}…{text[head + 1 - most :]}"
