"""One layer on the command line: `in_channels=64 out_channels=64 size=56 kernel=3`."""

import re
from reprlib import repr as brief
from typing import Any

from kbench.errors import InputError
from kbench.problem import Layer, ProblemError
from kbench.suites.fields import PARSERS, build_layer, unknown_key

SUITE = "layers"


def parse_layer(spec: str) -> Layer:
    """The layer that `key=value` words describe. An InputError lists all their mistakes."""
    stray, *parts = re.split(r"(?<![^\s,;])([^\s,;=]+)\s*=", spec)
    mistakes = [f"expected key=value, not {brief(stray.strip())}"] if stray.strip() else []
    values: dict[str, Any] = {}
    for key, typed in zip(parts[::2], parts[1::2], strict=True):
        if key not in PARSERS:
            mistakes.append(f"{key}: {unknown_key(key, PARSERS)}")
        elif key in values:
            mistakes.append(f"{key}: duplicate key")
        else:
            try:
                values[key] = PARSERS[key](typed.strip(" \t\n,;").strip("'\""))
            except ValueError as error:
                mistakes.append(f"{key}: {error}")
    if not mistakes:
        try:
            return build_layer(SUITE, values)
        except ProblemError as error:
            mistakes.append(str(error))
    raise InputError("\n".join(f"--layer {spec!r}: {mistake}" for mistake in mistakes))
