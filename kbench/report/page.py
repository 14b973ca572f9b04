"""One HTML page that needs no network."""

import base64
from collections.abc import Mapping, Sequence

import jinja2

from kbench.report.blocks import Block, Heading, Notes, Table
from kbench.report.layer_table import marks
from kbench.report.plots.figure import KINDS, picture
from kbench.report.plots.style import Options
from kbench.report.sections import Section, split, variant
from kbench.report.side_by_side import side_by_side
from kbench.report.summary import summary
from kbench.report.text import figure, figure_columns, literal
from kbench.report.verdict import Limits, Verdict
from kbench.results.row import Row

_SHOWN_ROWS = 500  #: of a table at a time; sorting and filtering reach all
_FIGURES = ("ms", "ms_low", "ms_high", "gflops")
_ENVIRONMENT = ("device", "driver", "host", "threads", "kbench_version", "started", "command")


def page(sources: Mapping[str, Sequence[Row]], limits: Limits) -> str:
    sections = split(sources)
    verdicts = [Verdict(section, limits) for section in sections]
    blocks = side_by_side(verdicts)
    for verdict in verdicts:
        *tables, _, conclusions = summary(verdict)
        blocks += [Heading(f"Verdict: {verdict.section.title}", level=1), conclusions, *tables]
        blocks += [Heading("All rows"), _rows(verdict.section)]
    for name, rows in sources.items():
        blocks += _environment(name, rows)
    pictures = {kind: picture(sections, kind, "svg", Options()) for kind in KINDS}
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    templates.filters["literal"] = literal
    return templates.get_template("page.html").render(
        blocks=[(type(block).__name__, block) for block in blocks],
        pictures={kind: base64.b64encode(svg).decode() for kind, svg in pictures.items() if svg},
        figure_columns=figure_columns,
        shown=_SHOWN_ROWS,
    )


def _rows(section: Section) -> Table:
    lines = []
    for entry in section.entries:
        winners = marks(entry)
        for row in entry.rows:
            rank = {"* ": "fastest", "= ": "tied", "": ""}[winners.get(id(row), "")]
            figures = [figure(getattr(row, name)) for name in _FIGURES]
            workspace = "" if row.workspace_bytes is None else str(row.workspace_bytes)
            error = "" if row.rel_error is None else f"{row.rel_error:.1e}"
            what = [row.layer.name, variant(row), row.layout, row.status, rank]
            lines.append([*what, *figures, workspace, error, row.reason])
    what = ["layer", "implementation", "layout", "status", "rank"]
    return Table([*what, *_FIGURES, "workspace_bytes", "rel_error", "reason"], lines)


def _environment(source: str, rows: Sequence[Row]) -> list[Block]:
    found = {name: dict.fromkeys(getattr(row, name) for row in rows) for name in _ENVIRONMENT}
    return [
        Heading(f"Environment and command of {source}", level=1),
        Notes([f"{name}: {value}" for name, values in found.items() for value in values if value]),
    ]
