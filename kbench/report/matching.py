"""Pairing the rows of two results files."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from kbench.report.sections import full_variant
from kbench.results.row import Row


class Matching(NamedTuple):
    pairs: list[tuple[Row, Row]]  #: old and new, in the new file's order
    only_old: list[Row]
    only_new: list[Row]


#: Rows match by problem and variant. Where several could, these decide, the strictest first.
_TIE_BREAKS: tuple[Callable[[Row], Hashable], ...] = (
    lambda row: (row.device, row.threads, row.weights, row.cache, row.layer.suite, row.layer.name),
    lambda row: (row.device, row.threads, row.weights, row.cache),
    lambda row: (row.layer.suite, row.layer.name),
    lambda row: (),
)


def match(old: Sequence[Row], new: Sequence[Row]) -> Matching:
    only_old, only_new = dict(enumerate(old)), dict(enumerate(new))
    pairs = {}
    for tie_break in _TIE_BREAKS:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at, row in only_old.items():
            waiting[row.layer.problem, full_variant(row), tie_break(row)].append(at)
        for at, row in list(only_new.items()):
            if partners := waiting.get((row.layer.problem, full_variant(row), tie_break(row))):
                pairs[at] = only_old.pop(partners.popleft()), only_new.pop(at)
    return Matching([pairs[at] for at in sorted(pairs)], [*only_old.values()], [*only_new.values()])
