"""What a search asks of an implementation. These run in a station's worker."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case, KnobValue, Params
from kbench.impls.knobs import pins
from kbench.measure import pulse
from kbench.tuning import lookup, search
from kbench.tuning.records import Allowed, Key, Record, Trial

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


def allows(impl: str, case: Case, allowed: Allowed) -> tuple[bool, list[str]]:
    """Whether any of the allowed values fit, and why the others do not."""
    pulse.blame(0)
    wanted, refusals = pins(_own(impl, allowed)), []
    for pin in wanted:
        pulse.beat()
        try:
            registry.configure(impl, case, pin)
        except Unsupported as refusal:
            refusals.append(str(refusal))
    return len(refusals) < len(wanted), refusals


def source(impl: str, case: Case, params: Params) -> str:
    pulse.blame(0)
    return lookup.source_of(impl, case, params)


def space(impl: str, case: Case, allowed: Allowed) -> search.Space:
    """The implementation's candidates, with the `allowed` values in place of a knob's own."""
    plugin, bases = registry.load(impl), pins(allowed)

    def complete(params: Params) -> Params | None:
        pulse.beat()
        tries = ({**base, **params} for base in bases)
        fits = (_fit(impl, case, search.identity(pin)) for pin in tries if _keeps_to(allowed, pin))
        return next(filter(None, fits), None)

    values = {knob: each for knob, each in {**plugin.candidates(case), **allowed}.items() if each}
    return search.Space(values, complete, partial(plugin.estimate, case))


def proposals(
    record: Record, case: Case, winners: Sequence[Params], count: int, allowed: Allowed, fresh: int
) -> list[Params]:
    """Other records' winners come first, with knobs that they lack at their defaults.

    Only this command's `fresh` trials can end a search: earlier ones may have kept to a few values.
    """
    pulse.blame(0)
    impl = record.key.impl
    own = _own(impl, allowed)
    starts: list[Params] = [
        {k: v for k, v in winner.items() if k in record.default} for winner in winners
    ]
    trials = record.trials or (Trial(record.default, 1.0),)
    trials = tuple(trial for trial in trials if _keeps_to(own, trial.params))
    starts = [*pins(own), *starts[:_MOST_STARTS]]
    patience = search.PATIENCE if fresh > search.PATIENCE else math.inf
    with threadpool_limits(1):
        return search.propose(space(impl, case, own), trials, count, starts, patience=patience)


def _own(impl: str, allowed: Allowed) -> Allowed:
    return {knob: each for knob, each in allowed.items() if knob in registry.load(impl).knobs}


def _keeps_to(allowed: Allowed, params: Params) -> bool:
    return all(params.get(knob) in values for knob, values in allowed.items())


@lru_cache(maxsize=1 << 14)
def _fit(impl: str, case: Case, pinned: frozenset[tuple[str, KnobValue]]) -> Params | None:
    return lookup.fit(impl, case, dict(sorted(pinned)))
