"""The table that closes a search."""

import json
from collections.abc import Sequence

from kbench.problem import Layer
from kbench.report.text import figure, literal, shorten, table
from kbench.tuning.records import Record

_HEADERS = [
    "layer",
    "impl",
    "layout",
    "precision",
    "trials",
    "default ms",
    "tuned ms",
    "gain",
    "changed knobs",
]


def summary(results: Sequence[tuple[Layer, Record]], format: str) -> str:
    """JSON, or a table for each device with a total for each suite and precision."""
    if format == "json":
        return json.dumps([_fields(*result) for result in results], indent=1)
    markdown = format == "markdown"
    devices: dict[tuple[str, int], list[tuple[Layer, Record]]] = {}
    for layer, record in results:
        devices.setdefault((record.key.device, record.key.threads), []).append((layer, record))
    parts = []
    for (device, _), own in devices.items():
        parts.append(literal(f"Tuning on {device}", markdown=markdown))
        parts.append(table(_HEADERS, [_cells(*result) for result in own], markdown=markdown))
        parts.append(_literal_lines(_totals(own), markdown))
    return "\n\n".join(parts)


def _literal_lines(lines: Sequence[str], markdown: bool) -> str:
    return "\n".join(literal(line, markdown=markdown) for line in lines)


def _fields(layer: Layer, record: Record) -> dict[str, object]:
    return {
        "suite": layer.suite,
        "layer": layer.name,
        **{name: getattr(record.key, name) for name in ("device", "impl", "layout", "precision")},
        **{name: getattr(record, name) for name in ("default_ms", "ms", "gain", "params")},
        "trials": len(record.trials),
    }


def _cells(layer: Layer, record: Record) -> list[object]:
    key = record.key
    changed = [f"{k}={v}" for k, v in record.params.items() if record.default.get(k) != v]
    verdict = "the default stays" if record.trials else "not searched"
    names = shorten(layer.name, 40), key.impl, key.layout, key.precision
    figures = figure(record.default_ms), figure(record.ms), f"{record.gain:.2f}×"
    return [*names, len(record.trials), *figures, " ".join(changed) or verdict]


def _totals(results: Sequence[tuple[Layer, Record]]) -> list[str]:
    suites: dict[tuple[str, str], dict[Layer, list[Record]]] = {}
    for layer, record in results:
        layers = suites.setdefault((layer.suite, record.key.precision), {})
        layers.setdefault(layer, []).append(record)
    lines = []
    for (suite, precision), layers in suites.items():
        before = sum(at.count * min(r.default_ms for r in rivals) for at, rivals in layers.items())
        after = sum(at.count * min(r.ms for r in rivals) for at, rivals in layers.items())
        lines.append(
            f"{suite}, {precision}, the fastest of each layer above: {figure(before)} ms by "
            f"default, {figure(after)} ms tuned, a gain of {before / after:.2f}×"
        )
    return lines
