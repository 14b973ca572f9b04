"""The keys of a layer, and their values as people type them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from reprlib import repr as brief
from typing import Any

from kbench.problem import ACTIVATIONS, PADDING_FORMS, PADDING_MODES, Layer, Problem, ProblemError
from kbench.suites import limits
from kbench.suites.suite import shape_name

#: A value before it is understood: text, or a list of texts.
Typed = str | Sequence[str]

REQUIRED = ("in_channels", "out_channels", "size", "kernel")

_WHOLE = re.compile(r"\s*[-+]?\d+\s*")
_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
#: Other tools' words for our keys, where spelling alone would suggest the wrong one.
_SYNONYMS = {"kernel_size": "kernel", "filters": "out_channels", "pad": "padding"}
_SYNONYMS |= {"height": "size", "width": "size", "input_size": "size", "act": "activation"}


def whole(typed: Typed, least: int = 1) -> int:
    """A decimal number, whatever zeros lead it."""
    if not isinstance(typed, str) or not (typed.isdecimal() or _WHOLE.fullmatch(typed)):
        raise ValueError(f"must be a whole number, not {brief(typed)}")
    if len(typed.strip()) > limits.DIGITS:
        raise ValueError(f"has more than the limit of {limits.DIGITS} digits")
    if (value := int(typed)) < least:
        raise ValueError(f"must be at least {least}, not {value}")
    return value


def pair(typed: Typed) -> tuple[int, int]:
    """Height and width from `3`, `3x5`, `(3, 5)` or a list."""
    items = _items(typed)
    if len(items) not in (1, 2):
        raise ValueError(f"takes one number or [height, width], not {len(items)} numbers")
    return whole(items[0]), whole(items[-1])


def _items(typed: Typed) -> Sequence[str]:
    if not isinstance(typed, str):
        return typed
    text = typed.strip()
    if re.fullmatch(r"\d,\d{3}|\d+,0\d\d", text):
        raise ValueError(
            f"{brief(text)} could be one number or two: drop the comma, or write [height, width]"
        )
    if text[:1] + text[-1:] in ("()", "[]"):
        text = text[1:-1].rstrip(", ")
    return re.split("[,xX×]", text) if text[:1] and not text[0].isalpha() else [text]


def _padding(typed: Typed) -> str | tuple[int, ...]:
    if isinstance(typed, str) and typed.strip().upper() in PADDING_MODES:
        return typed.strip().upper()
    items = _items(typed)
    if len(items) not in (1, 2, 4) or not items[0] or items[0][0].isalpha():
        raise ValueError(f"must be {PADDING_FORMS}, not {brief(typed)}")
    return tuple(whole(item, least=0) for item in items) * (4 // len(items))


def _bias(typed: Typed) -> bool:
    if not isinstance(typed, str) or typed.strip().lower() not in _TRUTH:
        raise ValueError(f"must be true or false, not {brief(typed)}")
    return _TRUTH[typed.strip().lower()]


def _activation(typed: Typed) -> str:
    word = typed.strip().lower() if isinstance(typed, str) else None
    if word in ("", "~", "null"):
        return "none"
    if word is None or word not in ACTIVATIONS:
        raise ValueError(f"must be one of {', '.join(ACTIVATIONS)}, not {brief(typed)}")
    return word


def text(typed: Typed) -> str:
    if not isinstance(typed, str):
        raise ValueError("must be text; put it in quotes")
    return typed.strip()


#: How to understand each key's value. Each raises ValueError with the cause.
PARSERS: Mapping[str, Callable[[Typed], Any]] = {
    "name": text,
    "batch": whole,
    "in_channels": whole,
    "out_channels": whole,
    "size": pair,
    "kernel": pair,
    "stride": pair,
    "dilation": pair,
    "groups": whole,
    "padding": _padding,
    "bias": _bias,
    "activation": _activation,
    "count": whole,
}


def unknown_key(key: str, known: Iterable[str]) -> str:
    """The cause to report for a key that is not one of `known`."""
    known = list(known)
    if re.fullmatch(r"\d+\)?", key):
        return "unknown key; inside { } a comma ends the value, so write a pair as [height, width]"
    word = key[:40].lower()
    nearest = get_close_matches(_SYNONYMS.get(word, word), known, n=1, cutoff=0.5)
    if nearest:
        return f"unknown key; did you mean {nearest[0]}?"
    return f"unknown key; the keys here are {', '.join(known)}"


def build_layer(suite: str, values: Mapping[str, Any]) -> Layer:
    """A layer from parsed values, or ProblemError."""
    if missing := [key for key in REQUIRED if key not in values]:
        raise ProblemError(", ".join(missing), "required, but missing")
    problem = Problem.create(**{k: v for k, v in values.items() if k not in ("name", "count")})
    return Layer(suite, values.get("name") or shape_name(problem), problem, values.get("count", 1))
