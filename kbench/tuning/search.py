"""Which knobs to try next. It knows no device and keeps no state: the trials so far are enough.

Candidates are neighbours of the best trials, and what the implementation's own rules make of one
pinned knob. A Gaussian process over the logarithm of the time ranks them by expected improvement.
It starts from the implementation's estimates, and learns how the device differs from them.
"""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.special import ndtr

from kbench.impls.base import KnobValue, Params
from kbench.layouts import Array
from kbench.tuning.records import Trial

#: A search ends after this many trials without a better one.
PATIENCE = 60
_RANDOM_CANDIDATES = 100
# In logarithms of the time:
_NOISE = 0.015
_LEAST_SPREAD = 0.1
_WORST = 1.0  # how much slower than this a trial was teaches nothing
_SLOPE = 0.07  # with no estimates, what moving a knob across its range is expected to lose
_DOUBT = 0.3  # how far the estimates may overstate or understate a difference, as a share of it


@dataclass(frozen=True)
class Space:
    values: Mapping[str, Sequence[KnobValue]]
    #: Every knob's value, given some of them, or None if they do not fit the device.
    complete: Callable[[Params], Params | None]
    #: The implementation's guess at the time, if it has one, for knobs that `complete` gave.
    estimate: Callable[[Params], float | None] = lambda _: None


def identity(params: Params) -> frozenset[tuple[str, KnobValue]]:
    return frozenset(params.items())


def propose(
    space: Space,
    trials: Sequence[Trial],
    count: int,
    starts: Sequence[Params] = (),
    *,
    seed: int = 0,
    patience: float = PATIENCE,
) -> list[Params]:
    """Up to `count` untried sets of knobs, `starts` first; none when the search is over."""
    costs = [trial.cost or math.inf for trial in trials]
    least = min(costs, default=math.inf)
    if least < math.inf and len(trials) - costs.index(least) > patience:
        return []
    seen = {identity(trial.params) for trial in trials}

    def untried(proposed: Iterable[Params]) -> list[Params]:
        fitting = filter(None, map(space.complete, proposed))
        return list({identity(p): p for p in fitting if identity(p) not in seen}.values())

    chosen = untried(starts)[:count]
    if len(chosen) == count or least == math.inf:
        return chosen
    seen.update(map(identity, chosen))
    leaders = [trials[at].params for at in np.argsort(costs, kind="stable")[:3]]
    pins = ({knob: value} for knob, values in space.values.items() for value in values)
    pool = untried([*pins, *_neighbours(space, leaders, random.Random(f"{seed} {len(trials)}"))])
    if not pool:
        return chosen
    model = _Model(space, trials, pool)
    untaken = list(range(len(pool)))
    while len(chosen) < count and untaken:
        at = max(untaken, key=model.expected_improvement().__getitem__)
        untaken.remove(at)
        chosen.append(pool[at])
        model.expect_trial(at)
    return chosen


def _neighbours(space: Space, leaders: Sequence[Params], rng: random.Random) -> Iterator[Params]:
    """The best with one or two knobs changed, the runners-up with one, and some at random."""
    for place, leader in enumerate(leaders):
        for changed in (1,) if place else (1, 2):
            for knobs in combinations(space.values, changed):
                for values in product(*(space.values[knob] for knob in knobs)):
                    yield {**leader, **dict(zip(knobs, values, strict=True))}
    for _ in range(_RANDOM_CANDIDATES):
        drawn = {knob: rng.choice(values) for knob, values in space.values.items() if values}
        yield {**leaders[0], **drawn}


def _are_sizes(column: Sequence[KnobValue | None]) -> bool:
    return all(isinstance(value, int) and value > 0 for value in column)


def _places(column: Sequence[KnobValue | None]) -> Array:
    """Where values lie along one knob: sizes on a log scale from 0 to 1, and names 1 apart."""
    if _are_sizes(column):
        places = np.log(np.array(column, float))
        return np.asarray(places / max(np.ptp(places), math.log(4)))
    return np.unique(list(map(str, column)), return_inverse=True)[1].astype(float)


class _Model:
    """A belief about each candidate's time. Points are the trials, and then the pool."""

    def __init__(self, space: Space, trials: Sequence[Trial], pool: Sequence[Params]) -> None:
        points = [*(trial.params for trial in trials), *pool]
        self._tried = tried = len(trials)
        columns = [[point.get(knob) for point in points] for knob in space.values]
        self._places = np.array(list(map(_places, columns)))
        sizes = [np.log2(np.array(column, float)) for column in columns if _are_sizes(column)]
        self._products = np.array([one + other for one, other in combinations(sizes, 2)])
        times = np.log([trial.cost or math.inf for trial in trials])
        best = int(times.argmin())
        times -= times[best]
        # A failure counts as the slowest time seen, so that it does not drown what times tell.
        times = np.minimum(times, np.clip(times[np.isfinite(times)].max(), _LEAST_SPREAD, _WORST))
        estimates = np.array([space.estimate(point) or 0 for point in points])
        if estimates.all():
            self._mean = np.minimum(np.log(estimates / estimates[best]), _WORST)
        else:
            self._mean = _SLOPE * self._apart(best).sum(axis=0)
        self._doubt = _DOUBT * self._mean
        self._scale = max(_LEAST_SPREAD, float(np.std(times - self._mean[:tried])))
        self._variance = self._scale**2 + self._doubt**2
        self._factors: list[Array] = []
        for at, time in enumerate(times):
            self._observe(at, time)

    def expected_improvement(self) -> Array:
        spread = np.sqrt(np.maximum(self._variance[self._tried :], 1e-9))
        z = (self._mean[: self._tried].min() - self._mean[self._tried :]) / spread
        return np.asarray(spread * (z * ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi)))

    def expect_trial(self, candidate: int) -> None:
        """So that a batch does not ask the same question twice."""
        self._observe(self._tried + candidate, self._mean[self._tried + candidate])

    def _apart(self, at: int) -> Array:
        """Every point's distance from one, along each knob."""
        return np.asarray(np.minimum(abs(self._places - self._places[:, [at]]), 1))

    def _observe(self, at: int, time: float) -> None:
        apart = self._apart(at)
        # Knobs act each alone, all together, and by products, as rows × columns fill registers.
        alike = 0.4 * np.exp(-2 * apart).mean(axis=0) + 0.6 * np.exp(-apart.sum(axis=0))
        if len(self._products):
            doublings = abs(self._products - self._products[:, [at]])
            alike = (alike + np.exp(-doublings / 2).mean(axis=0)) / 2
        covariance = self._scale**2 * alike + self._doubt * self._doubt[at]
        covariance -= sum(factor * factor[at] for factor in self._factors)
        spread = math.sqrt(max(self._variance[at], 0) + _NOISE**2)
        factor = covariance / spread
        self._mean = self._mean + factor * (time - self._mean[at]) / spread
        self._variance = self._variance - factor**2
        self._factors.append(factor)
