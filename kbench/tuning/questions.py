"""What a search asks of an implementation. These run in a station's worker."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case, KnobValue, Params
from kbench.measure import pulse
from kbench.tuning import lookup, search
from kbench.tuning.records import Key, Record, Trial

_MOST_STARTS = 3


class Standing(NamedTuple):
    key: Key
    default: Params
    source: str
    record: Record | None  #: the one that is still true


def standing(impl: str, case: Case, cache: str, records: Sequence[Record]) -> Standing | None:
    """None if the implementation cannot run the case, or has nothing to choose."""
    pulse.blame(0)
    try:
        default = dict(registry.configure(impl, case, {}))
    except Unsupported:
        return None
    if not any(registry.load(impl).candidates(case).values()):
        return None
    key = lookup.key_of(impl, case, cache)
    current = (
        record for record in records if record.key == key and lookup.is_current(record, case)
    )
    return Standing(key, default, lookup.source_of(impl, case, default), next(current, None))


def source(impl: str, case: Case, params: Params) -> str:
    pulse.blame(0)
    return lookup.source_of(impl, case, params)


def space(impl: str, case: Case) -> search.Space:
    def complete(params: Params) -> Params | None:
        pulse.beat()
        return _fit(impl, case, search.identity(params))

    values = registry.load(impl).candidates(case)
    return search.Space({knob: each for knob, each in values.items() if each}, complete)


def proposals(record: Record, case: Case, winners: Sequence[Params], count: int) -> list[Params]:
    """Other records' winners come first, with knobs that they lack at their defaults."""
    pulse.blame(0)
    starts = [{k: v for k, v in winner.items() if k in record.default} for winner in winners]
    trials = record.trials or (Trial(record.default, 1.0),)
    with threadpool_limits(1):
        return search.propose(space(record.key.impl, case), trials, count, starts[:_MOST_STARTS])


@lru_cache(maxsize=1 << 14)
def _fit(impl: str, case: Case, pinned: frozenset[tuple[str, KnobValue]]) -> Params | None:
    return lookup.fit(impl, case, dict(sorted(pinned)))
