"""One CSV cell: how a value is spelled, and how it is read after a spreadsheet has respelled it."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

# What would end a physical line, or cannot be stored in UTF-8.
_CONTROL = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"
_NEEDS_GUARD = re.compile(rf"^[=+\-@'\s]|\s$|[{_CONTROL}]")
_NEEDS_ESCAPE = re.compile(rf"[\\{_CONTROL}]|\s$")
_ESCAPE = re.compile(r"\\(\\|n|u[0-9a-f]{4})")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(\1\d{3})*")
_TRUE = ("true", "1", "yes", "wahr", "vrai", "verdadero", "vero", "waar")
_FALSE = ("false", "0", "no", "falsch", "faux", "falso", "onwaar")


def spell(value: object) -> str:
    """A cell of one line that is no formula. Text that needs care starts with an apostrophe."""
    if type(value) is int:  # most cells
        return str(value)
    if value is None:
        return ""
    if isinstance(value, str):
        return "'" + _NEEDS_ESCAPE.sub(_escape, value) if _NEEDS_GUARD.search(value) else value
    if isinstance(value, Mapping):
        return json.dumps(dict(value))
    return str(value).lower()


def _escape(match: re.Match[str]) -> str:
    return {"\\": r"\\", "\n": r"\n"}.get(match[0], f"\\u{ord(match[0]):04x}")


def _unescape(match: re.Match[str]) -> str:
    return {"\\": "\\", "n": "\n"}.get(match[1]) or chr(int(match[1][1:], 16))


def text(cell: str) -> str:
    return _ESCAPE.sub(_unescape, cell[1:]) if cell.startswith("'") else cell


def word(cell: str) -> str:
    """One of kbench's own lower-case terms."""
    return text(cell).lower()


def flag(cell: str) -> bool:
    if cell.lower() not in _TRUE + _FALSE:
        raise ValueError("is not true or false")
    return cell.lower() in _TRUE


def whole(cell: str) -> int:
    if _GROUPED.fullmatch(cell):
        if re.fullmatch(r"\d+[.,]000", cell):
            raise ValueError("could be units or thousands; write it with digits alone")
        return int(re.sub(r"\D", "", cell))
    value = _float(cell)
    if not value.is_integer():
        raise ValueError("is not a whole number")
    return int(value)


def knobs(cell: str) -> dict[str, Any]:
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ValueError("is not a JSON object")
    return value


def stages(cell: str) -> dict[str, float]:
    times = knobs(cell)
    if not all(isinstance(ms, int | float) and 0 <= ms < math.inf for ms in times.values()):
        raise ValueError("does not give each stage a time")
    return times


class Decimals:
    """Reads one file's fractions. Where it has both decimal marks, 1,234 is ambiguous."""

    def __init__(self) -> None:
        self._marks: set[str] = set()
        self._like_thousands = ""

    def error(self, cell: str) -> float:
        """A wrong result's error can be NaN or infinite."""
        value = _float(cell)
        self._marks.update(mark for mark in ".," if mark in cell)
        if _GROUPED.fullmatch(cell):
            self._like_thousands = cell
        if self._like_thousands and len(self._marks) > 1:
            raise ValueError(
                f"is in a file with both decimal marks, so {self._like_thousands} could be "
                "thousands; use one mark, and no thousands separators"
            )
        return value

    def amount(self, cell: str) -> float:
        value = self.error(cell)
        if not 0 <= value < math.inf:
            raise ValueError("is negative or not finite")
        return value


def _float(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise ValueError("is not a plain number, without units or thousands separators") from None
