"""Layers from YAML suites, models and other tools' logs, a file a format."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kbench.errors import InputError
from kbench.problem import Layer
from kbench.resources import bundled
from kbench.suites import fields, formats
from kbench.suites.suite import Reading, Source, with_distinct_names
from kbench.suites.yaml_writer import to_yaml

__all__ = ["bundled_names", "from_torch", "load", "read", "to_yaml"]

Size = int | str | Sequence[int]

_log = logging.getLogger(__name__)


def bundled_names() -> list[str]:
    return sorted(path.stem for path in bundled("configs").glob("*.yaml"))


def load(
    source: str | Path,
    *,
    format: str | None = None,
    batch: int | None = None,
    input_size: Size | None = None,
) -> list[Layer]:
    """The layers of a file or of a bundled suite. What was skipped is logged as a warning."""
    return _logged(source, read(source, format=format, batch=batch, input_size=input_size))


def from_torch(module: Any, example_input: Any, *, name: str | None = None) -> list[Layer]:
    """The convolutions that a `torch.nn.Module` runs on a tensor, or on a tuple of arguments."""
    from kbench.suites.torch_module import read as trace

    name = name or type(module).__name__
    return _logged(name, _finish(name, trace(module, example_input, name), None))


def read(
    source: str | Path,
    *,
    format: str | None = None,
    batch: int | None = None,
    input_size: Size | None = None,
) -> Reading:
    """As `load`, but the skip counts and notes are returned with the layers."""
    size = None if input_size is None else _size(input_size)
    path = Path(source)
    if str(source) in bundled_names() and not path.is_file():
        path, format = bundled("configs") / f"{source}.yaml", "yaml"
    elif not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on an impossible name)
        raise InputError(_not_found(path))
    format, data = formats.open_file(path, format)
    reading = formats.read_as(format, Source(path, data, batch, size))
    if size and format not in ("onnx", "tflite"):
        reading.notes.append("--input-size applies to models only; these layers keep their sizes")
    return _finish(source, reading, batch)


def with_batch(layer: Layer, batch: int | None) -> Layer:
    if batch is None or batch == layer.problem.batch:
        return layer
    return replace(layer, problem=replace(layer.problem, batch=batch))


def _finish(source: str | Path, reading: Reading, batch: int | None) -> Reading:
    if not reading.layers:
        causes = "".join(f"\n  {message}" for message in reading.messages())
        raise InputError(f"{source}: no layers: it has no 1-D or 2-D forward convolution{causes}")
    reading.layers = with_distinct_names(with_batch(layer, batch) for layer in reading.layers)
    return reading


def _logged(source: str | Path, reading: Reading) -> list[Layer]:
    for message in reading.messages():
        _log.warning("%s: %s", source, message)
    return reading.layers


def _size(size: Size) -> tuple[int, int]:
    try:
        return fields.pair(list(map(str, size)) if isinstance(size, list | tuple) else str(size))
    except ValueError as error:
        raise InputError(f"--input-size: {error}") from None


def _not_found(path: Path) -> str:
    names = bundled_names()
    nearest = get_close_matches(path.stem.lower(), names, n=1)
    hint = f" (did you mean {nearest[0]}?)" if nearest else ""
    return f"{path}: no such file or bundled suite{hint}; bundled: {', '.join(names)}"
