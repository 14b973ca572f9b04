"""What the records say about one case. It loads the implementation's plugin."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbench.errors import InputError, Unsupported
from kbench.impls import registry
from kbench.impls.base import Case, Params
from kbench.problem import Problem
from kbench.tuning.records import Key, Record

#: How many times larger or smaller a lender's channels, and its pixels, may be.
_CHANNELS, _PIXELS = 1.34, 1.5
#: A smaller gain is not worth the risk of another shape.
_LEAST_GAIN_TO_LEND = 1.05


class Advice(NamedTuple):
    knobs: Params
    tuning: str = "default"
    note: str = ""


def key_of(impl: str, case: Case, cache: str) -> Key:
    plugin = registry.load(impl)
    return Key.of(impl, case, cache, plugin.device_name(case.target), plugin.driver(case.target))


def fit(impl: str, case: Case, pinned: Params) -> Params | None:
    """Every knob's value, or None if those pinned do not suit the case."""
    try:
        return dict(registry.configure(impl, case, pinned))
    except (Unsupported, InputError):
        return None


def source_of(impl: str, case: Case, params: Params) -> str:
    """It changes with the kernels, with the set of knobs, and with their values."""
    plugin = registry.load(impl)
    facts = plugin.fingerprint(case, params), sorted(plugin.knobs), sorted(params.items())
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def is_current(record: Record, case: Case) -> bool:
    """Whether today's default and today's winner are what the record timed against each other."""
    impl, case = record.key.impl, replace(case, problem=record.key.problem)
    default, winner = fit(impl, case, {}), fit(impl, case, record.params)
    return (
        default is not None
        and winner is not None
        and source_of(impl, case, default) == record.source
        and source_of(impl, case, winner) == record.params_source
    )


def distance(one: Problem, other: Problem) -> float:
    """From 0, for the same shape, to infinity, for one whose knobs say little about the other's."""

    def kind(p: Problem) -> tuple[object, ...]:
        window = p.kernel_h, p.kernel_w, p.stride_h, p.stride_w, p.dilation_h, p.dilation_w
        grouping = "depthwise" if p.group_in == 1 < p.groups else p.groups
        return window, grouping, p.batch, math.gcd(p.in_channels, 16), math.gcd(p.out_channels, 32)

    sides = math.sqrt(_PIXELS)
    steps = [
        abs(math.log(getattr(one, size) / getattr(other, size), most))
        for size, most in (
            ("in_channels", _CHANNELS),
            ("out_channels", _CHANNELS),
            ("out_height", sides),
            ("out_width", sides),
        )
    ]
    if kind(one) != kind(other) or max(steps) > 1:
        return math.inf
    return sum(steps) + 0.01 * (one != other)


def near(records: Iterable[Record], problem: Problem) -> list[Record]:
    """Those of the same or a near shape, the nearest first."""
    found = [(distance(record.key.problem, problem), record) for record in records]
    return [record for far, record in sorted(found, key=lambda pair: pair[0]) if far < math.inf]


def look_up(records: Sequence[Record], impl: str, case: Case, cache: str = "warm") -> Advice:
    records = near((record for record in records if record.key.impl == impl), case.problem)
    if not records or (default := fit(impl, case, {})) is None:
        return Advice({})
    key, note = key_of(impl, case, cache), ""
    for record in records:
        if replace(record.key, problem=key.problem, driver=key.driver) != key or not record.trials:
            continue
        own = record.key.problem == key.problem
        if record.key.driver != key.driver or not is_current(record, case):
            if own:
                note = "default knobs, as the driver, kernel or knobs changed after `kbench tune`"
        elif own:
            return Advice(record.params, "tuned")
        elif not note and (knobs := _borrow(record, case, default)):
            return Advice(knobs, "borrowed")
        else:
            break
    return Advice({}, note=note)


def _borrow(lender: Record, case: Case, default: Params) -> Params | None:
    """A win carries over only if it was a win over the values that this shape has by default."""
    shared = {knob for knob, value in lender.default.items() if default.get(knob) == value}
    changed = {knob for knob, value in lender.params.items() if lender.default.get(knob) != value}
    if lender.gain < _LEAST_GAIN_TO_LEND or not changed <= shared:
        return None
    return fit(lender.key.impl, case, {k: v for k, v in lender.params.items() if k in shared})
