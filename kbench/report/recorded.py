"""What an imported TVM log recorded, beside what kbench measured."""

from collections.abc import Iterable

from kbench.problem import Layer, Record
from kbench.report.text import figure, table
from kbench.results.row import Row, is_peer

_KIND = ("target", "algorithm", "dtype", "tile")


def recorded_table(
    layers: Iterable[Layer], rows: Iterable[Row] = (), *, markdown: bool = False
) -> str:
    """TVM's fastest record of each kind for each layer; empty if the layers carry none.

    With `rows`, each line also has kbench's own best time for that layer.
    """
    best: dict[Layer, tuple[float, str]] = {}
    for row in rows:
        if row.ms is not None and not is_peer(row.impl):
            ours = row.ms, f"{row.impl} {row.layout} {row.precision}"
            best[row.layer] = min(ours, best.get(row.layer, ours))
    lines = []
    for layer in layers:
        for record in _fastest(layer.recorded):
            line = [
                layer.name,
                *(str(record.get(key, "")) for key in _KIND),
                figure(float(record["ms"])),
            ]
            if best:
                line += [figure(best[layer][0]), best[layer][1]] if layer in best else ["", ""]
            lines.append(line)
    if not lines:
        return ""
    headers = ["layer", *_KIND, "TVM ms", *(["our ms", "our best"] if best else [])]
    return "Recorded by TVM, on its own targets\n\n" + table(headers, lines, markdown=markdown)


def _fastest(records: Iterable[Record]) -> Iterable[Record]:
    kinds: dict[tuple[object, ...], Record] = {}
    for record in sorted(records, key=lambda record: record["ms"]):
        kinds.setdefault(tuple(record.get(key) for key in _KIND), record)
    return kinds.values()
