"""Rows as the text of a report, in each format."""

import io
from collections.abc import Mapping, Sequence

from kbench.errors import check_choice
from kbench.report import blocks, export
from kbench.report.layer_table import layer_table
from kbench.report.sections import split
from kbench.report.side_by_side import side_by_side
from kbench.report.summary import summary
from kbench.report.verdict import Limits, Verdict
from kbench.results.csvfile import write_rows
from kbench.results.row import Row

FORMATS = ("table", "markdown", "csv", "json", "junit")


def render(
    rows: Sequence[Row],
    format: str,
    *,
    max_workspace: int | None = None,
    max_error: float | None = None,
) -> str:
    """One run's tables and verdict, ending in a line break."""
    return render_files({"": rows}, format, Limits(max_workspace, max_error))


def render_files(sources: Mapping[str, Sequence[Row]], format: str, limits: Limits) -> str:
    """The same for the rows of several named files."""
    check_choice("the format", format, FORMATS)
    rows = [row for each in sources.values() for row in each]
    if format == "csv":
        stream = io.StringIO()
        write_rows(rows, stream)
        return stream.getvalue()
    sections = split(sources)
    if format == "junit":
        return export.as_junit(sections) + "\n"
    verdicts = [Verdict(section, limits) for section in sections]
    if format == "json":
        return export.as_json(verdicts, rows) + "\n"
    parts: list[blocks.Block] = []
    for verdict in verdicts:
        parts.append(blocks.Heading(verdict.section.title, level=1))
        parts += layer_table(verdict.section) + summary(verdict)
    parts += side_by_side(verdicts)
    setter = blocks.markdown if format == "markdown" else blocks.terminal
    return (setter(parts) or "No rows.") + "\n"
