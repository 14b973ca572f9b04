"""Bars and the heatmap."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from kbench.arithmetic import even_block
from kbench.report.plots.style import Options, Panel, colour, legend, logarithmic, shown
from kbench.report.sections import Entry, Section, ms
from kbench.report.text import literal, shorten
from kbench.results.row import Row

_BARS_A_STRIP = 240
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "oo")


def bars(section: Section, options: Options) -> list[Panel]:
    """A strip for each layout, wrapped where the bars would be too thin."""
    entries, remark = shown(section)
    if not any(entry.ranked for entry in entries):
        return []
    timed = options.metric == "ms"

    def interval(row: Row) -> list[float]:
        times = [ms(row), row.ms_low or ms(row), row.ms_high or ms(row)]
        return times if timed else [row.layer.problem.flops / time / 1e6 for time in times]

    values = [value for entry in entries for row in entry.ranked for value in interval(row)]
    floor = min(values) / 2 if timed else 0
    slots = len(section.variants) + 1
    length = even_block(len(entries), min(40, _BARS_A_STRIP // slots))

    def draw(layout: str, strip: list[Entry], axes: Axes) -> None:
        handles = []
        for slot, (name, impl) in enumerate(section.variants.items()):
            nth = list(section.variants.values())[:slot].count(impl)
            hatch = _HATCHES[nth % len(_HATCHES)]
            handles.append(Patch(fc=colour(impl), ec="white", hatch=hatch, label=literal(name)))
            boxes, whiskers = [], []
            for at, entry in enumerate(strip):
                row = entry.cells.get((name, layout))
                if row and row.status == "ok":
                    left, right = (at - 0.5 + (slot + edge) / slots for edge in (0.5, 1.5))
                    top, *ends = interval(row)
                    boxes.append([(left, floor), (left, top), (right, top), (right, floor)])
                    whiskers.append(((left + right) / 2, *ends))
            if boxes:
                axes.add_collection(
                    PolyCollection(boxes, fc=colour(impl), ec="white", lw=0, hatch=hatch)
                )
                x, low, high = zip(*whiskers, strict=True)
                axes.vlines(x, low, high, color="#333333", linewidth=0.8)
        if timed:
            logarithmic(axes, "y")
        axes.set(xlim=(-0.5, length - 0.5), ylim=(floor, max(values) * 1.05))
        axes.set_ylabel("time (ms, log scale)" if timed else "effective GFLOPS")
        labels = [literal(entry.label) for entry in strip]
        axes.set_xticks(range(len(strip)), labels, rotation=35, ha="right", rotation_mode="anchor")
        axes.grid(visible=False, axis="x")
        legend(axes, handles)

    inches = max(2.8, 0.2 * slots) + 0.04 * max(len(entry.label) for entry in entries) + 0.6
    return [
        Panel(
            f"{layout}, with 95% intervals{remark}",
            inches,
            partial(draw, layout, entries[at : at + length]),
        )
        for at in range(0, len(entries), length)
        for layout in section.layouts
    ]


def heatmap(section: Section, options: Options) -> list[Panel]:
    entries, remark = shown(section)
    every = ((name, layout) for name in section.variants for layout in section.layouts)
    columns = [column for column in every if any(column in entry.cells for entry in entries)]

    def draw(axes: Axes) -> None:
        speeds = np.full((len(entries), len(columns)), np.nan)
        for y, entry in enumerate(entries):
            for x, row in enumerate(map(entry.cells.get, columns)):
                if row and row.status == "ok":
                    speeds[y, x] = speed = ms(entry.ranked[0]) / ms(row)
                    label, ink = f"{speed:.2f}", "white" if speed < 0.55 else "black"
                elif row:
                    label, ink = (
                        ("n/a", "#777777") if row.status == "unsupported" else (row.status, "red")
                    )
                else:
                    continue
                size = min(8, 200 / len(columns))
                axes.text(
                    x + 0.5,
                    y + 0.5,
                    label,
                    color=ink,
                    size=size,
                    ha="center",
                    va="center",
                    in_layout=False,
                )
        mesh = axes.pcolormesh(speeds, cmap="cividis", norm=Normalize(0, 1), ec="white", lw=0.5)
        bar = axes.inset_axes((1.01, 0, 0.015, 1))
        axes.figure.colorbar(mesh, cax=bar, label="best time / time")
        names = [literal(f"{shorten(name, 40)} {layout}") for name, layout in columns]
        axes.set_xticks(
            np.arange(len(columns)) + 0.5, names, rotation=35, ha="left", rotation_mode="anchor"
        )
        axes.set_yticks(np.arange(len(entries)) + 0.5, [literal(entry.label) for entry in entries])
        axes.xaxis.tick_top()
        axes.invert_yaxis()
        axes.grid(visible=False)

    subtitle = f"speed relative to each layer's best; n/a is unsupported{remark}"
    return [Panel(subtitle, 2.4 + 0.2 * len(entries), draw)]
