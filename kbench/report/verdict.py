"""The decision: the network's time under each way of choosing a row for every layer."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kbench.report.sections import Entry, Section, backend, ms, tied, variant
from kbench.results.row import Row, is_peer

ANY = "any"  #: stands for a layout, where each layer may take its own


class Limits(NamedTuple):
    max_workspace: int | None = None
    max_error: float | None = None

    def admit(self, row: Row) -> bool:
        """A row whose figure is unknown is not known to be within the limit."""
        pairs = ((row.workspace_bytes, self.max_workspace), (row.rel_error, self.max_error))
        return all(most is None or (value is not None and value <= most) for value, most in pairs)


@dataclass(frozen=True)
class Total:
    """A row for each layer that has one, weighted by the layer's count."""

    picks: dict[Entry, Row]
    lacking: list[Entry]

    @cached_property
    def ms(self) -> float:
        return sum(map(cost, self.picks.values()))

    @property
    def gflops(self) -> float | None:
        flops = sum(entry.layer.count * entry.layer.problem.flops for entry in self.picks)
        return flops / self.ms / 1e6 if self.picks else None

    def speedup(self, other: "Total") -> float | None:
        """The other's time over this one's, on the layers that both have."""
        shared = [entry for entry in self.picks if entry in other.picks]
        if not shared:
            return None
        return sum(cost(other.picks[e]) for e in shared) / sum(cost(self.picks[e]) for e in shared)


def cost(row: Row) -> float:
    """The milliseconds that the network spends on this row's layer."""
    return row.layer.count * ms(row)


#: The totals of one way of choosing, by layout and for ANY.
Totals = dict[str, Total]


class Verdict:
    """Limits narrow kbench's own rows. The peers stay whole, as the yardstick."""

    def __init__(self, section: Section, limits: Limits) -> None:
        self.section, self.limits = section, limits
        picks: dict[tuple[str, str, str], dict[Entry, Row]] = defaultdict(dict)
        for entry in section.entries:
            for row in entry.ranked:
                if is_peer(row.impl) or limits.admit(row):
                    pools = [("alone", variant(row)), ("backend", backend(row.impl))]
                    for pool in pools if is_peer(row.impl) else [*pools, ("best", "")]:
                        picks[*pool, row.layout].setdefault(entry, row)
                        picks[*pool, ANY].setdefault(entry, row)

        def totals(kind: str, name: str) -> Totals:
            chosen = {layout: picks[kind, name, layout] for layout in (*section.layouts, ANY)}
            return {
                layout: Total(rows, [entry for entry in section.entries if entry not in rows])
                for layout, rows in chosen.items()
            }

        own = dict.fromkeys(backend(i) for i in section.variants.values() if not is_peer(i))
        self.alone = {name: totals("alone", name) for name in section.variants}
        self.backends = {name: totals("backend", name) for name in own}
        self.best = totals("best", "")
        self.peers = totals("backend", "peer")

    def ratio(self, total: Total) -> float | None:
        """The best peer's time, layer by layer and in any layout, over the total's."""
        return total.speedup(self.peers[ANY])

    def ties(self, entry: Entry, layout: str) -> list[Row]:
        """The admissible rows that cannot be told apart from the choice for a layer."""
        rivals = tied(self.best[layout].picks[entry], entry.ranked)
        return [
            row
            for row in rivals
            if layout in (ANY, row.layout) and not is_peer(row.impl) and self.limits.admit(row)
        ]
