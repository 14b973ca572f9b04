"""Whether times changed between two runs: the statistics of `kbench compare`.

A change is log(new / old), so a positive one is a slow-down. Unchanged code shows the sum of a
drift of the whole run, a shift of its implementation, a spread of its own row, and the sampling
error of the two medians. The rows' own intervals cover only the last.
"""

import math
from collections.abc import Sequence
from itertools import chain, groupby
from statistics import NormalDist, median
from typing import NamedTuple

#: The chance of a false slow-down among all single rows together, and among all pools together.
ROW_ALPHA = 0.02
POOL_ALPHA = 0.02
#: Degrees of freedom of the t distribution that stands for the heavy tails of a row's spread.
TAIL_DF = 4
#: A row's spread between runs is estimated from the files, within these bounds. The upper one
#: keeps real changes of many sizes from passing as noise.
MIN_SPREAD = 0.008
MAX_SPREAD = 0.05
#: With fewer rows than this the estimate means little, and is at least SMALL_FILE_SPREAD.
ENOUGH_ROWS = 8
SMALL_FILE_SPREAD = 0.015
#: The standard deviation of a shift that all rows of one implementation share.
IMPLEMENTATION_SPREAD = 0.007
#: No more than this is put down to the machine, however many rows agree.
MAX_DRIFT = 0.04
#: The drift allowed either way when no other implementation is there to show it.
UNSEEN_DRIFT = 0.03
#: Up to this change of the control, the machine was calm: its clock moved, and all code with it.
CALM = 0.05
#: Past that, it may account for anything from none of a row's change to this multiple of its own.
MAX_RESPONSE = 4

_Z95 = NormalDist().inv_cdf(0.975)
_MAD_TO_SD = 1.4826
_MEDIAN_INEFFICIENCY = math.sqrt(math.pi / 2)


class Timing(NamedTuple):
    ms: float
    low: float
    high: float

    @property
    def error(self) -> float:
        """The standard error of log(ms), from its 95% interval."""
        return math.log(self.high / self.low) / (2 * _Z95)


class Observation(NamedTuple):
    impl: str
    variant: str  #: with its layout, precision and pinned knobs
    change: float
    error: float
    machine: float = 0.0  #: the control's change

    @classmethod
    def of(
        cls, impl: str, variant: str, old: Timing, new: Timing, machine: float = 0.0
    ) -> "Observation":
        """`machine` is the control's change. A calm one is taken out of the row's."""
        change, error = math.log(new.ms / old.ms), math.hypot(old.error, new.error)
        if abs(machine) <= CALM:
            return cls(impl, variant, change - machine, error, machine)
        return cls(impl, variant, change, error, machine)

    @property
    def disturbance(self) -> float:
        return 0 if abs(self.machine) <= CALM else self.machine


class Estimate(NamedTuple):
    """A change as measured, and the interval in which the code's own part of it lies."""

    change: float
    low: float
    high: float

    def verdict(self, threshold: float) -> str:
        """`tie` within the threshold (0.05 is 5%); past it `slower`, `faster` or `unclear`."""
        if abs(self.change) <= math.log1p(threshold):
            return "tie"
        return "slower" if self.low > 0 else "faster" if self.high < 0 else "unclear"


def within_run(seen: Observation) -> Estimate:
    """A 95% interval for two rows that were sampled side by side, and so share their drift."""
    return Estimate(seen.change, seen.change - _Z95 * seen.error, seen.change + _Z95 * seen.error)


