"""Every row's ms and GFLOPS: a group of lines a layer, and a pair of columns a layout."""

from kbench.report.blocks import Block, Footnotes, Notes, Table
from kbench.report.sections import Entry, Section, shape, tied
from kbench.report.text import figure, shorten
from kbench.results.row import Row

_NO_TIME = {"unsupported": "n/a", "wrong": "WRONG", "failed": "FAILED"}
_LEGEND = "Key: * the layer's fastest; = tied for fastest (95% intervals overlap); n/a unsupported."


def layer_table(section: Section) -> list[Block]:
    notes = Footnotes()
    lines: list[list[str]] = []
    captions = {}
    for entry in section.entries:
        count = f", used {entry.layer.count} times" if entry.layer.count > 1 else ""
        captions[len(lines)] = f"{entry.label}: {shape(entry.layer.problem)}{count}"
        winners = marks(entry)
        for name in section.variants:
            rows = [entry.cells.get((name, layout)) for layout in section.layouts]
            if any(rows):
                lines.append([name, *(c for row in rows for c in _cells(row, winners, notes))])
    if len(section.layouts) > 2:  # one column a layout, to save the space between two
        lines = [[name, *map("{} {:>6}".format, c[::2], c[1::2])] for name, *c in lines]
        headers = [f"{layout} ms GFLOPS" for layout in section.layouts]
    else:
        headers = [header for layout in section.layouts for header in (f"{layout} ms", "GFLOPS")]
    return [Table(["implementation", *headers], lines, captions), Notes([_LEGEND, *notes.lines])]


def marks(entry: Entry) -> dict[int, str]:
    """The mark of the fastest row, or of those that tie for it, by the row's `id`."""
    if not entry.ranked:
        return {}
    best = entry.ranked[0]
    ties = tied(best, entry.ranked)
    return {id(row): "= " if ties else "* " for row in (best, *ties)}


def _cells(row: Row | None, winners: dict[int, str], notes: Footnotes) -> tuple[str, str]:
    if row is None:
        return "", ""
    if row.status == "ok":
        return winners.get(id(row), "") + figure(row.ms), figure(row.gflops)
    reason = shorten(" ".join(row.reason.split()), 280)
    return _NO_TIME[row.status], notes.mark(f"{row.status}: {reason}" if reason else row.status)
