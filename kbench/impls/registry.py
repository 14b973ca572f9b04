"""The registered implementations. Built-in ones are entry points like any other package's."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from numbers import Integral
from time import perf_counter
from typing import NamedTuple

from kbench.errors import InputError, Unsupported
from kbench.impls.base import Case, Convolution, Implementation, KnobValue, Params, TighterLimits
from kbench.layouts import Array

GROUP = "kbench.implementations"


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def names() -> list[str]:
    """The registered names. No plugin is imported."""
    return sorted(_entry_points())


def check_name(name: str) -> None:
    if name not in _entry_points():
        raise InputError(f"no implementation is named {name!r}; there are: {', '.join(names())}")


@cache
def load(name: str) -> Implementation:
    check_name(name)
    implementation: Implementation = _entry_points()[name].load()()
    return implementation


def configure(name: str, case: Case, pinned: Params) -> Params:
    """Every knob's value for this case, or Unsupported with the reason why it cannot run."""
    implementation = load(name)
    if unknown := sorted(set(pinned) - set(implementation.knobs)):
        known = ", ".join(implementation.knobs) or "none"
        raise InputError(f"{name} has no knob {unknown[0]!r}; it has: {known}")
    if reason := implementation.absence(case.target):
        raise Unsupported(reason)
    if case.layout not in implementation.layouts:
        raise Unsupported(f"takes only {', '.join(implementation.layouts)}")
    if case.precision not in implementation.precisions:
        raise Unsupported(f"computes only in {', '.join(implementation.precisions)}")
    return implementation.configure(case, {knob: _plain(knob, v) for knob, v in pinned.items()})


def _plain(knob: str, value: object) -> KnobValue:
    """Python callers can pass anything, such as numpy's integers."""
    if isinstance(value, str):
        return value
    if isinstance(value, Integral):
        return int(value)
    raise InputError(f"{knob} must be a whole number or a word, not {value!r}")


class Prepared(NamedTuple):
    conv: Convolution
    params: Params
    prepare_ms: float  #: of packing or transforming the weights, without compilation


def prepare(
    name: str, case: Case, pinned: Params, x: Array, w: Array, bias: Array | None
) -> Prepared:
    """A convolution that is ready to run. Every interface of kbench gets one this way."""
    params = configure(name, case, pinned)
    try:
        conv = load(name).prepare(case, params, w, bias)
    except TighterLimits as limits:
        return prepare(name, replace(case, target=limits.target), pinned, x, w, bias)
    with ExitStack() as on_failure:
        on_failure.enter_context(conv)
        conv.load_weights()  # a driver may compile at the first launch
        started = perf_counter()
        conv.load_weights()
        prepare_ms = 1e3 * (perf_counter() - started)
        conv.set_input(x)
        on_failure.pop_all()
    return Prepared(conv, params, prepare_ms)
