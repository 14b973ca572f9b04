"""One suite under different conditions, such as two devices or two versions."""

from collections.abc import Sequence

from kbench.report.blocks import Block, Heading, Notes, Table
from kbench.report.text import counted, figure
from kbench.report.verdict import ANY, Total, Verdict, cost


def side_by_side(verdicts: Sequence[Verdict]) -> list[Block]:
    """A comparison for each suite that has several sections."""
    suites: dict[str, list[Verdict]] = {}
    for verdict in verdicts:
        suites.setdefault(verdict.section.conditions.suite, []).append(verdict)
    return [b for name, each in suites.items() if len(each) > 1 for b in _compare(name, each)]


def _compare(suite: str, verdicts: Sequence[Verdict]) -> list[Block]:
    choices = [
        {"best per layer": v.best[ANY], **{name: each[ANY] for name, each in v.alone.items()}}
        for v in verdicts
    ]
    lines = []
    for name in dict.fromkeys(name for each in choices for name in each):
        costs = [_costs(each[name]) if name in each else {} for each in choices]
        present = list(filter(None, costs))
        shared = [key for key in present[0] if all(key in c for c in present)] if present else []
        if len(present) > 1 and shared:
            times = [sum(each[key] for key in shared) if each else None for each in costs]
            ratios = [f"{times[0] / ms:.2f}×" if times[0] and ms else "" for ms in times[1:]]
            lines.append([name, str(len(shared)), *map(figure, times), *ratios])
    if not lines:
        return []
    numbers = range(1, len(verdicts) + 1)
    headers = ["choice", "layers", *(f"({n}) ms" for n in numbers)]
    return [
        Heading(f"{suite}: {counted(len(verdicts), 'set')} of results side by side", level=1),
        Notes([f"({n}) {v.section.title}" for n, v in zip(numbers, verdicts, strict=True)]),
        Table([*headers, *(f"({n}) speed-up" for n in numbers[1:])], lines),
        Notes(["A line adds up the layers that all its columns have. Speed-ups are over (1)."]),
    ]


def _costs(total: Total) -> dict[object, float]:
    return {entry.layer: cost(row) for entry, row in total.picks.items()}
