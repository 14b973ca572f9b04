"""What is known of one implementation on one problem and device, and its form as JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from kbench.host import cpu_name
from kbench.impls.base import Case, KnobValue, Params
from kbench.problem import Problem

FORMAT_VERSION = 1
#: The values to which a search holds some knobs.
Allowed = Mapping[str, Sequence[KnobValue]]


class Trial(NamedTuple):
    params: Params
    cost: float | None  #: its time over the default's; None if it was wrong or did not run


@dataclass(frozen=True)
class Key:
    """All that can change a winner, besides the kernel source."""

    device: str
    driver: str
    threads: int  #: 0 on a GPU, where the host's threads make no difference
    impl: str
    layout: str
    precision: str
    weights: str
    cache: str
    error_limit: float
    problem: Problem

    @classmethod
    def of(cls, impl: str, case: Case, cache: str, device: str, driver: str) -> Self:
        target = case.target
        on_gpu = device != cpu_name() and target.on_gpu
        weights = "included" if case.weights_included else "prepared"
        modes = case.layout, case.precision, weights, cache, float(case.error_limit)
        return cls(device, driver, 0 if on_gpu else target.threads, impl, *modes, case.problem)


@dataclass(frozen=True)
class Record:
    key: Key
    source: str  #: a hash of the default's kernels and knobs
    default: Params
    default_ms: float
    params: Params  #: the winner, which is the default until another beats it
    params_source: str  #: a hash of the winner's kernels
    ms: float  #: timed together with `default_ms`
    trials: tuple[Trial, ...] = ()
    finished: bool = False

    @property
    def gain(self) -> float:
        return self.default_ms / self.ms

    @property
    def merit(self) -> tuple[float, ...]:
        """The gain comes first: times from different days or machines do not compare."""
        return self.gain, len(self.trials), -self.ms


def encode(record: Record) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(record)}, sort_keys=True)


def decode(text: str | bytes) -> Record:
    """Raises ValueError with the cause."""
    try:
        fields = json.loads(text)
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"it has format {version!r}, and this kbench reads {FORMAT_VERSION}")
        key = fields.pop("key")
        key = Key(**key | {"problem": Problem(**key["problem"])})
        trials = tuple(Trial(*trial) for trial in fields.pop("trials", ()))
        record = Record(key=key, trials=trials, **fields)
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from None
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"its fields are not a record's ({error})") from None
    _check(record)
    return record


def _check(record: Record) -> None:
    key = record.key
    names = key.device, key.driver, key.impl, key.layout, key.precision, key.weights, key.cache
    if not all(isinstance(name, str) for name in (*names, record.source, record.params_source)):
        raise ValueError("names and hashes must be text")
    if type(key.threads) is not int or not isinstance(record.finished, bool):
        raise ValueError("threads must be a whole number, and finished true or false")
    costs = [trial.cost for trial in record.trials if trial.cost is not None]
    if not all(map(_is_positive, (record.ms, record.default_ms, key.error_limit, *costs))):
        raise ValueError("times and the error limit must be numbers above 0")
    for params in (record.params, record.default, *(trial.params for trial in record.trials)):
        if not isinstance(params, dict) or any(type(v) not in (int, str) for v in params.values()):
            raise ValueError("knobs must be whole numbers or text")


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < math.inf
