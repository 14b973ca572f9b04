"""The registered implementations. Built-in ones are entry points like any other package's."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from kbench.errors import InputError, Unsupported
from kbench.impls.base import Case, Implementation, Params

GROUP = "kbench.implementations"


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=GROUP)}


def names() -> list[str]:
    """The registered names. No plugin is imported."""
    return sorted(_entry_points())


@cache
def load(name: str) -> Implementation:
    if name not in _entry_points():
        raise InputError(f"no implementation is named {name!r}; there are: {', '.join(names())}")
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
    return implementation.configure(case, pinned)
