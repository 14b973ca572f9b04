"""Time against a dimension, for layers that differ in nothing else."""

from collections import defaultdict
from functools import partial

from matplotlib.axes import Axes

from kbench.errors import check_choice
from kbench.report.plots.style import MARKERS, Options, Panel, colour, key, legend, logarithmic
from kbench.report.sections import Entry, Section, backend, ms, shape
from kbench.report.text import literal

_PADS = ("pad_top", "pad_left", "pad_bottom", "pad_right")
#: The fields that may vary along each dimension. The first is plotted.
_DIMENSIONS = {
    "in_channels": ("in_channels",),
    "out_channels": ("out_channels",),
    "channels": ("in_channels", "out_channels", "groups"),
    "size": ("height", "width", *_PADS),
    "width": ("width", *_PADS),
    "batch": ("batch",),
    "kernel": ("kernel_w", "kernel_h", *_PADS),
    "stride": ("stride_w", "stride_h", *_PADS),
    "dilation": ("dilation_w", "dilation_h", *_PADS),
    "groups": ("groups",),
}
_MOST_PANELS = 12

Family = dict[int, Entry]


def _families(section: Section, dimension: str) -> list[Family]:
    varying = _DIMENSIONS[dimension]
    found: dict[object, Family] = defaultdict(dict)
    for entry in section.entries:
        values = vars(entry.layer.problem)
        if entry.ranked and (dimension != "channels" or values[varying[0]] == values[varying[1]]):
            fixed = tuple(value for name, value in values.items() if name not in varying)
            depthwise = dimension == "channels" and values["groups"] > 1
            found[fixed, depthwise].setdefault(values[varying[0]], entry)
    families = [dict(sorted(each.items())) for each in found.values() if len(each) > 1]
    return sorted(families, key=len, reverse=True)


def crossovers(family: Family) -> dict[str, int]:
    """For each backend, the value from which its Winograd stays ahead of its im2col."""
    since: dict[str, int] = {}
    for x, entry in family.items():
        for name in sorted({backend(row.impl) for row in entry.ranked}):
            rivals = (f"{name}.winograd", f"{name}.im2col")
            ahead = [
                r.impl.startswith(rivals[0]) for r in entry.ranked if r.impl.startswith(rivals)
            ]
            if ahead and ahead[0] and not all(ahead):
                since.setdefault(name, x)
            else:
                since.pop(name, None)
    return since


def sweep(section: Section, options: Options) -> list[Panel]:
    if options.dimension is not None:
        check_choice("--x", options.dimension, _DIMENSIONS)
    found = {d: _families(section, d) for d in _DIMENSIONS if options.dimension in (None, d)}
    dimension = max(found, key=lambda d: list(map(len, found[d])))
    families = found[dimension]

    def draw(family: Family, axes: Axes) -> None:
        handles = []
        styles = dict(
            zip(section.layouts, ("-", "--", ":", "-.") * len(section.layouts), strict=False)
        )
        for slot, (name, impl) in enumerate(section.variants.items()):
            marker = MARKERS[list(section.variants.values())[:slot].count(impl) % len(MARKERS)]
            handles.append(key(literal(name), colour(impl), marker))
            for layout, style in styles.items():
                rows = [entry.cells.get((name, layout)) for entry in family.values()]
                times = [ms(r) if r and r.status == "ok" else float("nan") for r in rows]
                axes.plot(list(family), times, color=colour(impl), ls=style, marker=marker, ms=4)
        handles += [key(literal(layout), marker="", linestyle=s) for layout, s in styles.items()]
        for name, x in crossovers(family).items():
            label = f"{literal(name)}: Winograd beats im2col from {x}"
            handles.append(
                axes.axvline(x, color=colour(f"{name}.winograd"), lw=6, alpha=0.25, label=label)
            )
        logarithmic(axes, "x", base=2)
        logarithmic(axes, "y")
        if len(family) <= 12:
            axes.set_xticks(list(family))
        axes.set(xlabel=dimension, ylabel="time (ms)")
        legend(axes, handles)

    more = f" ({_MOST_PANELS} of {len(families)} series)" if len(families) > _MOST_PANELS else ""
    return [
        Panel(
            f"{dimension} swept from {shape(each[min(each)].layer.problem)}{more}",
            4.2,
            partial(draw, each),
        )
        for each in families[:_MOST_PANELS]
    ]
