"""oneDNN verbose logs. Columns move between versions, so fields are found by what they hold."""

import re

from kbench.suites.benchdnn import fused_activation, parse_descriptor
from kbench.suites.collector import BACKWARD, OTHER_OPERATOR, TRANSPOSED, Collector, Skip
from kbench.suites.suite import Reading, Source

_SOURCE_TYPE = re.compile(r"\bsrc[_:]([a-z]+\d\w*):")
_BIAS = re.compile(r"\bf?bia[_:](?!:?undef)")
_POST_OPS = re.compile(r"post[-_]ops:([^\s,]+)")


def read(source: Source) -> Reading:
    collector = Collector(source.name, source.batch)
    for number, line in source.lines():
        fields = line.split(",")
        if "_verbose," in line and "exec" in fields:
            with collector.record(f"line {number}"):
                _add(collector, line, fields)
    return collector.reading()


def _add(collector: Collector, line: str, fields: list[str]) -> None:
    if "deconvolution" in fields:
        raise Skip(TRANSPOSED)
    if "convolution" not in fields:
        raise Skip(OTHER_OPERATOR)
    if ",backward" in line:
        raise Skip(BACKWARD)
    dtype, post_ops = _SOURCE_TYPE.search(line), _POST_OPS.search(line)
    collector.add(
        **parse_descriptor(line.rstrip(",").split(",")[-2].strip()),
        bias=bool(_BIAS.search(line)),
        activation=fused_activation(post_ops[1]) if post_ops else "none",
        dtype=dtype[1] if dtype else "",
    )
