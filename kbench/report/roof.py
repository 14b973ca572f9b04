"""Where a row stands under the measured ceilings of its device."""

from typing import NamedTuple

from kbench.precision import PRECISIONS
from kbench.results.row import Row, is_peer


class Point(NamedTuple):
    intensity: float  #: executed FLOPs per byte of input, weights and output
    gflops: float  #: executed
    roof: float | None  #: the GFLOPS that the ceilings allow here, if they were measured
    bound: str  #: which ceiling that is: `compute` or `memory`

    @property
    def share(self) -> float | None:
        """Of the roof. It can pass 1, as a warm cache is faster than memory."""
        return self.gflops / self.roof if self.roof else None


def point(row: Row) -> Point | None:
    """None where the executed FLOPs are unknown, as a peer's are."""
    precision = PRECISIONS.get(row.precision)
    if (
        row.status != "ok"
        or is_peer(row.impl)
        or not (row.executed_gflops and row.ms and precision)
    ):
        return None
    moved = row.layer.problem.elements * precision.item_bytes
    intensity = row.executed_gflops * row.ms * 1e6 / moved
    ceilings = {"compute": row.peak_gflops, "memory": intensity * (row.peak_gbps or 0)}
    known = [(roof, bound) for bound, roof in ceilings.items() if roof]
    return Point(intensity, row.executed_gflops, *min(known, default=(None, "")))
