"""The roofline and the accuracy plot: a point a row."""

from collections import defaultdict
from collections.abc import Iterable

from matplotlib.axes import Axes

from kbench.precision import PRECISIONS
from kbench.report.plots.style import MARKERS, Options, Panel, colour, key, legend, logarithmic
from kbench.report.roof import point
from kbench.report.sections import Section, ms
from kbench.report.text import figure, literal


def _scatter(axes: Axes, points: Iterable[tuple[str, str, float, float]]) -> None:
    """Points are (implementation, what the marker stands for, x, y)."""
    groups = defaultdict(list)
    for impl, kind, x, y in points:
        groups[impl, kind].append((x, y))
    kinds = sorted({kind for _, kind in groups})
    markers = {kind: MARKERS[at % len(MARKERS)] for at, kind in enumerate(kinds)}
    for (impl, kind), places in groups.items():
        xs, ys = zip(*places, strict=True)
        axes.plot(
            xs, ys, markers[kind], color=colour(impl), ms=5, alpha=0.8, rasterized=len(xs) > 200
        )
    logarithmic(axes, "x")
    logarithmic(axes, "y")
    impls = [key(literal(impl), colour(impl)) for impl in sorted({impl for impl, _ in groups})]
    roofs = axes.get_legend_handles_labels()[0]
    legend(axes, [*impls, *(key(literal(k), marker=m) for k, m in markers.items()), *roofs])


def roofline(section: Section, options: Options) -> list[Panel]:
    placed = [(row, at) for row in section.rows if (at := point(row))]
    roofs = {row.unit: (row.peak_gflops, row.peak_gbps) for row, _ in placed if row.peak_gflops}

    def draw(axes: Axes) -> None:
        xs = [at.intensity for _, at in placed] + [p / b for p, b in roofs.values() if b]
        left, right = min(xs) / 2, max(xs) * 2
        for nth, (unit, (peak, gbps)) in enumerate(sorted(roofs.items())):
            label = f"{literal(unit)} roof: {figure(peak)} GFLOPS"
            x, y = [left, right], [peak, peak]
            if gbps:
                x, y = [left, peak / gbps, right], [left * gbps, peak, peak]
                label += f", {figure(gbps)} GB/s"
            axes.plot(x, y, color="black", ls=("-", "--", ":", "-.")[nth % 4], lw=1, label=label)
        _scatter(axes, ((row.impl, row.layout, at.intensity, at.gflops) for row, at in placed))
        axes.set_xlabel("executed FLOPs per byte of input, weights and output")
        axes.set_ylabel("executed GFLOPS")

    note = "a warm cache can beat the memory roof" if roofs else "no roofs were measured"
    return [Panel(f"roofline, without the peers; {note}", 5.5, draw)] if placed else []


def accuracy(section: Section, options: Options) -> list[Panel]:
    rows = [row for row in section.rows if row.status == "ok" and row.rel_error]

    def draw(axes: Axes) -> None:
        if precision := PRECISIONS.get(section.conditions.precision):
            label = f"{section.conditions.precision} limit"
            axes.axhline(precision.rel_error, color="black", ls="--", lw=1, label=label)
        tiles = (f"tile {r.params['tile']}" if "tile" in r.params else "no tile" for r in rows)
        _scatter(
            axes, ((r.impl, t, ms(r), r.rel_error or 0) for r, t in zip(rows, tiles, strict=True))
        )
        axes.set(xlabel="time (ms)", ylabel="relative L2 error against float64")

    return [Panel("error against time, for rows whose error is not 0", 5, draw)] if rows else []