class Noise:
    """How far unchanged code moves between two runs, judged from their distinct observations."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        self._rows = len(observations)
        changes: dict[str, list[float]] = {}
        variants: dict[tuple[str, str], list[float]] = {}
        by_impl = groupby(sorted(observations), key=lambda seen: seen.impl)
        for seen in chain.from_iterable(_calmest(list(rows)) for _, rows in by_impl):
            variants.setdefault((seen.impl, seen.variant), []).append(seen.change)
            changes.setdefault(seen.impl, []).append(seen.change)
        centres = {impl: median(values) for impl, values in changes.items()}
        # Taken within a variant, so that a change to one layout is not counted as noise.
        residuals: dict[str, list[float]] = {impl: [] for impl in changes}
        for (impl, _), values in variants.items():
            residuals[impl] += _residuals(values)
        #: The change of the typical implementation, and the spread of the typical row.
        self.shift = median(centres.values())
        self.spread = _spread([each for some in residuals.values() for each in some])
        self._spreads = {
            impl: min(MAX_SPREAD, max(self.spread, _spread(own) if len(own) >= ENOUGH_ROWS else 0))
            for impl, own in residuals.items()
        }
        self._drifts = {
            impl: _drift([centre for other, centre in centres.items() if other != impl])
            for impl in centres
        }

    def row(self, seen: Observation, neighbours: Sequence[Observation] = ()) -> Estimate:
        """`neighbours` are the other implementations' rows that were timed along with it.

        A disturbance hits a whole layer, and some rows far harder than the control. So if the
        control moved the same way at all, the neighbours show how large it was.
        """
        shared = median(other.change for other in neighbours) if neighbours else 0
        confirmed = shared if shared * seen.machine > 0 and abs(shared) > CALM else 0
        disturbance = max(seen.disturbance, confirmed, key=abs)
        tail = ROW_ALPHA / self._rows
        between = _quantile(tail, TAIL_DF) * self._spreads[seen.impl]
        margin = math.hypot(between, NormalDist().inv_cdf(1 - tail) * seen.error)
        return self._estimate(seen.impl, seen.change, margin, disturbance)

    def pool(self, rows: Sequence[Observation], pools: int) -> Estimate:
        """The median change of some rows of one implementation, as one of so many pools."""
        rows = _calmest(rows)
        impl, count = rows[0].impl, len(rows)
        if count == 1:
            return self.row(rows[0])
        each = math.hypot(self._spreads[impl], median(seen.error for seen in rows))
        error = math.hypot(_MEDIAN_INEFFICIENCY * each / math.sqrt(count), IMPLEMENTATION_SPREAD)
        margin = _quantile(POOL_ALPHA / pools, TAIL_DF * count // 2) * error
        change = median(seen.change for seen in rows)
        return self._estimate(impl, change, margin, median(seen.disturbance for seen in rows))

    def _estimate(self, impl: str, change: float, margin: float, disturbance: float) -> Estimate:
        # Drift only widens the interval: it can excuse a change, and never makes one.
        least, most = self._drifts[impl]
        least, most = (
            least + MAX_RESPONSE * min(0, disturbance),
            most + MAX_RESPONSE * max(0, disturbance),
        )
        return Estimate(change, change - margin - most, change + margin - least)


def _calmest(observations: Sequence[Observation]) -> Sequence[Observation]:
    """Those from a calm machine, if there are any."""
    return [seen for seen in observations if not seen.disturbance] or observations


def _residuals(changes: list[float]) -> list[float]:
    """Distances from the median, without the least, which the median itself has used up."""
    centre = median(changes)
    return sorted(abs(change - centre) for change in changes)[1:]


def _spread(residuals: list[float]) -> float:
    floor = MIN_SPREAD if len(residuals) >= ENOUGH_ROWS else SMALL_FILE_SPREAD
    return max(floor, _MAD_TO_SD * median(residuals or [0]))


def _drift(others: list[float]) -> tuple[float, float]:
    """The least and most of a change that may be the machine's, given the others' changes."""
    if not others:
        return -UNSEEN_DRIFT, UNSEEN_DRIFT
    drift = max(-MAX_DRIFT, min(MAX_DRIFT, median(others)))
    return min(0, drift), max(0, drift)


def _quantile(tail: float, df: int) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail))
