"""The records of a CSV file, whichever delimiter and column order a spreadsheet gave it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from kbench.errors import InputError

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50  #: how far down the header is looked for


class Sheet:
    """`columns` gives the place in a record of each of the `known` columns that the file has."""

    def __init__(self, path: str | Path, known: Collection[str]) -> None:
        self.path = path
        try:
            self._text = Path(path).read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
        lines = list(islice(io.StringIO(self._text), _TITLE_LINES)) or [""]
        headers = [
            (number, delimiter, _names(line, delimiter))
            for number, line in enumerate(lines, 1)
            for delimiter in _DELIMITERS
        ]
        self._header_line, self._delimiter, names = max(
            headers, key=lambda header: len(set(header[2]).intersection(known))
        )
        self._width = len(names)
        self.columns = {name: place for place, name in enumerate(names) if name in known}
        if not self.columns:
            raise InputError(f"{path}: no header row with kbench's columns")
        for name in self.columns:
            if names.count(name) > 1:
                raise InputError(f"{path}: the column {name} appears twice")

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each line's number and cells, less empty rows and repeats of the header."""
        lines = islice(io.StringIO(self._text), self._header_line, None)
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        last_line = self._text.count("\n") + 1  # exists only if it lacks its line break
        try:
            for record in reader:
                line = self._header_line + reader.line_num
                cells = [cell.strip() for cell in record]
                if line == last_line and any(cells) and len(cells) < self._width:
                    raise self.fault(line, "cut short; `kbench run --resume` completes the file")
                if any(cells[self._width :]):
                    raise self.fault(line, f"{len(cells)} cells under a header of {self._width}")
                cells += [""] * (self._width - len(cells))
                if any(cells[at] for at in self.columns.values()) and not self._is_header(cells):
                    yield line, cells
        except csv.Error as error:
            raise self.fault(self._header_line + reader.line_num, str(error)) from None

    def fault(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}: line {line}: {cause}")

    def _is_header(self, cells: list[str]) -> bool:
        return all(cells[at].lstrip("\ufeff") == name for name, at in self.columns.items())


def _names(line: str, delimiter: str) -> list[str]:
    return [re.sub(r"[\s-]+", "_", name.strip('" \t\n').lower()) for name in line.split(delimiter)]
