"""The one path to a convolution that may be timed: refuse, prepare, verify."""

from contextlib import ExitStack
from dataclasses import dataclass

from kbench import host
from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case, Convolution, Params
from kbench.layouts import Array
from kbench.measure import pulse
from kbench.measure.data import Tensors, arrange, draw_nchw
from kbench.measure.reference import reference
from kbench.measure.verify import digest, verify
from kbench.precision import PRECISIONS
from kbench.problem import Problem


class Overrun(Exception):
    """A write outside a buffer. Nothing else in the process can be trusted after it."""


class TooLarge(Unsupported):
    """A case for which the host has too little free memory."""


class Workload:
    """A problem's data and right answer, made when first needed and once for each type."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._made: dict[str, tuple[Tensors, Array]] = {}

    def get(self, dtype: str) -> tuple[Tensors, Array]:
        """The NCHW tensors, and their float64 output."""
        if dtype not in self._made:
            with pulse.excused():
                tensors = draw_nchw(self.problem, dtype)
                self._made[dtype] = tensors, reference(self.problem, *tensors)
        return self._made[dtype]

    def memory_bytes(self, case: Case) -> int:
        """What verifying a case still has to allocate: copies, and at first the reference."""
        copies = self.problem.elements * PRECISIONS[case.precision].item_bytes
        return copies if case.dtype in self._made else 2 * copies + 8 * self.problem.elements


@dataclass
class Verified:
    """A prepared convolution that gave the right answer. Its owner closes `conv`."""

    case: Case
    conv: Convolution
    params: Params
    prepare_ms: float
    expected: Array
    rel_error: float = 0.0
    _judged: list[int] | None = None

    def check(self) -> None:
        """Judge the last run, keeping the worst error so far. Raises Overrun or Wrong."""
        if buffer := self.conv.overrun():
            raise Overrun(f"wrote outside the buffer {buffer!r}")
        y = self.conv.output()
        if (checksums := digest(y)) != self._judged:
            self.rel_error = max(self.rel_error, verify(self.case, y, self.expected))
            self._judged = checksums


def evaluate(name: str, case: Case, knobs: Params, workload: Workload) -> Verified:
    """Raises Unsupported, Wrong, Overrun, or whatever the implementation does."""
    params = registry.configure(name, case, knobs)
    needed = workload.memory_bytes(case) + registry.load(name).memory_bytes(case, params)
    if needed > (free := host.available_memory_bytes()):
        raise TooLarge(
            f"needs about {needed / 2**30:,.1f} GiB of host memory, and {free / 2**30:.1f} is free"
        )
    tensors, expected = workload.get(case.dtype)
    prepared = registry.prepare(name, case, knobs, *arrange(tensors, case.layout))
    with ExitStack() as on_failure:
        conv = on_failure.enter_context(prepared.conv)
        verified = Verified(case, conv, prepared.params, prepared.prepare_ms, expected)
        pulse.beat()
        conv.poison()
        conv.run()
        verified.check()
        # Poisoned again, the output can pass a later check only if the timed calls write it.
        conv.poison()
        on_failure.pop_all()
    return verified
