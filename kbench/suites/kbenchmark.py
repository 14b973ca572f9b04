"""The `.config` files of Samsung ONE's kbenchmark: a section of `key: value` lines a layer."""

import re

from kbench.suites.collector import (
    OTHER_OPERATOR,
    THREE_D,
    TRANSPOSED,
    Collector,
    Skip,
    tflite_channels,
)
from kbench.suites.fields import whole
from kbench.suites.suite import Reading, Source

_HEADING = re.compile(rb"# ?([A-Z][A-Z0-9_]{0,60}), Total count")
_NOT_RUN = {"TRANSPOSE_CONV": TRANSPOSED, "CONV_3D": THREE_D}


def read(source: Source) -> Reading:
    collector = Collector(source.name, source.batch)
    operators = {heading.decode() for heading in _HEADING.findall(source.data)}
    for number, index, section in _sections(source):
        with collector.record(f"line {number}, section [{index}]"):
            if operators and not operators & {"CONV_2D", "DEPTHWISE_CONV_2D"}:
                raise Skip(_NOT_RUN.get(min(operators), OTHER_OPERATOR))
            _add(collector, index, section)
    return collector.reading()


def _sections(source: Source) -> list[tuple[int, str, dict[str, str]]]:
    sections: list[tuple[int, str, dict[str, str]]] = []
    for number, line in source.lines():
        line = line.partition("#")[0].strip()
        if line.startswith("[") and line.endswith("]"):
            sections.append((number, line[1:-1].strip(), {}))
        elif sections:
            key, _, value = line.partition(":")
            sections[-1][2][key.strip().lower()] = value.strip()
    return sections


def _add(collector: Collector, index: str, section: dict[str, str]) -> None:
    def shape(key: str) -> list[int]:
        items = section[key].strip("[]").split(",")
        if len(items) != 4:
            raise ValueError(f"{key} must have 4 numbers, not {len(items)}")
        return [whole(item) for item in items]

    depthwise = "input0" in section
    data, weights, bias = (
        ("input0", "input1", "input2") if depthwise else ("input", "weights", "bias")
    )
    batch, height, width, channels = shape(data)
    _, kernel_h, kernel_w, _ = shape(weights)
    _, out_height, out_width, _ = shape("output0")
    collector.add(
        name=f"{'depthwise' if depthwise else 'conv'}{index}",
        batch=batch,
        **tflite_channels(channels, shape(weights), depthwise=depthwise),
        size=(height, width),
        kernel=(kernel_h, kernel_w),
        stride=(whole(section["stride_h"]), whole(section["stride_w"])),
        dilation=(whole(section.get("dilation_h", "1")), whole(section.get("dilation_w", "1"))),
        padding=section["padding"],
        bias=bias in section,
        activation=collector.activation(section.get("fused_act") or "none"),
        dtype=section.get(f"{data}_type", ""),
        output=(out_height, out_width),
    )
