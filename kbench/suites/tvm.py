"""AutoTVM and TopHub logs, in record versions 0.1 and 0.2."""

import json
import math
from typing import Any

from kbench.problem import Record
from kbench.suites.collector import (
    BACKWARD,
    OTHER_OPERATOR,
    THREE_D,
    TRANSPOSED,
    Collector,
    Skip,
    planar,
)
from kbench.suites.suite import Reading, Source

_PACKED = "convolution on packed or transformed tensors"
_SKIPPED_TASKS = {"transpose": TRANSPOSED, "conv3d": THREE_D, "backward": BACKWARD}
_SKIPPED_TASKS |= dict.fromkeys(("without_", "bitserial", "hwcn", "hwnc", "_nwc"), _PACKED)
_SKIPPED_TASKS |= {"deformable": OTHER_OPERATOR}


def read(source: Source) -> Reading:
    collector = Collector(source.name, source.batch)
    for number, line in source.lines():
        with collector.record(f"line {number}"):
            try:
                record = json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(f"not JSON at column {error.colno}") from None
            _add(collector, record)
    return collector.reading()


def _add(collector: Collector, record: dict[str, Any]) -> None:
    if "i" in record:
        target, task, arguments, _, _, config = record["i"]
        algorithm, knobs, result = config.get("t") or "direct", config["e"], record["r"]
    else:
        target, task, arguments = record["input"][:3]
        algorithm, knobs, result = task, record["config"]["entity"], record["result"]
    if "conv" not in task:
        raise Skip(OTHER_OPERATOR)
    if any(len(tensor) != 3 for tensor in arguments[:2]):
        raise ValueError("a tensor is not [TENSOR, shape, dtype]")
    (_, data, dtype), (_, kernel, _) = arguments[:2]
    for word, reason in _SKIPPED_TASKS.items():
        if word in task:
            raise Skip(reason)
    keys = _keys(task, data, kernel, arguments[2:])
    recorded = _recorded(target, algorithm, dtype, knobs, result, keys["size"][0])
    if recorded is None:
        collector.note("some trials failed in TVM, and so carry no time")
    # A log repeats a shape per device and per trial, which says nothing of a network's use of it.
    collector.add(**keys, bias=False, count=0, dtype=str(dtype), recorded=recorded)


def _keys(task: str, data: list[int], kernel: list[int], rest: list[Any]) -> dict[str, Any]:
    if len(data) > 4 or len(kernel) > 4:
        raise Skip(_PACKED)
    depthwise = "depthwise" in task
    if "nhwc" in task.lower() or "NHWC" in rest:
        data = [data[i] for i in (0, 3, 1, 2)]
        kernel = [kernel[i] for i in ((2, 3, 0, 1) if depthwise else (3, 2, 0, 1))]
    groups = data[1] if depthwise else data[1] // kernel[1]
    if data[1] != (kernel[0] if depthwise else groups * kernel[1]):
        raise ValueError(f"the kernel {kernel} does not fit {data[1]} channels")
    axes = len(data) - 2
    stride, padding, dilation = ([v] * axes if isinstance(v, int) else v for v in rest[:3])
    if axes == 1 and not isinstance(padding, str):
        padding = [0, padding[0], 0, padding[-1]]
    return {
        "batch": data[0],
        "in_channels": data[1],
        "out_channels": kernel[0] * kernel[1] if depthwise else kernel[0],
        "groups": groups,
        "size": planar(data[2:]),
        "kernel": planar(kernel[2:]),
        "stride": planar(stride),
        "dilation": 1 if isinstance(dilation, str) else planar(dilation),  # early logs have none
        "padding": padding if isinstance(padding, str) else tuple(padding),
    }


def _recorded(
    target: str, algorithm: str, dtype: str, knobs: list[Any], result: list[Any], height: int
) -> Record | None:
    seconds, error_number = result[:2]
    if error_number or not 0 < (ms := 1000 * sum(seconds) / len(seconds)) < math.inf:
        return None
    kind, *options = target.split()
    identity = sorted(option for option in options if option.startswith(("-device=", "-model=")))
    record: dict[str, str | int | float] = {
        "target": " ".join([kind, *(option.partition("=")[2] for option in identity)]),
        "algorithm": str(algorithm),
        "dtype": str(dtype),
        "ms": ms,
    }
    if "winograd" in algorithm:
        tiles = (int(knob[2]) for knob in knobs if knob[0] == "tile_size")
        record["tile"] = next(tiles, None) or _default_tile(target, height)
    return record


def _default_tile(target: str, height: int) -> int:
    """The Winograd tile that TVM chose before it was a knob."""
    if "mali" in target:
        return 4 if height % 4 == 0 else 2
    if target.startswith(("cuda", "opencl")):
        return 4 if height % 8 == 0 else 2
    return 4 if "arm_cpu" in target else 2
