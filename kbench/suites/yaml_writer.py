"""Layers as an editable YAML suite."""

from collections.abc import Iterable
from typing import Any

import yaml

from kbench.problem import PADDING_MODES, Layer, Problem

_DEFAULTS = {"batch": 1, "stride": 1, "dilation": 1, "groups": 1, "padding": "SAME"}
_DEFAULTS |= {"bias": True, "activation": "none", "count": 1}
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def to_yaml(layers: Iterable[Layer]) -> str:
    """One document a suite, and one line a layer, without the keys that are at their default."""
    suites: dict[str, list[dict[str, Any]]] = {}
    for layer in layers:
        suites.setdefault(layer.suite, []).append(_keys(layer))
    documents = []
    for name, entries in suites.items():
        lines = (f"  - {_dump(entry, flow=True)}" for entry in entries)
        documents.append(_dump({"name": name}, flow=False) + "layers:\n" + "".join(lines))
    return "---\n".join(documents)


def padding_value(p: Problem) -> str | int | list[int]:
    """Numbers for even padding, which they state best; else the mode that gives it, if any."""
    if p.padding[:2] == p.padding[2:]:
        return _pair(p.pad_top, p.pad_left)
    for mode in PADDING_MODES:
        if all(a.padding(mode) == (a.pad_before, a.pad_after) for a in (p.rows, p.columns)):
            return mode
    return list(p.padding)


def _keys(layer: Layer) -> dict[str, Any]:
    p = layer.problem
    keys = {
        "name": layer.name,
        "batch": p.batch,
        "in_channels": p.in_channels,
        "out_channels": p.out_channels,
        "size": _pair(p.height, p.width),
        "kernel": _pair(p.kernel_h, p.kernel_w),
        "stride": _pair(p.stride_h, p.stride_w),
        "dilation": _pair(p.dilation_h, p.dilation_w),
        "groups": p.groups,
        "padding": padding_value(p),
        "bias": p.bias,
        "activation": p.activation,
        "count": layer.count,
    }
    return {key: value for key, value in keys.items() if value != _DEFAULTS.get(key)}


def _pair(height: int, width: int) -> int | list[int]:
    return height if height == width else [height, width]


def _dump(mapping: dict[str, Any], *, flow: bool) -> str:
    return yaml.dump(
        mapping,
        Dumper=_DUMPER,
        default_flow_style=flow,
        sort_keys=False,
        allow_unicode=True,
        width=2**30,
    )
