"""kbench's own CSV, from `run` or `shapes`."""

from dataclasses import replace

from kbench.errors import InputError
from kbench.results.csvfile import read_layers
from kbench.suites.suite import Reading, Source


def read(source: Source) -> Reading:
    if not source.path.is_file():
        raise InputError(f"{source.path}: a CSV cannot be read from a pipe; save it to a file")
    layers = read_layers(source.path)
    return Reading([replace(layer, suite=layer.suite or source.name) for layer in layers])
