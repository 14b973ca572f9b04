"""Suites in YAML, with all of a file's mistakes reported at once."""

from collections.abc import Collection, Iterator
from itertools import product
from math import prod
from typing import Any, NamedTuple

from kbench.errors import InputError
from kbench.problem import Layer, ProblemError
from kbench.suites import limits
from kbench.suites.fields import PARSERS, build_layer, unknown_key
from kbench.suites.suite import Reading, Source, pair_text
from kbench.suites.yaml_tree import Node, YamlError, parse

SUITE_KEYS = ("name", "description", "defaults", "layers")
SHAPE_KEYS = tuple(key for key in PARSERS if key != "name")
LAYER_KEYS = (*PARSERS, "sweep")

#: How a swept key appears in a layer's name, where that is not the key itself.
_LABELS = {"in_channels": "in", "out_channels": "out", "size": "", "activation": ""}
_LABELS |= {"batch": "n", "kernel": "k", "stride": "s", "dilation": "d", "groups": "g"}


class Setting(NamedTuple):
    """A parsed value and its line. The value is None if it was a mistake, already reported."""

    value: Any
    line: int


class Entry(NamedTuple):
    """One item of `layers`, before its sweep is expanded."""

    suite: str
    line: int
    where: str
    settings: dict[str, Setting]
    sweep: dict[str, list[Setting]]


def read(source: Source) -> Reading:
    reader = _Reader()
    layers: list[Layer] = []
    try:
        roots = parse(source.data)
        entries = [entry for root in roots for entry in reader.entries(root, source.name)]
        layers = [layer for entry in entries for layer in reader.expand(entry)]
    except YamlError as error:
        reader.report(error.line, error.cause)
    if not layers and not reader.mistakes:
        reader.report(1, "layers: the file has no layers")
    if reader.mistakes:
        raise InputError(_listing(source, reader.mistakes))
    return Reading(layers)


def _listing(source: Source, mistakes: Collection[tuple[int, str]]) -> str:
    shown = sorted(mistakes)[: limits.MISTAKES_SHOWN]
    lines = [f"{source.path}:{line}: {message}" for line, message in shown]
    if len(mistakes) > len(shown):
        lines.append(f"and {len(mistakes) - len(shown)} more")
    if len(mistakes) > 1:
        lines.insert(0, f"{len(mistakes)} mistakes")
    return "\n".join(lines)


