"""Checks on the values that users pin knobs to."""

from collections.abc import Collection

from kbench.errors import Unsupported
from kbench.impls.base import KnobValue, Params


def one_of(params: Params, knob: str, allowed: Collection[KnobValue]) -> None:
    """Refuse a knob that is present with another value."""
    if knob in params and params[knob] not in allowed:
        values = (
            f"from {allowed[0]} to {allowed[-1]}"
            if isinstance(allowed, range)
            else f"one of {', '.join(map(str, allowed))}"
        )
        raise Unsupported(f"{knob} must be {values}, not {params[knob]}")
