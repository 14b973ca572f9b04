"""The options that choose layers, shared by every command that takes a suite."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from kbench.cli.notes import note
from kbench.errors import InputError
from kbench.problem import Layer
from kbench.suites import bundled_names, read, with_batch
from kbench.suites.formats import FORMATS
from kbench.suites.spec import parse_layer
from kbench.suites.suite import distinct_name, with_distinct_names

Suites = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SUITE...",
        show_default=False,
        help=f"A YAML suite, a model, a log, a CSV, or one of: {', '.join(bundled_names())}.",
    ),
]
LayerSpecs = Annotated[
    list[str] | None,
    typer.Option(
        "--layer",
        metavar="KEYS",
        help='One layer, as "in_channels=64 out_channels=64 size=56 kernel=3". Repeatable.',
    ),
]
From = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="FORMAT",
        help=f"The files' format, if it is not recognised: {', '.join(sorted(FORMATS))}.",
    ),
]
Filter = Annotated[
    str | None,
    typer.Option("--filter", metavar="REGEX", help="Keep the layers whose name matches."),
]
Batch = Annotated[
    int | None, typer.Option("--batch", metavar="N", min=1, help="Override every layer's batch.")
]
InputSize = Annotated[
    str | None,
    typer.Option("--input-size", metavar="HxW", help="A model's input size: 224 or 480x640."),
]


def resolve(
    suites: Sequence[str] | None,
    layer_specs: Sequence[str] | None = None,
    format: str | None = None,
    filter: str | None = None,
    batch: int | None = None,
    input_size: str | None = None,
    *,
    precision: str = "fp32",
) -> list[Layer]:
    """The chosen layers, no two with the same suite and name. Notes go to standard error.

    `precision` is what the layers will be timed in, for the note on quantised sources.
    """
    if not suites and not layer_specs:
        raise InputError(f"give a file, --layer, or a bundled suite: {', '.join(bundled_names())}")
    sources = []
    for source in dict.fromkeys(suites or ()):
        reading = read(source, format=format, batch=batch, input_size=input_size)
        for message in reading.messages(precision):
            note(f"{source}: {message}")
        sources.append(reading.layers)
    typed = (with_batch(parse_layer(spec), batch) for spec in layer_specs or ())
    layers = _joined([*sources, with_distinct_names(typed)])
    return layers if filter is None else _matching(layers, filter)


def _joined(sources: Sequence[list[Layer]]) -> list[Layer]:
    """Suites of one name from different files stay apart, as their totals must."""
    taken: Counter[str] = Counter()
    joined = []
    for layers in sources:
        suites = dict.fromkeys(layer.suite for layer in layers)
        names = {suite: distinct_name(suite, taken) for suite in suites}
        for layer in layers:
            name = names[layer.suite]
            joined.append(layer if name == layer.suite else replace(layer, suite=name))
    return joined


def compile_filter(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"--filter {pattern!r}: not a regular expression: {error}") from None


def _matching(layers: list[Layer], pattern: str) -> list[Layer]:
    matches = compile_filter(pattern).search
    chosen = [layer for layer in layers if matches(layer.name)]
    if not chosen:
        names = ", ".join(repr(layer.name) for layer in layers[:5])
        raise InputError(f"--filter {pattern!r} matches no layer; the names begin {names}")
    return chosen
