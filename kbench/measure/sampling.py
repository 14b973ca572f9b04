"""Timing rivals in short blocks, in shuffled rounds, so that drift hits all alike."""

import random
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from time import perf_counter
from typing import TypeVar

from kbench.measure import stopping
from kbench.measure.job import Limits

BLOCK_S = 0.004
#: Before a block, calls are thrown away for this long, to refill the caches and wake the threads.
REWARM_S = 0.001
#: What a call this long finds in the caches makes no difference to it.
LONG_CALL_MS = 100.0

Rival = TypeVar("Rival")
Result = TypeVar("Result")


class Series:
    """The samples of one rival. `sample` makes one call and gives its time in ms."""

    def __init__(
        self,
        sample: Callable[[], float],
        limits: Limits,
        *,
        rewarm: bool = True,
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        self._sample, self._limits, self._rewarm, self._clock = sample, limits, rewarm, clock
        self._spent_s = self._latest_ms = 0.0
        self.blocks: list[float] = []  #: the median of each
        self.samples = 0
        self.stopped = ""

    def take_block(self) -> None:
        started = self._clock()
        if self._rewarm and self._latest_ms < LONG_CALL_MS:
            repeat_for(REWARM_S, self._sample, self._clock)
        times = repeat_for(BLOCK_S, self._sample, self._clock)
        self._spent_s += self._clock() - started
        self._latest_ms = median(times)
        self.blocks.append(self._latest_ms)
        self.samples += len(times)
        self.stopped = stopping.reason_to_stop(self.blocks, self._spent_s, self._limits)

    def warm_up(self) -> None:
        """Call until times settle. It comes before the first block."""
        deadline = self._clock() + self._limits.max_time_s / 2
        medians: list[float] = []
        while not medians or not (stopping.settled(medians) or self._clock() >= deadline):
            medians.append(median(repeat_for(REWARM_S, self._sample, self._clock)))
        self._latest_ms = medians[-1]


def repeat_for(
    seconds: float, call: Callable[[], Result], clock: Callable[[], float] = perf_counter
) -> list[Result]:
    """The results of one call, and of as many more as start within the time."""
    deadline = clock() + seconds
    results = [call()]
    while clock() < deadline:
        results.append(call())
    return results


def turns(rivals: Sequence[Rival], finished: Callable[[Rival], bool]) -> Iterator[Rival]:
    """Every unfinished rival once a round, in a new order each time, until none is left."""
    while waiting := [rival for rival in rivals if not finished(rival)]:
        yield from random.sample(waiting, len(waiting))
