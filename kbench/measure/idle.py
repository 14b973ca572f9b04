"""Waiting for a library's threads to stop spinning, so that they take no core from the next."""

import threading
import time
from contextlib import suppress
from pathlib import Path

_THREADS = Path("/proc/self/task")
_PATIENCE_S = 0.5
#: Threads that have outlasted the patience once are not waited for again.
_restless: set[str] = set()


def wait_until_idle() -> None:
    """Return when no other thread of this process is running."""
    deadline = time.perf_counter() + _PATIENCE_S
    while busy := _running_threads() - _restless:
        if time.perf_counter() > deadline:
            _restless.update(busy)
        time.sleep(0.0002)


def _running_threads() -> set[str]:
    if not _THREADS.is_dir():  # only Linux shows each thread's state
        before = time.process_time()
        time.sleep(0.005)
        return {"some"} if time.process_time() - before > 0.001 else set()
    running = set()
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # it has ended
            if (thread / "stat").read_bytes().rpartition(b") ")[2].startswith(b"R"):
                running.add(thread.name)
    return running - {str(threading.get_native_id())}
