"""Where each algorithm's time goes, over the network."""

from collections import Counter, defaultdict

from matplotlib import colormaps
from matplotlib.axes import Axes

from kbench.report.plots.style import Options, Panel, key, legend
from kbench.report.sections import Section, variant
from kbench.report.text import counted, figure, literal
from kbench.results.row import is_peer


def stages(section: Section, options: Options) -> list[Panel]:
    times: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    layers: Counter[str] = Counter()
    for row in section.rows:
        if row.status == "ok" and not is_peer(row.impl) and any(row.stage_ms.values()):
            name = f"{variant(row)} {row.layout}"
            layers[name] += 1
            for stage, ms in row.stage_ms.items():
                times[name][stage] += row.layer.count * ms
    order = list(dict.fromkeys(stage for each in times.values() for stage in each))
    shades = {s: colormaps["cividis"](at / max(1, len(order) - 1)) for at, s in enumerate(order)}

    def draw(axes: Axes) -> None:
        labels = []
        for y, (name, each) in enumerate(sorted(times.items())):
            total, left = sum(each.values()), 0.0
            labels.append(f"{literal(name)}: {figure(total)} ms, {counted(layers[name], 'layer')}")
            for stage, ms in each.items():
                share = 100 * ms / total
                axes.barh(y, share, left=left, color=shades[stage], edgecolor="white")
                if share > len(stage):
                    ink = "white" if shades[stage][0] < 0.55 else "black"
                    axes.text(
                        left + share / 2, y, literal(stage), color=ink, ha="center", va="center"
                    )
                left += share
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlim=(0, 100), xlabel="share of the stages' time (%)")
        axes.invert_yaxis()
        legend(axes, [key(literal(stage), shade) for stage, shade in shades.items()])

    subtitle = "stages, weighted by count, without the peers, whose stages are unknown"
    return [Panel(subtitle, 1.8 + 0.3 * len(times), draw)] if times else []
