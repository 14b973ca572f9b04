"""Filling the compilers' disk caches on every core, before anything is timed."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, suppress
from typing import Any

from kbench import host
from kbench.impls.base import Case, Params
from kbench.measure.worker import POLL_S, Fault, Worker

Build = tuple[str, Case, Params]

_WORKER_BYTES = 1 << 29
_MOST_WORKERS = 16


def precompile(
    builds: Sequence[Build], timeout_s: float, advance: Callable[[], object] = lambda: None
) -> None:
    """Faults are ignored: each row meets its own again. No process is left running."""
    room = host.available_memory_bytes() // _WORKER_BYTES
    count = min(host.default_threads(), len(builds) // 2, room, _MOST_WORKERS)
    if count < 2:  # no quicker than compiling on demand
        return
    waiting = deque(builds)
    busy: dict[Worker, Future[Any]] = {}
    with ExitStack() as stack:
        free = [stack.enter_context(closing(Worker(timeout_s, quiet=True))) for _ in range(count)]
        while waiting or busy:
            while waiting and free:
                worker = free.pop()
                busy[worker] = worker.start("kbench.measure.plugins:precompile", *waiting.popleft())
            wait(busy.values(), POLL_S, FIRST_COMPLETED)
            for worker in [worker for worker in busy if worker.finished()]:
                with suppress(Fault):
                    worker.result()
                del busy[worker]
                free.append(worker)
                advance()
