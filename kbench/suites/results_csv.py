"""kbench's own CSV, from `run` or `shapes`."""

from dataclasses import replace

from kbench.results.csvfile import read_layers
from kbench.suites.suite import Reading, Source


def read(source: Source) -> Reading:
    layers = read_layers(source.path)
    return Reading([replace(layer, suite=layer.suite or source.name) for layer in layers])
