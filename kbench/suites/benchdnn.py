"""oneDNN's problem descriptors, such as `mb1ic64ih56oc64kh3ph1n"name*3"`, and files of them."""

import re
from functools import lru_cache
from reprlib import repr as brief
from typing import Any

from kbench.problem import Axis
from kbench.suites.collector import BACKWARD, THREE_D, TRANSPOSED, Collector, Skip
from kbench.suites.fields import whole
from kbench.suites.suite import Reading, Source

_WORD = re.compile(r'(?:"[^"]*"|[^\s#])+|#.*')
_DESCRIPTOR = re.compile(r"((?:(?:g|mb|[io]c|[iokspd][dhw])_*-?\d+|_)++)(?:n(.*))?")
_ENTRY = re.compile(r"([a-z]+)(-?\d+)")


def read(source: Source) -> Reading:
    collector = Collector(source.name, source.batch)
    options: dict[str, str] = {}
    for number, line in source.lines():
        for word in _WORD.findall(line):
            if word == "--reset":
                options.clear()
            elif word.startswith("--batch="):
                collector.skip("--batch= names another file; give that file to kbench too")
            elif word.startswith("--"):
                option, _, value = word[2:].partition("=")
                options[option] = value
            elif not word.startswith("#"):
                with collector.record(f"line {number}"):
                    collector.add(**_with_options(parse_descriptor(word), options))
    return collector.reading()


def _with_options(keys: dict[str, Any], options: dict[str, str]) -> dict[str, Any]:
    if "deconv" in options:
        raise Skip(TRANSPOSED)
    return keys | _option_keys(*(options.get(o, "") for o in ("dir", "mb", "attr-post-ops", "dt")))


@lru_cache(maxsize=256)
def _option_keys(directions: str, batches: str, post_ops: str, dtypes: str) -> dict[str, Any]:
    """What the driver's options set. Where one lists several values, the first that suits wins."""
    forward = [d for d in (directions or "FWD_B").upper().split(",") if "FWD" in d]
    if not forward:
        raise Skip(BACKWARD)
    batch = whole(batches.split(",")[0] or "0", least=0)
    return ({"batch": batch} if batch else {}) | {
        "bias": forward[0] == "FWD_B",
        "activation": fused_activation(post_ops.split(",")[0]),
        "dtype": re.split("[,:]", dtypes)[0],
    }


@lru_cache(maxsize=256)
def fused_activation(post_ops: str) -> str:
    """The activation that a list of post-ops, such as `eltwise_clip:0:6+sum`, starts with."""
    first = re.split("[+;]", post_ops.strip("'\""))[0].removeprefix("eltwise_")
    if re.fullmatch(r"relu(:0)*", first):
        return "relu"
    return "relu6" if re.fullmatch(r"clip(_v2)?:0:6|bounded_relu:6", first) else "none"


@lru_cache(maxsize=4096)
def parse_descriptor(descriptor: str) -> dict[str, Any]:
    """The keys for `Collector.add`. The result is shared, so callers leave it as it is."""
    if not (match := _DESCRIPTOR.fullmatch(descriptor)):
        raise ValueError(f"{brief(descriptor)} is not a descriptor")
    given = {key: int(value) for key, value in _ENTRY.findall(match[1].replace("_", ""))}
    axes: dict[str, dict[str, int]] = {}
    for key, value in given.items():
        axes.setdefault(key[1:], {})[key[0]] = value
    if "d" in axes:
        raise Skip(THREE_D)
    letter = "w" if "w" in axes else "h"
    height = width = _axis(axes.get(letter, {}), letter)
    if letter == "w":
        height = _axis(axes["h"], "h") if "h" in axes else Axis(1, 1, 1, 1)
    name = (match[2] or "").strip('"')
    counted = re.fullmatch(r"(.*)\*([1-9]\d{0,8})", name)
    return {
        "name": counted[1] if counted else name,
        "count": int(counted[2]) if counted else 1,
        "batch": given.get("mb", 2),
        "in_channels": given["ic"],
        "out_channels": given["oc"],
        "groups": given.get("g", 1),
        "size": (height.size, width.size),
        "kernel": (height.kernel, width.kernel),
        "stride": (height.stride, width.stride),
        "dilation": (height.dilation, width.dilation),
        "padding": (height.pad_before, width.pad_before, height.pad_after, width.pad_after),
    }


def _axis(given: dict[str, int], letter: str) -> Axis:
    for key in "ik":
        if key not in given:
            raise KeyError(key + letter)
    axis = Axis(given["i"], given["k"], given.get("s", 1), given.get("d", 0) + 1)
    if axis.stride < 1:
        raise ValueError(f"s{letter} must be at least 1")
    if out := given.get("o"):
        before = given.get("p", int((axis.reach(out) - axis.size) / 2))
    else:
        before = given.get("p", 0)
        out = int((axis.size - axis.span + 2 * before) / axis.stride) + 1
    after = max(0, axis.reach(out) - axis.size - before)
    # Far padding that no output reads makes no difference, so even padding is kept where it fits.
    for candidate in (before, after):
        padded = axis._replace(pad_before=before, pad_after=candidate)
        if before >= 0 and padded.out == out:
            return padded
    raise Skip("negative padding, which crops the input")
