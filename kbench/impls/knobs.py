"""The values that users pin knobs to: checking them, and combining them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product

from kbench.errors import InputError, Unsupported
from kbench.impls.base import KnobValue, Params


def one_of(params: Params, knob: str, allowed: Collection[KnobValue]) -> None:
    """Refuse a knob that is present with another value. One of the wrong type is bad input."""
    if knob in params and params[knob] not in allowed:
        values = (
            f"from {allowed[0]} to {allowed[-1]}"
            if isinstance(allowed, range)
            else f"one of {', '.join(map(str, allowed))}"
        )
        right_type = isinstance(params[knob], type(next(iter(allowed))))
        raise (Unsupported if right_type else InputError)(
            f"{knob} must be {values}, not {params[knob]}"
        )


def all_used(pinned: Params, params: Params, kernels: str) -> Params:
    """`params`, unless a knob was pinned that is not among them."""
    if idle := sorted(set(pinned) - set(params)):
        raise Unsupported(f"{idle[0]} is no knob of the {kernels} for this layer")
    return params


def choices(pinned: Params, knob: str, free: Iterable[int]) -> list[int]:
    """The values among which a default is sought."""
    return [int(pinned[knob])] if knob in pinned else sorted(set(free))


def pins(values: Mapping[str, Sequence[KnobValue]]) -> list[Params]:
    """Every way to give each knob one of its values."""
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]
