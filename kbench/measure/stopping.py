"""The median's interval, and when to stop sampling. Nothing here reads a clock."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import median, stdev
from typing import NamedTuple

from kbench.measure.job import Limits

#: With fewer independent values, even their whole range is not a 95% interval for the median.
FEWEST_BLOCKS = 6
#: A narrow interval from fewer blocks is too often luck.
FEWEST_TIGHT_BLOCKS = 10
#: A row that has taken SLOW_ROW_S may stop with fewer than FEWEST_BLOCKS.
FEWEST_SLOW_BLOCKS = 3
SLOW_ROW_S = 1.0

_Z = 1.96
_STUDENT_T = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78}  # two-sided 95%, by the number of values


class Estimate(NamedTuple):
    ms: float
    low: float
    high: float


def estimate(blocks: Sequence[float]) -> Estimate:
    """The median and its 95% interval, from two or more blocks' medians in the order taken.

    Samples inside a block are too alike to count apart, and correlated blocks count for less.
    """
    ordered, count, middle = sorted(blocks), len(blocks), median(blocks)
    if count < FEWEST_BLOCKS:
        half = _STUDENT_T[count] * stdev(blocks) / math.sqrt(count)
        factor = 1 + half / middle if half else 1
        return Estimate(middle, min(ordered[0], middle / factor), max(ordered[-1], middle * factor))
    correlation = _neighbour_correlation(blocks, ordered)
    reach = _Z / 2 * math.sqrt(count * (1 + correlation) / (1 - correlation))
    rank, part = divmod(max(0.0, (count - 1) / 2 - reach), 1)
    outer, inner = int(rank), int(rank) + 1
    low = ordered[outer] + part * (ordered[inner] - ordered[outer])
    high = ordered[~outer] + part * (ordered[~inner] - ordered[~outer])
    return Estimate(middle, low, high)


def _neighbour_correlation(blocks: Sequence[float], ordered: Sequence[float]) -> float:
    """The rank correlation of each block with the one before, from 0 to 0.95."""
    count = len(blocks)
    ranks = [bisect_left(ordered, ms) + bisect_right(ordered, ms) - count for ms in blocks]
    seen = sum(a * b for a, b in pairwise(ranks)) / (sum(rank * rank for rank in ranks) or 1)
    unbiased = seen + (1 + 3 * seen) / count  # a short series shows less than it has
    return min(max(unbiased, 0), 0.95)


def reason_to_stop(blocks: Sequence[float], spent_s: float, limits: Limits) -> str:
    """`tight`, `time`, or nothing if sampling must go on."""
    if len(blocks) >= FEWEST_TIGHT_BLOCKS:
        ms, low, high = estimate(blocks)
        if (high - low) / 2 <= ms * limits.interval_percent / 100:
            return "tight"
    fewest = FEWEST_SLOW_BLOCKS if spent_s >= SLOW_ROW_S else FEWEST_BLOCKS
    return "time" if spent_s >= limits.max_time_s and len(blocks) >= fewest else ""


def settled(warm_up: Sequence[float]) -> bool:
    """Whether times have stopped falling: the last two are within 3% of the best before them."""
    return len(warm_up) > 2 and min(warm_up[-2:]) >= 0.97 * min(warm_up[:-2])