class _Reader:
    def __init__(self) -> None:
        self.mistakes: set[tuple[int, str]] = set()
        self.swept = 0

    def report(self, line: int, message: str) -> None:
        self.mistakes.add((line, message if message.isprintable() else repr(message)))

    def entries(self, root: Node, suite: str) -> Iterator[Entry]:
        """The items of one document, which is a suite or only its list of layers."""
        if root.text is not None:
            self.report(root.line, "layers: the file has no layers; expected `layers:` and a list")
            return
        top = {"layers": (root.line, root)} if root.pairs is None else self.mapping(root, "")
        for key, (line, node) in top.items():
            if key not in SUITE_KEYS and not node.holds_template():
                cause = unknown_key(key, SUITE_KEYS)
                if key in SHAPE_KEYS:
                    cause = "unknown key here; it belongs under `defaults` or in a layer"
                self.report(line, f"{key}: {cause}")
        if "name" in top:
            suite = self.setting("name", *top["name"], "").value or suite
        defaults = {}
        if "defaults" in top:
            found = self.known(top["defaults"][1], SHAPE_KEYS, "defaults: ")
            defaults = {key: self.setting(key, *found[key], "defaults: ") for key in found}
        line, listed = top.get("layers", (root.line, Node(root.line, items=[])))
        if listed.pairs or listed.text:
            self.report(line, "layers: must be a list, with a dash before each layer")
        elif not listed.items:
            self.report(line, "layers: the file has no layers")
        for number, node in enumerate(listed.items or (), start=1):
            if node.pairs is None:
                self.report(node.line, f"layer {number}: must be keys with values")
            else:
                yield self.entry(node, number, suite, defaults)

    def entry(self, node: Node, number: int, suite: str, defaults: dict[str, Setting]) -> Entry:
        name = next((value.text for key, value in node.pairs or () if key.text == "name"), None)
        where = f"layer {name or number}: "
        found = self.known(node, LAYER_KEYS, where)
        sweep = self.sweep(found.pop("sweep")[1], where) if "sweep" in found else {}
        written = {key.text for key, _ in node.pairs or ()}
        for key in sweep.keys() & written:
            self.report(found[key][0], f"{where}{key}: is both set and swept")
        settings = {key: self.setting(key, *found[key], where) for key in found}
        return Entry(suite, node.line, where, defaults | settings, sweep)

    def sweep(self, node: Node, where: str) -> dict[str, list[Setting]]:
        where += "sweep: "
        axes = {}
        for key, (line, values) in self.known(node, SHAPE_KEYS, where).items():
            if not values.items:
                self.report(line, f"{where}{key}: must be a list of values, such as [8, 16]")
            axes[key] = values.items or []
        self.swept += prod(len(values) or 1 for values in axes.values())
        if self.swept > limits.SWEPT_LAYERS:
            raise YamlError(
                node.line,
                f"{where}gives {self.swept:,} layers, past the limit of {limits.SWEPT_LAYERS:,}",
            )
        return {
            key: [self.setting(key, value.line, value, where) for value in values]
            for key, values in axes.items()
        }

    def expand(self, entry: Entry) -> Iterator[Layer]:
        """One layer per combination of the sweep."""
        for combination in product(*entry.sweep.values()):
            swept = dict(zip(entry.sweep, combination, strict=True))
            settings = entry.settings | swept
            values = {key: s.value for key, s in settings.items() if s.value is not None}
            mistaken = settings.keys() - values.keys()
            if swept and values.get("name"):
                labels = (_label(key, setting.value) for key, setting in swept.items())
                values["name"] = "_".join([values["name"], *labels])
            try:
                yield build_layer(entry.suite, _stand_ins(mistaken, values) | values)
            except ProblemError as error:
                if error.key == "kernel" and mistaken & {"size", "padding", "dilation"}:
                    continue
                line = settings[error.key].line if error.key in settings else entry.line
                self.report(line, f"{entry.where}{error}")

    def setting(self, key: str, line: int, node: Node, where: str) -> Setting:
        try:
            texts = [item.text for item in node.items or () if item.text is not None]
            if node.pairs is not None or len(texts) < len(node.items or ()):
                raise ValueError("must be a value or a flat list of values")
            return Setting(PARSERS[key](texts if node.text is None else node.text), line)
        except ValueError as error:
            self.report(line, f"{where}{key}: {error}")
            return Setting(None, line)

    def known(self, node: Node, keys: Collection[str], where: str) -> dict[str, tuple[int, Node]]:
        found = self.mapping(node, where)
        for key in found.keys() - keys:
            self.report(found.pop(key)[0], f"{where}{key}: {unknown_key(key, keys)}")
        return found

    def mapping(self, node: Node, where: str) -> dict[str, tuple[int, Node]]:
        """Each key's line and value, with `<<` merged in."""
        if node.pairs is None and node.text != "":
            self.report(node.line, f"{where}must be keys with values")
        merged: dict[str, tuple[int, Node]] = {}
        own: dict[str, tuple[int, Node]] = {}
        for key, value in node.pairs or ():
            if key.text is None:
                self.report(key.line, f"{where}a key must be a word")
            elif key.text == "<<":
                for base in value.items or [value]:
                    merged = self.mapping(base, f"{where}<<: ") | merged
            elif key.text in own:
                first = own[key.text][0]
                self.report(key.line, f"{where}{key.text}: duplicate key, first on line {first}")
            else:
                own[key.text] = key.line, value
        return merged | own


def _stand_ins(mistaken: Collection[str], values: dict[str, Any]) -> dict[str, int]:
    """Harmless values in place of mistaken ones, so that the rest of a layer is still checked."""
    groups = values.get("groups", 1)
    harmless = {"in_channels": groups, "out_channels": groups, "size": 1, "kernel": 1}
    return {key: harmless[key] for key in mistaken if key in harmless}


def _label(key: str, value: object) -> str:
    if isinstance(value, tuple):
        value = pair_text(*value[:2]) if value[:2] == value[-2:] else "x".join(map(str, value))
    return f"{_LABELS.get(key, key)}{value}"
