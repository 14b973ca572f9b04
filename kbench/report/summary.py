"""The verdict in tables and sentences."""

from collections import Counter

from kbench.report.blocks import Block, Footnotes, Heading, Notes, Table
from kbench.report.roof import point
from kbench.report.sections import ms, variant
from kbench.report.text import counted, figure, listed, size
from kbench.report.verdict import ANY, Total, Totals, Verdict, cost
from kbench.results.row import is_peer

_COSTLIEST = 5


def summary(verdict: Verdict) -> list[Block]:
    details = [*_choices(verdict), *_costliest(verdict)] if verdict.best[ANY].picks else []
    return [*details, *_totals(verdict), Heading("Verdict"), Notes(conclusions(verdict))]


def _choices(verdict: Verdict) -> list[Block]:
    layouts = verdict.section.layouts
    lines = []
    for entry, best in verdict.best[ANY].picks.items():
        ties = verdict.ties(entry, ANY)
        marks = {id(row): " =" if ties else " *" for row in (best, *ties)}
        rows = [verdict.best[layout].picks.get(entry) for layout in layouts]
        names = [variant(row) + marks.get(id(row), "") if row else "none" for row in rows]
        lines.append([entry.label, *names, figure(best.ms)])
    return [
        Heading("Best choice per layer, peers aside (* the fastest; = tied with another row)"),
        Table(["layer", *layouts, "ms"], lines),
    ]


def _costliest(verdict: Verdict) -> list[Block]:
    total = verdict.best[ANY]
    lines = []
    for entry, row in sorted(total.picks.items(), key=lambda pick: -cost(pick[1]))[:_COSTLIEST]:
        at = point(row)
        roof = f"{at.share:.0%} of {at.bound}" if at and at.share else "not measured"
        choice = f"{variant(row)} {row.layout}"
        lines.append([entry.label, choice, figure(cost(row)), f"{cost(row) / total.ms:.0%}", roof])
    return [
        Heading("Layers that cost most"),
        Table(["layer", "choice", "ms × count", "share", "roof reached"], lines),
    ]


def _totals(verdict: Verdict) -> list[Block]:
    section = verdict.section
    layouts = [*section.layouts, ANY] if len(section.layouts) > 1 else section.layouts
    has_peers = bool(verdict.peers[ANY].picks)
    notes = Footnotes()

    def time(total: Total) -> str:
        if not total.picks:
            return "n/a"
        if not total.lacking:
            return figure(total.ms)
        return f"({figure(total.ms)}) {notes.mark(_lacks(total))}"

    def line(name: str, totals: Totals) -> list[str]:
        ratio = verdict.ratio(totals[ANY])
        against = [f"{ratio:.2f}×" if ratio else ""] * has_peers
        return [name, *(time(totals[at]) for at in layouts), figure(totals[ANY].gflops), *against]

    choices = dict(verdict.alone)
    if len(verdict.backends) > 1:
        choices |= {f"best of {name}.*": totals for name, totals in verdict.backends.items()}
    if verdict.backends:
        choices["best per layer"] = verdict.best
    if has_peers:
        choices["best peer"] = verdict.peers
    lines = [line(name, totals) for name, totals in choices.items()]
    headers = ["choice", *(f"{at} ms" for at in layouts), "GFLOPS", *["vs peer"] * has_peers]
    remarks = notes.lines
    if remarks:
        remarks.insert(0, "A time in brackets, its GFLOPS and its ratio cover only some layers:")
    if ANY in layouts:
        remarks.append(
            "Under 'any' each layer takes its faster layout; conversions are not counted."
        )
    return [Heading("Network totals, weighted by count"), Table(headers, lines), Notes(remarks)]


def _lacks(total: Total) -> str:
    names = [entry.label for entry in total.lacking]
    return f"lacks {len(names):,} of {counted(len(names) + len(total.picks), 'layer')}: " + listed(
        names
    )


def conclusions(verdict: Verdict) -> list[str]:
    """The answer, in a few sentences."""
    rows = verdict.section.rows
    lines = _limits(verdict)
    if verdict.best[ANY].picks:
        lines += _fastest(verdict)
    elif lines:
        lines.append("No row is within the limits.")
    elif not verdict.peers[ANY].picks:
        lines.append("No row has a verified time.")
    lines += _ratios(verdict)
    above = [row for row in rows if row.peak_gflops and (row.gflops or 0) > row.peak_gflops]
    if above:
        lines.append(
            f"GFLOPS above the device's peak ({figure(above[0].peak_gflops)}) count the "
            "definition's FLOPs; Winograd executes fewer."
        )
    for status in ("wrong", "failed"):
        if faulty := Counter(variant(row) for row in rows if row.status == status):
            which = listed([f"{name} ({count})" for name, count in faulty.items()])
            lines.append(f"{counted(faulty.total(), f'{status} row')}, with no time: {which}.")
    return lines


def _limits(verdict: Verdict) -> list[str]:
    workspace, error = verdict.limits
    given = [] if workspace is None else [f"workspace at most {size(workspace)}"]
    given += [] if error is None else [f"rel_error at most {error:g}"]
    if not given:
        return []
    own = [r for entry in verdict.section.entries for r in entry.ranked if not is_peer(r.impl)]
    out = counted(sum(not verdict.limits.admit(row) for row in own), "row")
    return [f"Limits: {' and '.join(given)}, which rules out {out}. Peers are not limited."]


def _fastest(verdict: Verdict) -> list[str]:
    def rank(total: Total) -> tuple[int, float]:
        return len(total.lacking), total.ms

    def overlap(best: Total, other: Total) -> bool:
        low = sum(e.layer.count * (row.ms_low or ms(row)) for e, row in other.picks.items())
        high = sum(e.layer.count * (row.ms_high or ms(row)) for e, row in best.picks.items())
        return other.lacking == best.lacking and low <= high

    def winner(totals: dict[str, Total]) -> tuple[Total, str]:
        name, *others = sorted(totals, key=lambda name: rank(totals[name]))
        ties = [other for other in others if overlap(totals[name], totals[other])]
        tie = f" (tied with {listed(ties, 2)})" if ties else ""
        return totals[name], f"{figure(totals[name].ms)} ms, {name}{tie}"

    section = verdict.section
    best, text = winner({f"in {layout}": verdict.best[layout] for layout in section.layouts})
    uses = Counter(variant(row) for row in best.picks.values()).most_common()
    mix = ", ".join(f"{name} for {counted(count, 'layer')}" for name, count in uses)
    lines = [f"Best choice per layer in one layout: {text}. Use {mix}."]
    if best.lacking:
        lines.append(f"That total {_lacks(best)}.")
    whole = {
        f"{name} in {layout}": totals[layout]
        for name, totals in verdict.alone.items()
        for layout in section.layouts
        if not is_peer(section.variants[name]) and not totals[layout].lacking
    }
    if whole:
        lines.append(f"Best single algorithm: {winner(whole)[1]}.")
    return lines


def _ratios(verdict: Verdict) -> list[str]:
    totals = {f"{name}.*": totals[ANY] for name, totals in verdict.backends.items()}
    if len(totals) > 1:
        totals = {"kbench": verdict.best[ANY]} | totals
    layers = len(verdict.section.entries)
    parts = []
    for name, total in totals.items():
        if ratio := verdict.ratio(total):
            shared = len(total.picks.keys() & verdict.peers[ANY].picks.keys())
            scope = f" (on {shared} of {layers} layers)" if shared < layers else ""
            parts.append(f"{name} {ratio:.2f}×{scope}")
    return [f"Speed beside the best peer: {', '.join(parts)}."] if parts else []
