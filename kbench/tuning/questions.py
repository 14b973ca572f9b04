"""What a search asks of an implementation. These run in a station's worker."""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case, KnobValue, Params
from kbench.measure import pulse
from kbench.tuning import lookup, search
from kbench.tuning.records import Allowed, Key, Record, Trial

_MOST_STARTS = 3


class Standing(NamedTuple):
    key: Key
    default: Params
    source: str
    record: Record | None  #: the one that is still true


def standing(
    impl: str, case: Case, cache: str, records: Sequence[Record], allowed: Allowed
) -> Standing | None:
    """None if the implementation cannot run the case as allowed, or has nothing to choose."""
    pulse.blame(0)

    def configured(pinned: Params) -> Params | None:
        try:
            return dict(registry.configure(impl, case, pinned))
        except Unsupported:
            return None

    default, *pinned = map(configured, [{}, *_pins(_own(impl, allowed))])
    if default is None or all(params is None for params in pinned):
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


def space(impl: str, case: Case, allowed: Allowed) -> search.Space:
    """The implementation's candidates, with the `allowed` values in place of a knob's own."""
    plugin = registry.load(impl)

    def complete(params: Params) -> Params | None:
        pulse.beat()
        pins = ({**pin, **params} for pin in _pins(allowed))
        fits = (_fit(impl, case, search.identity(pin)) for pin in pins if _keeps_to(allowed, pin))
        return next(filter(None, fits), None)

    values = {knob: each for knob, each in {**plugin.candidates(case), **allowed}.items() if each}
    return search.Space(values, complete, partial(plugin.estimate, case))


def proposals(
    record: Record, case: Case, winners: Sequence[Params], count: int, allowed: Allowed
) -> list[Params]:
    """Other records' winners come first, with knobs that they lack at their defaults."""
    pulse.blame(0)
    impl = record.key.impl
    own = _own(impl, allowed)
    starts = [{k: v for k, v in winner.items() if k in record.default} for winner in winners]
    trials = record.trials or (Trial(record.default, 1.0),)
    trials = tuple(trial for trial in trials if _keeps_to(own, trial.params))
    with threadpool_limits(1):
        return search.propose(
            space(impl, case, own), trials, count, [*_pins(own), *starts[:_MOST_STARTS]]
        )


def _own(impl: str, allowed: Allowed) -> Allowed:
    return {knob: each for knob, each in allowed.items() if knob in registry.load(impl).knobs}


def _pins(allowed: Allowed) -> list[Params]:
    return [dict(zip(allowed, values, strict=True)) for values in product(*allowed.values())]


def _keeps_to(allowed: Allowed, params: Params) -> bool:
    return all(params.get(knob) in values for knob, values in allowed.items())


@lru_cache(maxsize=1 << 14)
def _fit(impl: str, case: Case, pinned: frozenset[tuple[str, KnobValue]]) -> Params | None:
    return lookup.fit(impl, case, dict(sorted(pinned)))
