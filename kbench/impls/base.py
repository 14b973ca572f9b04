"""What a plugin implements: an `Implementation`, and the `Convolution` that it prepares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from kbench import host
from kbench.errors import Unsupported
from kbench.layouts import DEFAULT_LAYOUTS, Array, shape_in
from kbench.precision import PRECISIONS
from kbench.problem import Problem
from kbench.target import Target

KnobValue = int | str
Params = Mapping[str, KnobValue]


@dataclass(frozen=True)
class Case:
    """A problem, in one layout and precision, on one target."""

    problem: Problem
    layout: str
    precision: str
    target: Target
    tolerance: float | None = None  #: replaces the precision's limit on `rel_error`
    weights_included: bool = False  #: whether `load_weights` is timed with every run

    @property
    def dtype(self) -> str:
        return PRECISIONS[self.precision].dtype

    @property
    def error_limit(self) -> float:
        return self.tolerance or PRECISIONS[self.precision].rel_error

    @property
    def input_shape(self) -> tuple[int, ...]:
        return shape_in(self.layout, self.problem.input_shape)

    @property
    def output_shape(self) -> tuple[int, ...]:
        return shape_in(self.layout, self.problem.output_shape)


class TighterLimits(Unsupported):
    """From `prepare`: the built kernel allows less than the device said. `target` has the truth."""

    def __init__(self, reason: str, target: Target) -> None:
        super().__init__(reason)
        self.target = target


class Ceilings(NamedTuple):
    """A device's measured limits."""

    gflops: Mapping[str, float]  #: by arithmetic unit
    bandwidth_gbps: float


class Convolution(ABC):
    """One prepared convolution. Arrays are C-contiguous, in the case's layout and type.

    The harness calls `load_weights` and `set_input` before the first `run`.
    """

    #: Scratch memory that `run` uses, besides the input, the output and the packed weights.
    workspace_bytes: int = 0
    #: FLOPs of the multiplications that `run` really does, where known, and the unit doing them.
    executed_flops: int | None = None
    unit: str = "fma"
    #: Whether `device_ms` times a run. Otherwise the host's clock does.
    has_device_clock: bool = False

    @abstractmethod
    def set_input(self, x: Array) -> None:
        """Copy a new input in, for the next run."""

    @abstractmethod
    def run(self) -> None:
        """Compute the output, and return when it is finished."""

    @abstractmethod
    def output(self) -> Array:
        """A copy of the last run's output."""

    def load_weights(self) -> None:  # noqa: B027
        """Pack or transform the weights, and return when finished. It can be repeated."""

    def poison(self) -> None:  # noqa: B027
        """Fill the output and the scratch with NaN, so that anything left unwritten shows."""

    def overrun(self) -> str | None:
        """The name of a buffer whose guard zone was written to, if any."""
        return None

    def device_ms(self, *, with_weights: bool = False) -> float:
        """Run once, after `load_weights` if asked, and give the time by the device's clock."""
        raise NotImplementedError

    def evict(self) -> None:  # noqa: B027
        """Empty the caches of a device that has its own. The harness empties the host's."""

    def stage_ms(self) -> dict[str, float]:
        """Run once and give each stage's time, or give nothing if there is only one stage."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release what the convolution holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Implementation(ABC):
    """An algorithm on a backend. Its entry point gives its name."""

    layouts: ClassVar[Sequence[str]] = DEFAULT_LAYOUTS
    precisions: ClassVar[Sequence[str]] = ("fp32",)
    #: Each knob's name and meaning.
    knobs: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def prepare(self, case: Case, params: Params, w: Array, bias: Array | None) -> Convolution:
        """Compile and allocate. `w` is OHWI for `nhwc`, and otherwise OIHW."""

    def absence(self, target: Target) -> str | None:
        """Why nothing at all can run on this target. A default run then leaves it out."""
        return None

    def configure(self, case: Case, pinned: Params) -> Params:
        """Complete the pinned knobs with defaults, or raise Unsupported with the reason.

        It neither compiles nor allocates. Given its own result, it returns that unchanged.
        """
        return {knob: values[0] for knob, values in self.candidates(case).items()} | dict(pinned)

    def candidates(self, case: Case) -> Mapping[str, Sequence[KnobValue]]:
        """The values that `kbench tune` tries. `configure` refuses combinations that do not fit."""
        return {}

    def estimate(self, case: Case, params: Params) -> float | None:
        """A guess at the time with these knobs, in any unit. `kbench tune` is led by it."""
        return None

    def precompile(self, case: Case, params: Params) -> None:  # noqa: B027
        """Fill the compiler's disk cache, so that `prepare` is quick in another process."""

    def memory_bytes(self, case: Case, params: Params) -> int:
        """About how much of the host's memory `prepare` takes."""
        return 2 * case.problem.elements * PRECISIONS[case.precision].item_bytes

    def device_name(self, target: Target) -> str:
        """The processor that does the work."""
        return host.cpu_name()

    def driver(self, target: Target) -> str:
        """The library or driver that does the work, with its version."""
        return ""

    def fingerprint(self, case: Case, params: Params) -> str:
        """A hash of the kernel source. A tuned time is trusted only while this stays the same."""
        return ""

    def ceilings(self, target: Target) -> Ceilings | None:
        """Measure the limits of the processor that `device_name` names."""
        return None
