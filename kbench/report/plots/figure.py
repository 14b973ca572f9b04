"""Panels stacked into one picture."""

import io
import textwrap
import warnings
from collections.abc import Sequence

import matplotlib.style
from matplotlib.figure import Figure

from kbench.report.plots import by_layer, scatter, stages, sweep
from kbench.report.plots.style import Options
from kbench.report.sections import Section
from kbench.report.text import literal

#: Each kind's panels, and what it needs of the rows.
KINDS = {
    "bars": (by_layer.bars, "a verified row"),
    "heatmap": (by_layer.heatmap, "a row"),
    "roofline": (scatter.roofline, "a verified row, not a peer's, with executed_gflops"),
    "sweep": (sweep.sweep, "layers that differ in one dimension alone"),
    "stages": (stages.stages, "a verified row, not a peer's, with stage_ms"),
    "accuracy": (scatter.accuracy, "a verified row with rel_error"),
}
_MOST_INCHES = 60
_STYLE = {
    "text.parse_math": False,  # names stay literal
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e5e5e5",
}


def picture(sections: Sequence[Section], kind: str, format: str, options: Options) -> bytes | None:
    """The file's content, or None if the rows have nothing for this kind."""
    panels = [
        (section, panel) for section in sections for panel in KINDS[kind][0](section, options)
    ]
    if not panels:
        return None
    heights: list[float] = []
    for _, panel in panels:
        if sum(heights) > _MOST_INCHES:
            break
        heights.append(panel.inches)
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        if format == "svg":  # the viewer's fonts draw the text
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(13, sum(heights)), dpi=110, layout="constrained")
        grid = figure.subplots(len(heights), height_ratios=heights, squeeze=False)
        for axes, (section, panel) in zip(grid.flat, panels, strict=False):
            panel.draw(axes)
            title = textwrap.fill(literal(section.title), 120)
            axes.set_title(f"{title}\n{literal(panel.subtitle)}", loc="left", size=10)
        if len(heights) < len(panels):
            figure.suptitle(
                f"The first {len(heights)} of {len(panels)} panels; narrow with --filter"
            )
        stream = io.BytesIO()
        figure.savefig(stream, format=format)
    return stream.getvalue()
