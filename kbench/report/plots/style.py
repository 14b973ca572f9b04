"""What all kinds of plot share: colours, axes and legends."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from kbench.report.sections import Entry, Section, ms

MARKERS = "os^DvP*X"
MOST_LAYERS = 120

# From the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
_COLOURS = {
    "opencl.direct": "#0072B2",
    "opencl.im2col": "#009E73",
    "opencl.winograd": "#D55E00",
    "numpy.direct": "#56B4E9",
    "numpy.im2col": "#F0E442",
    "numpy.winograd": "#E69F00",
    "opencl.direct-mma": "#88CCEE",
    "opencl.im2col-mma": "#332288",
    "opencl.winograd-mma": "#CC79A7",
    "peer.torch": "#000000",
    "peer.onnxruntime": "#777777",
    "peer.clblast": "#BBBBBB",
}
_SPARE = ("#882255", "#999933", "#44AA99", "#AA4499", "#117733", "#DDCC77", "#CC6677", "#6699CC")


class Options(NamedTuple):
    metric: str = "gflops"  #: of bars
    dimension: str | None = None  #: of a sweep


class Panel(NamedTuple):
    subtitle: str
    inches: float  #: of height
    draw: Callable[[Axes], None]


def colour(impl: str) -> str:
    """It depends on the name alone, so it is the same in every figure."""
    return _COLOURS.get(impl) or _SPARE[zlib.crc32(impl.encode()) % len(_SPARE)]


def shown(section: Section) -> tuple[list[Entry], str]:
    """The layers that fit a figure, and a remark if those are not all."""
    entries = section.entries
    if len(entries) <= MOST_LAYERS:
        return entries, ""
    costly = sorted(entries, key=lambda e: -e.layer.count * ms(e.ranked[0]) if e.ranked else 0)
    kept = set(costly[:MOST_LAYERS])
    return [
        e for e in entries if e in kept
    ], f"; the {len(kept)} costliest of {len(entries)} layers"


def logarithmic(axes: Axes, which: str, base: int = 10) -> None:
    getattr(axes, f"set_{which}scale")("log", base=base)
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))

    def minor(value: float, _: int) -> str:
        low, high = axis.get_view_interval()
        return (
            f"{value:g}"
            if high < 10 * low or (high < 300 * low and f"{value:e}"[0] in "25")
            else ""
        )

    axis.set_minor_formatter(FuncFormatter(minor) if base == 10 else NullFormatter())


def key(label: str, color: Any = "#555555", marker: str = "s", linestyle: Any = "none") -> Line2D:
    return Line2D([], [], label=label, color=color, marker=marker, linestyle=linestyle)


def legend(axes: Axes, handles: Sequence[Any]) -> None:
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
