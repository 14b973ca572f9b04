"""`kbench shapes`: print the resolved layers and run nothing."""

import gc
import sys
from enum import StrEnum
from itertools import starmap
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
    gc.set_threshold(200_000)  # a large log is many small objects, none of them garbage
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
    from kbench.report.recorded import recorded_table
    from kbench.report.text import literal, table

    uses = sum(layer.count for layer in layers)
    costed = [(layer, layer.problem.flops) for layer in layers]
    gflop = sum(layer.count * flops for layer, flops in costed) / 1e9
    noun = "layer" if len(layers) == 1 else "layers"
    total = f"{literal(layers[0].suite)}: {len(layers)} {noun}, {uses} by count, {gflop:.4g} GFLOP"
    parts = (table(HEADERS, starmap(_cells, costed)), total, recorded_table(layers))
    return "\n\n".join(part for part in parts if part)


def _cells(layer: Layer, flops: int) -> list[str]:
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
        f"{p.batch}x{p.in_channels}x{p.height}x{p.width}",
        f"{p.out_channels}x{p.out_height}x{p.out_width}",
        f"{p.kernel_h}x{p.kernel_w}",
        pair_text(p.pad_top, p.pad_left) if even else ",".join(map(str, p.padding)),
        ", ".join(text for text, applies in other.items() if applies),
        f"{flops / 1e6:.{1 if flops >= 1e5 else 4}f}",
    ]
