"""Filling the compilers' disk caches on every core, before anything is timed."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from typing import Any

from kbench import host
from kbench.impls.base import Case, Params
from kbench.measure.worker import POLL_S, Fault, Worker

Build = tuple[str, Case, Params]

_WORKER_BYTES = 1 << 29
_MOST_WORKERS = 16
_PRECOMPILE = "kbench.measure.plugins:precompile"


class Compilers:
    """Processes that compile, and sleep between calls. Their owner closes them."""

    def __init__(self, timeout_s: float) -> None:
        room = host.available_memory_bytes() // _WORKER_BYTES
        count = min(host.default_threads(), room, _MOST_WORKERS)
        self.workers = [Worker(timeout_s, quiet=True) for _ in range(count)]

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def build(
        self,
        builds: Sequence[Build],
        advance: Callable[[], object] = lambda: None,
        deadline: float = math.inf,
    ) -> None:
        """Faults are ignored: each row meets its own again. Raises OutOfTime."""
        free = self.workers[: len(builds)]
        if len(free) < 2:  # no quicker than compiling on demand
            return
        waiting = deque(builds)
        busy: dict[Worker, Future[Any]] = {}
        try:
            while waiting or busy:
                while waiting and free:
                    worker = free.pop()
                    worker.deadline = deadline
                    busy[worker] = worker.start(_PRECOMPILE, *waiting.popleft())
                wait(busy.values(), POLL_S, FIRST_COMPLETED)
                for worker in [worker for worker in busy if worker.finished()]:
                    with suppress(Fault):
                        worker.result()
                    del busy[worker]
                    free.append(worker)
                    advance()
        finally:
            for worker in busy:
                worker.close()


def precompile(
    builds: Sequence[Build], timeout_s: float, advance: Callable[[], object] = lambda: None
) -> None:
    """Compile once, if there is enough to pay for starting processes. None is left running."""
    if len(builds) >= 4:
        with closing(Compilers(timeout_s)) as compilers:
            compilers.build(builds, advance)
