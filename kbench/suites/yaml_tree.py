"""YAML as a tree of text with line numbers.

The tree is built from the parser's events, so that limits apply while reading, no tag constructs
anything, and no value is given a type (`010`, `no`, `1e3`) before its key is known.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from kbench.suites import limits

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TOO_DEEP = f"nested past the limit of {limits.NESTING} levels"
_HINTS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "replace the no-break spaces with plain ones",
    "```": "remove the ``` lines",
}


class YamlError(Exception):
    """A mistake after which the rest of the file cannot be read."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause


@dataclass(slots=True, eq=False)
class Node:
    """Text, a list (`items`) or a mapping (`pairs`, with duplicates and merges as written)."""

    line: int
    text: str | None = None
    items: list[Node] | None = None
    pairs: list[tuple[Node, Node]] | None = None
    #: The number of nodes here, and how deep they go, with aliases expanded.
    size: int = 1
    depth: int = 0
    #: Whether an alias refers to this node.
    aliased: bool = False

    def holds_template(self) -> bool:
        """Whether an alias refers to this node or to one inside it."""
        children = self.items or [value for _, value in self.pairs or ()]
        return self.aliased or any(child.holds_template() for child in children)


def parse(data: bytes) -> list[Node]:
    """The root of each document that is not empty."""
    try:
        return [root for root in _Composer(yaml.parse(data, _LOADER)).roots() if root.text != ""]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):  # libyaml's own limit, met while it looks ahead
            raise YamlError(line, _TOO_DEEP) from None
        cause = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
        nearby = b"".join(data.split(b"\n", line)[max(0, line - 2) : line])
        cause += "".join(f"; {hint}" for mark, hint in _HINTS.items() if mark.encode() in nearby)
        raise YamlError(line, cause) from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise YamlError(line, f"not UTF-8 text ({error.reason}); save it as UTF-8") from None


class _Composer:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, Node] = {}
        self.aliased_values = 0

    def roots(self) -> Iterator[Node]:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                yield self.compose(event, depth=0)

    def compose(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self.follow(str(event.anchor), line, depth)
        if event.tag and not _is_plain_tag(event.tag):
            raise YamlError(line, f"the tag {event.tag} has no meaning in a suite")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(line, text=event.value)
        else:
            _check_depth(depth + 1, line)
            node, children = Node(line, depth=1), []
            while not isinstance(inner := next(self.events), yaml.CollectionEndEvent):
                children.append(child := self.compose(inner, depth + 1))
                node.size += child.size
                node.depth = max(node.depth, child.depth + 1)
            if isinstance(event, yaml.SequenceStartEvent):
                node.items = children
            else:
                node.pairs = list(zip(children[::2], children[1::2], strict=True))
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def follow(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self.anchors:
            raise YamlError(line, f"*{anchor}: no anchor &{anchor} is complete before this line")
        node = self.anchors[anchor]
        node.aliased = True
        _check_depth(depth + node.depth, line)
        self.aliased_values += node.size
        if self.aliased_values > limits.ALIASED_VALUES:
            raise YamlError(
                line, f"aliases expand past the limit of {limits.ALIASED_VALUES:,} values"
            )
        return node


def _is_plain_tag(tag: str) -> bool:
    """`python/tuple` is how yaml.dump writes a pair; here it is a list like any other."""
    plain = ("str", "int", "bool", "seq", "map", "merge", "python/tuple")
    return tag.removeprefix("tag:yaml.org,2002:") in plain


def _check_depth(depth: int, line: int) -> None:
    if depth > limits.NESTING:
        raise YamlError(line, _TOO_DEEP)
