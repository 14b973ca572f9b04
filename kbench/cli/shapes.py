"""`kbench shapes`: print the resolved layers and run nothing."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from kbench.cli.suite_options import Batch, Filter, From, InputSize, LayerSpecs, Suites, resolve
from kbench.problem import Layer
from kbench.suites import to_yaml
from kbench.suites.suite import pair_text

HEADERS = ("layer", "count", "input", "output", "kernel", "padding", "other", "MFLOP")


class Output(StrEnum):
    TABLE = "table"
    CSV = "csv"
    YAML = "yaml"


def command(
    suites: Suites = None,
    layer_specs: LayerSpecs = None,
    source_format: From = None,
    filter: Filter = None,
    batch: Batch = None,
    input_size: InputSize = None,
    format: Annotated[Output, typer.Option(help="yaml gives an editable suite.")] = Output.TABLE,
) -> None:
    """Print the layers of suites, models or logs, and run nothing."""
    layers = resolve(suites, layer_specs, source_format, filter, batch, input_size)
    if format is Output.CSV:
        from kbench.results.csvfile import write_layers

        write_layers(layers, sys.stdout)
    elif format is Output.YAML:
        sys.stdout.write(to_yaml(layers))
    else:
        by_suite: dict[str, list[Layer]] = {}
        for layer in layers:
            by_suite.setdefault(layer.suite, []).append(layer)
        print("\n\n".join(map(_section, by_suite.values())))


def _section(layers: list[Layer]) -> str:
    from kbench.report.text import literal, table
    from kbench.suites.recorded import recorded_table

    uses = sum(layer.count for layer in layers)
    gflop = sum(layer.count * layer.problem.flops for layer in layers) / 1e9
    noun = "layer" if len(layers) == 1 else "layers"
    total = f"{literal(layers[0].suite)}: {len(layers)} {noun}, {uses} by count, {gflop:.4g} GFLOP"
    parts = (table(HEADERS, [_cells(layer) for layer in layers]), total, recorded_table(layers))
    return "\n\n".join(part for part in parts if part)


def _cells(layer: Layer) -> list[str]:
    p = layer.problem
    other = {
        f"stride {pair_text(p.stride_h, p.stride_w)}": p.stride_h * p.stride_w > 1,
        f"dilation {pair_text(p.dilation_h, p.dilation_w)}": p.dilation_h * p.dilation_w > 1,
        f"groups {p.groups}": p.groups > 1,
        "no bias": not p.bias,
        p.activation: p.activation != "none",
    }
    even = p.padding[:2] == p.padding[2:]
    return [
        layer.name,
        str(layer.count),
        "x".join(map(str, p.input_shape)),
        "x".join(map(str, p.output_shape[1:])),
        f"{p.kernel_h}x{p.kernel_w}",
        pair_text(p.pad_top, p.pad_left) if even else ",".join(map(str, p.padding)),
        ", ".join(text for text, applies in other.items() if applies),
        f"{p.flops / 1e6:.{1 if p.flops >= 1e5 else 4}f}",
    ]
