"""A plan: the buffers and launches of one convolution, as data that needs no driver."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Literal, NamedTuple

from kbench.impls.base import Case
from kbench.precision import PRECISIONS

#: The size of the guard zone after every buffer. Kernels may read into it, and never write to it.
GUARD_BYTES = 4096

#: As a launch's argument: the mailbox through which it leads a team. See kernels/cpu/team.cl.
TEAM = "team"

Defines = Mapping[str, int | tuple[float, ...]]


@dataclass(frozen=True)
class Program:
    """A file of kernels/, and the numbers that it is compiled with."""

    file: str
    defines: Defines
    #: Whether it has instructions that NVIDIA's compiler takes only by way of `hopper.retarget`.
    hopper: bool = False
    #: NVIDIA only: the most registers that a work-item may have, or 0 for no limit.
    max_registers: int = 0


class Launch(NamedTuple):
    stage: str
    program: Program
    kernel: str
    arguments: tuple[str | int, ...]  #: a buffer's name, TEAM, or an `int`
    groups: tuple[int, ...]  #: work-groups along each dimension
    group_size: int | None  #: work-items in a group, along the first; None for the driver's choice


class Buffer(NamedTuple):
    size_bytes: int
    #: `scratch` is poisoned before a check. `state` and `weights` start as zeros and are kept.
    role: Literal["scratch", "state", "weights"] = "scratch"


@dataclass(frozen=True)
class Plan:
    """Besides `buffers`, there are always `input`, `weights`, `bias` and `output`."""

    buffers: Mapping[str, Buffer]
    weight_launches: tuple[Launch, ...]
    launches: tuple[Launch, ...]
    executed_flops: int | None
    unit: str = "fma"

    @property
    def workspace_bytes(self) -> int:
        return sum(size for size, role in self.buffers.values() if role != "weights")

    @property
    def runs_alone(self) -> bool:
        """Whether a run is one launch of one work-item."""
        return [(launch.groups, launch.group_size) for launch in self.launches] == [((1,), 1)]

    @property
    def leads_team(self) -> bool:
        return any(TEAM in launch.arguments for launch in self.launches)

    @property
    def programs(self) -> list[Program]:
        return [launch.program for launch in (*self.weight_launches, *self.launches)]

    def sizes(self, case: Case) -> dict[str, int]:
        """The bytes of every buffer."""
        elements = {
            "input": prod(case.input_shape),
            "weights": prod(case.problem.weights_shape),
            "bias": case.problem.out_channels,
            "output": prod(case.output_shape),
        }
        item_bytes = PRECISIONS[case.precision].item_bytes
        tensors = {name: count * item_bytes for name, count in elements.items()}
        return tensors | {name: buffer.size_bytes for name, buffer in self.buffers.items()}
