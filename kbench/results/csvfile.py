"""Rows and layers as CSV. Each is written as one physical line."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, TextIO, get_args, get_type_hints

from kbench.errors import InputError
from kbench.problem import Layer, Problem, ProblemError
from kbench.results import cells
from kbench.results.row import FORMAT_VERSION, Row, Status
from kbench.results.sheet import Sheet

_PROBLEM = tuple(field.name for field in fields(Problem))
_DERIVED = ("out_height", "out_width")
_GEOMETRY = (*_PROBLEM[:-2], *_DERIVED, *_PROBLEM[-2:])
_MEASUREMENT = tuple(field.name for field in fields(Row) if field.name != "layer")

LAYER_COLUMNS = ("suite", "layer", "count", *_GEOMETRY)
COLUMNS = (*LAYER_COLUMNS, *_MEASUREMENT)

_LAYER_NEEDS = ("suite", "layer", "count", *_PROBLEM)
_ROW_NEEDS = ("impl", "layout", "precision", "device", "status")
_OK_NEEDS = ("ms", "ms_low", "ms_high", "gflops")


def layer_record(layer: Layer) -> dict[str, Any]:
    """A layer's values, by column."""
    geometry = {name: getattr(layer.problem, name) for name in _GEOMETRY}
    return {"suite": layer.suite, "layer": layer.name, "count": layer.count, **geometry}


def row_record(row: Row) -> dict[str, Any]:
    """A row's values, by column."""
    return layer_record(row.layer) | {name: getattr(row, name) for name in _MEASUREMENT}


def write_rows(rows: Iterable[Row], stream: TextIO, *, header: bool = True) -> None:
    _write(map(row_record, rows), stream, COLUMNS if header else ())


def write_layers(layers: Iterable[Layer], stream: TextIO) -> None:
    _write(map(layer_record, layers), stream, LAYER_COLUMNS)


def _write(records: Iterable[dict[str, Any]], stream: TextIO, header: Sequence[str]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    if header:
        writer.writerow(header)
    writer.writerows(map(cells.spell, record.values()) for record in records)


def read_rows(path: str | Path) -> list[Row]:
    """The rows of a results file, or InputError."""
    sheet = _open(path, (*_LAYER_NEEDS, *_ROW_NEEDS, *_OK_NEEDS))
    parse = _parser(sheet, _MEASUREMENT)
    rows = []
    for line, record, layer in _layers(sheet):
        values = parse(line, record)
        if values.get("status", "ok") not in get_args(Status):
            known = ", ".join(get_args(Status))
            raise sheet.fault(line, f"status: {values['status']!r} is not one of {known}")
        values.setdefault("device", "")
        _require(sheet, line, values, _ROW_NEEDS)
        if values["status"] == "ok":
            _require(sheet, line, values, _OK_NEEDS)
            if not values["ms"]:
                raise sheet.fault(line, "ms is 0; was it saved with too few decimals?")
        rows.append(Row(layer=layer, **values))
    return rows


def read_layers(path: str | Path) -> list[Layer]:
    """The distinct layers of a results file or of `kbench shapes --format csv`, or InputError."""
    return list(dict.fromkeys(layer for _, _, layer in _layers(_open(path, _LAYER_NEEDS))))


def _open(path: str | Path, needed: Sequence[str]) -> Sheet:
    sheet = Sheet(path, COLUMNS)
    if missing := [name for name in needed if name not in sheet.columns]:
        if "format_version" in sheet.columns:
            next(_records(sheet), None)  # a newer format is the likelier cause
        raise InputError(f"{path}: missing column{'s' * (len(missing) > 1)}: {', '.join(missing)}")
    return sheet


def _records(sheet: Sheet) -> Iterator[tuple[int, list[str]]]:
    parse = _parser(sheet, ["format_version"])
    for line, record in sheet.records():
        version = parse(line, record).get("format_version", FORMAT_VERSION)
        if version > FORMAT_VERSION:
            raise sheet.fault(
                line,
                f"format_version {version} is newer than this kbench reads "
                f"({FORMAT_VERSION}); upgrade kbench",
            )
        yield line, record


def _layers(sheet: Sheet) -> Iterator[tuple[int, list[str], Layer]]:
    parse = _parser(sheet, _LAYER_NEEDS)
    places = [sheet.columns[name] for name in _LAYER_NEEDS]
    seen: dict[tuple[str, ...], Layer] = {}
    for line, record in _records(sheet):
        key = tuple([record[place] for place in places])
        if key not in seen:
            values = {"suite": "", "activation": "none"} | parse(line, record)
            seen[key] = _layer(sheet, line, values)
        yield line, record, seen[key]


def _layer(sheet: Sheet, line: int, values: dict[str, Any]) -> Layer:
    _require(sheet, line, values, _LAYER_NEEDS)
    try:
        if values["count"] < 1:
            raise ProblemError("count", f"must be at least 1, not {values['count']}")
        problem = Problem(**{name: values[name] for name in _PROBLEM})
    except ProblemError as error:
        raise sheet.fault(line, f"layer {values['layer']!r}: {error}") from None
    return Layer(values["suite"], values["layer"], problem, values["count"])


def _require(sheet: Sheet, line: int, values: dict[str, Any], names: Sequence[str]) -> None:
    for name in names:
        if name not in values:
            raise sheet.fault(line, f"{name} is empty")


def _parser(sheet: Sheet, names: Sequence[str]) -> Callable[[int, list[str]], dict[str, Any]]:
    """A function that gives the values of a record's cells that are named and not empty."""
    readers = _readers()
    plan = [(n, sheet.columns[n], cache(readers[n])) for n in names if n in sheet.columns]

    def parse(line: int, record: list[str]) -> dict[str, Any]:
        values = {}
        for name, place, read in plan:
            if cell := record[place]:
                try:
                    values[name] = read(cell)
                except ValueError as error:
                    raise sheet.fault(line, f"{name}: {cell[:60]!r} {error}") from None
        return values

    return parse


def _readers() -> dict[str, Callable[[str], Any]]:
    """How to read each column: by the type of its field, but for a few."""
    decimals = cells.Decimals()
    by_type: dict[object, Callable[[str], Any]] = {
        bool: cells.flag,
        int: cells.whole,
        int | None: cells.whole,
        float | None: decimals.amount,
    }
    types = get_type_hints(Problem) | get_type_hints(Row) | {"count": int}
    return {
        **{name: by_type.get(types.get(name), cells.text) for name in COLUMNS},
        **dict.fromkeys(("activation", "layout", "precision", "status"), cells.word),
        **dict.fromkeys(("weights", "cache", "tuning", "stopped"), cells.word),
        **dict.fromkeys(("params", "pinned"), cells.knobs),
        "stage_ms": cells.stages,
        "rel_error": decimals.error,
    }
