"""One job inside the worker: verify a layer's rivals, time them together, and check them again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from statistics import median

from threadpoolctl import threadpool_limits

from kbench import host
from kbench.errors import InputError, Unsupported
from kbench.impls import registry
from kbench.measure import control, pulse
from kbench.measure.evaluate import Overrun, TooLarge, Workload, evaluate
from kbench.measure.idle import wait_until_idle
from kbench.measure.job import Job
from kbench.measure.sampling import Series, turns
from kbench.measure.timing import Timer
from kbench.measure.verify import Wrong
from kbench.measure.worker import describe
from kbench.results.row import Row
from kbench.target import Target

#: A search sends one problem many times in a row.
_workload = lru_cache(maxsize=1)(Workload)


def hold(job: Job, target: Target) -> list[Row]:
    """A row for each entry, in order. An error that may have damaged the process is raised."""
    host.keep_freed_memory()
    gc.disable()  # a collection would land in somebody's sample
    try:
        with threadpool_limits(target.threads, user_api="blas"):
            return _Contest(job, target).rows()
    finally:
        gc.enable()


class _Contest:
    """Entries are known by their index in the job."""

    def __init__(self, job: Job, target: Target) -> None:
        self._job, self._target = job, target
        self._workload = _workload(job.layer.problem)
        self._timers: dict[int, Timer] = {}
        self._rows: dict[int, Row] = {}
        self._params: dict[int, dict[str, int | str]] = {}

    def rows(self) -> list[Row]:
        indices = range(len(self._job.entries))
        for index in indices:
            with self._turn_of(index, "preparing and verifying"):
                self._admit(index)
        self._time_admitted()
        return [replace(self._rows[index], params=self._params[index]) for index in indices]

    def _admit(self, index: int) -> None:
        entry = self._job.entries[index]
        case = self._job.case(entry, self._target)
        self._params[index] = dict(entry.knobs)
        self._params[index] = dict(registry.configure(entry.impl, case, entry.knobs))
        try:
            verified = evaluate(entry.impl, case, entry.knobs, self._workload)
        except TooLarge:
            if not self._timers:
                raise
            self._time_admitted()  # which frees their memory
            pulse.blame(index, "preparing and verifying")
            verified = evaluate(entry.impl, case, entry.knobs, self._workload)
        self._params[index] = dict(verified.params)  # a built kernel may have tighter limits
        self._timers[index] = Timer(verified, self._job.settings)

    def _time_admitted(self) -> None:
        timers = self._timers

        def finished(index: int) -> bool:
            return index in self._rows or bool(timers[index].series.stopped)

        controls: list[float] = []  # one for each round
        for index in turns(list(timers), finished):
            if len(controls) == len(timers[index].series.blocks) and not self._target.on_gpu:
                wait_until_idle()
                controls.append(control.block_ms())
            with self._turn_of(
                index, "timing", alone=not timers[index].verified.conv.has_device_clock
            ):
                timers[index].take_turn()
                self._drop_if_hopeless(timers[index].series)
        while timers:
            index, timer = timers.popitem()
            if index not in self._rows:
                with self._turn_of(index, "timing"):
                    self._conclude(index, timer, controls[: len(timer.series.blocks)])
            with self._turn_of(index, "closing", alone=False):
                timer.verified.conv.close()
            del timer
        gc.collect(1)

    def _drop_if_hopeless(self, series: Series) -> None:
        factor = self._job.settings.limits.hopeless
        if factor and len(series.blocks) > 1:
            timed = filter(None, (timer.series.blocks for timer in self._timers.values()))
            if min(series.blocks) > factor * min(map(median, timed)):
                series.stopped = "slow"

    def _conclude(self, index: int, timer: Timer, controls: list[float]) -> None:
        try:
            timer.verified.check()
        except Wrong as wrong:
            raise Wrong(f"right at first, but after timing {wrong}", wrong.rel_error) from None
        figures = timer.figures()
        figures["control_ms"] = median(controls) if controls else None
        self._rows[index] = self._job.row(self._job.entries[index], "ok", **figures)

    @contextmanager
    def _turn_of(self, index: int, phase: str, *, alone: bool = True) -> Iterator[None]:
        """Make whatever goes wrong an entry's row. `alone` first waits until the cores are free."""
        job, entry = self._job, self._job.entries[index]
        if alone:
            wait_until_idle()
        pulse.blame(index, phase)
        try:
            yield
        except Unsupported as refusal:
            self._rows[index] = job.row(entry, "unsupported", str(refusal))
        except Wrong as wrong:
            self._rows[index] = job.row(entry, "wrong", str(wrong), rel_error=wrong.rel_error)
        except Exception as error:
            # One bad access on a GPU makes every later call in the process fail.
            damaging = isinstance(error, Overrun | MemoryError) or self._target.on_gpu
            if damaging or (isinstance(error, InputError) and entry.pinned):
                raise
            self._rows[index] = job.row(entry, "failed", describe(error))
