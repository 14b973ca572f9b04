"""A process for code that may crash or hang. It never outlives its parent."""

import ctypes
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import Any

import psutil
from pebble import ProcessExpired, ProcessPool

from kbench.errors import InputError
from kbench.measure import pulse

POLL_S = 0.1
_PR_SET_PDEATHSIG = 1


class Fault(Exception):
    """A call that did not return. `culprit` is whom the worker last blamed."""

    def __init__(self, cause: str, culprit: int) -> None:
        super().__init__(cause, culprit)
        self.cause, self.culprit = cause, culprit


class OutOfTime(Exception):
    """The caller's deadline passed, and the call was abandoned."""


def describe(error: BaseException) -> str:
    kind = "out of memory" if isinstance(error, MemoryError) else type(error).__name__
    return f"{kind}: {error}".removesuffix(": ")


class Worker:
    """Runs one call at a time. The process starts on demand, and is replaced after a fault.

    Functions are named as "module:function", so that the parent need not import them. On Linux
    the process ends with the thread that started it.
    """

    def __init__(self, timeout_s: float, *, quiet: bool = False) -> None:
        self._timeout_s, self._quiet = timeout_s, quiet
        self._pool: Any = None
        self.deadline = math.inf  #: by `time.monotonic`

    def call(self, function: str, *args: object) -> Any:
        """The function's result. Raises its InputError, or Fault."""
        future = self.start(function, *args)
        while not self.finished():
            wait([future], POLL_S)
        return self.result()

    def start(self, function: str, *args: object) -> Future[Any]:
        if self._pool is None or not self._pool.active:
            self._open()
        self._pulse.pid, self._pulse.culprit = 0, pulse.NOBODY
        self._last_words, self._given_up = "", ""
        self._last_beat = self._pulse.beats, time.monotonic()
        future: Future[Any] = self._pool.schedule(_serve, (function, *args))
        self._future = future
        return future

    def finished(self) -> bool:
        """Whether `result` is ready. Call it often: it also enforces the time limit."""
        if time.monotonic() > self.deadline and not self._future.done():
            self.close()
            raise OutOfTime
        self._relay_output()
        beats, since = self._last_beat
        if self._pulse.beats != beats or self._pulse.culprit == pulse.NOBODY:
            self._last_beat = self._pulse.beats, time.monotonic()
        elif time.monotonic() - since > self._timeout_s:
            self._given_up = f"hung: no progress for {self._timeout_s:g} s (see --timeout)"
        if self._pulse.pid and not psutil.pid_exists(self._pulse.pid):
            wait([self._future], 5 * POLL_S)  # Pebble reports every exit status but 0
            self._given_up = _ending(0)
        return self._future.done() or bool(self._given_up)

    def result(self) -> Any:
        self._relay_output()
        cause = self._given_up
        if self._future.done():
            try:
                return self._future.result()
            except Fault:
                self.close()
                raise
            except ProcessExpired as death:
                cause = _ending(death.exitcode)
            except BrokenExecutor:
                cause = "crashed"
        culprit = self._pulse.culprit
        if culprit != pulse.NOBODY:
            cause += f" while {pulse.PHASES[self._pulse.phase]}"
        if self._last_words:
            cause += f"; its last output: {self._last_words}"
        self.close()
        raise Fault(cause, culprit)

    def close(self) -> None:
        if self._pool is None:
            return
        pool, self._pool = self._pool, None
        pool.stop()
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self._pulse.pid or None)
            if self._pulse.pid and process.ppid() == os.getpid():
                for doomed in (process, *process.children(recursive=True)):
                    doomed.kill()
        pool.join()
        self._output.close()

    def _open(self) -> None:
        # OpenBLAS's idle threads spin for 2**n cycles, and the next rival must wait for them. This
        # is still far longer than the gap between two samples.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "21")
        self.close()
        context = multiprocessing.get_context("spawn")  # drivers do not survive a fork
        self._pulse: pulse.Pulse = context.RawValue(pulse.Pulse)
        self._output, writer = context.Pipe(duplex=False)
        shared = (os.getpid(), self._pulse, writer)
        self._pool = ProcessPool(1, initializer=_set_up, initargs=shared, context=context)

    def _relay_output(self) -> None:
        """Pass on what plugins and drivers print, which must stay off standard output."""
        if self._output.poll():
            text = os.read(self._output.fileno(), 1 << 16).decode(errors="replace")
            self._last_words = text.strip().rpartition("\n")[2] or self._last_words
            if not self._quiet:
                sys.stderr.write(text)


def _ending(exit_code: int) -> str:
    if exit_code >= 0:
        return f"exited with status {exit_code}"
    if exit_code == -signal.SIGKILL:
        return "killed by SIGKILL, probably for lack of memory,"
    with suppress(ValueError):
        return f"crashed with {signal.Signals(-exit_code).name} ({signal.strsignal(-exit_code)})"
    return f"crashed with signal {-exit_code}"


def _set_up(parent: int, shared: pulse.Pulse, output: Connection) -> None:
    if sys.platform == "linux":  # this works even while a hung call holds the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    if os.getppid() != parent:
        os._exit(1)
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    sys.stdout = sys.stderr
    pulse.attach(shared)


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _serve(function: str, *args: object) -> Any:
    pulse.current().pid = os.getpid()
    try:
        return resolve_name(function)(*args)
    except InputError as error:
        raise InputError(str(error)) from None
    except BaseException as error:  # as text, since the parent may be unable to import its class
        raise Fault(describe(error), pulse.current().culprit) from None
