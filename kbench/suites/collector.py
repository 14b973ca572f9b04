"""Gathers an importer's records: merges identical layers, and counts what is left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any

from kbench.problem import ACTIVATIONS, Layer, Problem, Record
from kbench.suites import limits
from kbench.suites.suite import Reading, shape_name

THREE_D = "3-D convolution"
TRANSPOSED = "transposed convolution"
BACKWARD = "backward convolution"
OTHER_OPERATOR = "not a convolution"
UNKNOWN_SHAPE = "convolution whose shape could not be inferred"

_DTYPES = {"f32": "float32", "f16": "float16", "bf16": "bfloat16", "s8": "int8", "u8": "uint8"}
_DTYPES |= {"float": "float32", "double": "float64", "": "float32"}
_NUMBERS = attrgetter(*(f.name for f in fields(Problem) if f.name != "activation"))


class Skip(Exception):
    """A sound record of something that kbench does not run. The message is the reason."""


@dataclass
class _Merged:
    name: str
    count: int = 0
    recorded: list[Record] = field(default_factory=list)


class Collector:
    def __init__(self, suite: str, batch: int | None = None) -> None:
        self._suite, self._batch = suite, batch
        self._problems: dict[tuple[object, ...], Problem] = {}
        self._merged: dict[Problem, _Merged] = {}
        self._skipped: Counter[str] = Counter()
        self._malformed: list[str] = []
        self._dtypes: set[str] = set()
        self._notes: dict[str, None] = {}

    @contextmanager
    def record(self, where: str) -> Iterator[None]:
        """Read one record inside this; one that raises is counted, and reading goes on."""
        try:
            yield
        except Skip as skip:
            self.skip(str(skip))
        except KeyError as error:
            self._malformed.append(f"{where}: {error.args[0]} is missing")
        except ValueError as error:
            self._malformed.append(f"{where}: {error}")
        except (IndexError, TypeError, AttributeError, ArithmeticError, RecursionError):
            self._malformed.append(f"{where}: its fields are not those of the format")

    def skip(self, reason: str) -> None:
        self._skipped[reason] += 1

    def note(self, note: str) -> None:
        self._notes[note] = None

    def activation(self, fused: str) -> str:
        """A source's fused activation if kbench has it, and otherwise none, with a note."""
        if fused.lower() in ACTIVATIONS:
            return fused.lower()
        self.note(f"the fused activation {fused} is left out")
        return "none"

    def add(
        self,
        *,
        name: str = "",
        count: int = 1,
        dtype: str = "float32",
        recorded: Record | None = None,
        output: tuple[int, int] | None = None,
        **keys: Any,
    ) -> None:
        """Add a layer by the keys of `Problem.create`, with pairs as tuples.

        `output` is the height and width that the source states, which must follow from the keys.
        """
        if self._batch not in (None, keys["batch"]):
            keys["batch"] = self._batch
            if recorded:
                self.note("recorded times for another batch are left out")
            recorded = None
        problem = self._problem(keys)
        if output is not None and output != (problem.out_height, problem.out_width):
            raise ValueError(
                f"the output is stated as {output}, but the other values give "
                f"{(problem.out_height, problem.out_width)}"
            )
        if (merged := self._merged.get(problem)) is None:
            merged = self._merged[problem] = _Merged(name.strip() or shape_name(problem))
        merged.count += count
        if recorded:
            merged.recorded.append(recorded)
        self._dtypes.add(_DTYPES.get(dtype.lower(), dtype.lower()))

    def _problem(self, keys: dict[str, Any]) -> Problem:
        """Logs repeat a few shapes many times, so each is validated once."""
        identity = tuple(keys.items())
        if (problem := self._problems.get(identity)) is None:
            problem = Problem.create(**keys)
            if max(_NUMBERS(problem)) >= 10**limits.DIGITS:
                raise ValueError(f"a number has more than the limit of {limits.DIGITS} digits")
            self._problems[identity] = problem
        return problem

    def reading(self) -> Reading:
        layers = [
            Layer(self._suite, merged.name, problem, max(1, merged.count), tuple(merged.recorded))
            for problem, merged in self._merged.items()
        ]
        skipped = self._skipped.copy()
        if self._malformed:
            first = "the first at " if len(self._malformed) > 1 else ""
            skipped[f"malformed ({first}{self._malformed[0]})"] = len(self._malformed)
        return Reading(layers, skipped, list(self._notes), self._dtypes - {"float32"})


def planar(values: Any, fill: int = 1) -> tuple[int, ...]:
    """Per-axis values as height and width: a 1-D convolution runs at height 1."""
    return (fill, *values) if len(values) == 1 else tuple(values)


def tflite_channels(channels: int, weights: Sequence[int], *, depthwise: bool) -> dict[str, Any]:
    """A layer's channels and groups, from weights that are OHWI or, depthwise, [1, H, W, O]."""
    filters, _, _, depth = weights
    if depth % channels if depthwise else channels % depth:
        raise ValueError(f"the weights do not fit {channels} channels")
    outputs, groups = (depth, channels) if depthwise else (filters, channels // depth)
    return {"in_channels": channels, "out_channels": outputs, "groups": groups}
