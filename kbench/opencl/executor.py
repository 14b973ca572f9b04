"""The one executor: it compiles, allocates, poisons, launches and times any plan."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np
import pyopencl as cl

from kbench.impls.base import Case, Convolution, TighterLimits
from kbench.layouts import Array
from kbench.opencl import compiler, driver
from kbench.opencl.memory import POISON, Memory
from kbench.opencl.plan import TEAM, Launch, Plan, Program
from kbench.opencl.team import team_of
from kbench.target import Target

Enqueue = Callable[[], Any]  #: queues one command, and gives its event


class Executor:
    """Launches on a target's device, over one set of buffers."""

    def __init__(self, target: Target, sizes: Mapping[str, int], *, inline: bool = False) -> None:
        """`inline` is for launches of one work-item, which are quickest in the calling thread."""
        assert target.device is not None
        self._target = target
        self.connection = driver.connect(target.device, target.threads, inline)
        self.memory = Memory(self.connection, sizes)
        self._turn = self.connection.turn
        self._polls = not target.on_gpu and hasattr(os, "sched_yield")

    def bind(self, launch: Launch, *, on_threads: bool = False) -> Enqueue:
        """`on_threads` keeps a launch with many work-items off the calling thread."""
        connection = (on_threads and self.connection.threaded) or self.connection
        device, handle = connection.device, connection.handle
        team = team_of(self._target) if on_threads or TEAM in launch.arguments else None
        kernel = cl.Kernel(compiler.build(connection, launch.program), launch.kernel)
        named = {**self.memory.buffers, TEAM: team and team.address}
        for index, given in enumerate(launch.arguments):
            kernel.set_arg(index, named[given] if isinstance(given, str) else np.int32(given))
        size, (first, *others) = launch.group_size, launch.groups
        limit = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, handle)
        # NVIDIA reports 256 for every kernel, and launches any size that a kernel declares.
        if size and size > limit and not device.compute_capability:
            tighter = replace(self._target, device=replace(device, max_work_group=limit))
            raise TighterLimits(f"the built kernel takes work-groups of at most {limit}", tighter)
        items = (first * (size or 1), *others)
        group = size and (size, *[1] * len(others))
        enqueue = partial(cl.enqueue_nd_range_kernel, connection.queue, kernel, items, group)
        if team is None:
            return enqueue
        before = team.dismiss if on_threads else team.summon
        return lambda: before() or enqueue()

    @cached_property
    def _pause(self) -> Enqueue:
        program = Program("shared/pause.cl", {})
        return self.bind(
            Launch("", program, "pause", (next(iter(self.memory.buffers)), 0), (1,), 1)
        )

    def finish(self, commands: Sequence[Enqueue]) -> list[Any]:
        """Run the commands to their end."""
        with self._turn:
            events = [enqueue() for enqueue in commands]
            if self._polls:
                # Waking this thread from a blocking wait would take longer than many kernels do.
                self.connection.queue.flush()
                while (status := events[-1].command_execution_status) > 0:
                    os.sched_yield()
                if status == 0:
                    return events
            events[-1].wait()
            return events

    def spans_ms(self, commands: Sequence[Enqueue]) -> list[tuple[float, float]]:
        """Each command's start and end: by a GPU's own clock, and otherwise by the host's."""
        if not self._target.on_gpu:
            spans = []
            for command in commands:
                started = perf_counter()
                self.finish([command])
                spans.append((1e3 * started, 1e3 * perf_counter()))
            return spans
        # Behind a pause, all are queued before the first starts, so the host's pace is not timed.
        events = self.finish([self._pause, *commands])[1:]
        origin = events[0].profile.start
        return [((e.profile.start - origin) / 1e6, (e.profile.end - origin) / 1e6) for e in events]


class PlanConvolution(Convolution):
    def __init__(self, case: Case, plan: Plan, w: Array, bias: Array | None) -> None:
        self._case, self._plan = case, plan
        self.workspace_bytes, self.executed_flops = plan.workspace_bytes, plan.executed_flops
        self.unit, self.has_device_clock = plan.unit, case.target.on_gpu
        self.executor = Executor(case.target, plan.sizes(case), inline=plan.runs_alone)
        self._memory = self.executor.memory
        self._memory.write("weights", w)
        if bias is not None:
            self._memory.write("bias", bias)
        self._weight_commands = [
            self.executor.bind(launch, on_threads=plan.leads_team)
            for launch in plan.weight_launches
        ]
        self.commands = [self.executor.bind(launch) for launch in plan.launches]
        self._evictor: Memory | None = None

    def load_weights(self) -> None:
        if self._weight_commands:
            self.executor.finish(self._weight_commands)

    def set_input(self, x: Array) -> None:
        self._memory.write("input", x)

    def run(self) -> None:
        self.executor.finish(self.commands)

    def output(self) -> Array:
        return self._memory.read("output", np.empty(self._case.output_shape, self._case.dtype))

    def poison(self) -> None:
        scratch = (name for name, buffer in self._plan.buffers.items() if buffer.role == "scratch")
        for name in ("output", *scratch):
            self._memory.fill(name, POISON)

    def overrun(self) -> str | None:
        return self._memory.overrun()

    def device_ms(self, *, with_weights: bool = False) -> float:
        spans = self.executor.spans_ms(self._weight_commands * with_weights + self.commands)
        return spans[-1][1] - spans[0][0]

    def stage_ms(self) -> dict[str, float]:
        totals: Counter[str] = Counter()
        if len(self._plan.launches) == len(self.commands) > 1:
            spans = self.executor.spans_ms(self.commands)
            for launch, (start, end) in zip(self._plan.launches, spans, strict=True):
                totals.update({launch.stage: end - start})
        return dict(totals)

    def evict(self) -> None:
        if self.has_device_clock:
            connection = self.executor.connection
            # NVIDIA reports its first-level caches as the cache, so the size has a floor.
            size = min(
                max(4 * connection.device.cache_bytes, 2**27),
                connection.device.max_buffer_bytes // 2,
            )
            self._evictor = self._evictor or Memory(connection, {"filler": size})
            self._evictor.fill("filler", 0)

    def close(self) -> None:
        self._weight_commands, self.commands, self._evictor = [], [], None
        self._memory.release()
