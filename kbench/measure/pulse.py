"""What a worker is doing, in memory that its parent can read even after it has died.

Outside a worker these calls change nothing that anyone reads.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

NOBODY = -1
PHASES = ("loading", "preparing and verifying", "timing", "closing")


class Pulse(ctypes.Structure):
    _fields_ = (
        ("pid", ctypes.c_int64),
        ("beats", ctypes.c_int64),
        ("culprit", ctypes.c_int64),  # the entry whose code is running, or NOBODY
        ("phase", ctypes.c_int64),  # an index into PHASES
    )


_pulse = Pulse()


def attach(shared: Pulse) -> None:
    global _pulse
    _pulse = shared


def current() -> Pulse:
    return _pulse


def beat() -> None:
    """Show progress, which restarts the time limit."""
    _pulse.beats += 1


def blame(culprit: int, phase: str = PHASES[0]) -> None:
    """From now on, a crash or a hang is this entry's."""
    beat()
    _pulse.culprit, _pulse.phase = culprit, PHASES.index(phase)


@contextmanager
def excused() -> Iterator[None]:
    """The harness's own work, which is no entry's fault and has no time limit."""
    before = _pulse.culprit, PHASES[_pulse.phase]
    blame(NOBODY)
    try:
        yield
    finally:
        blame(*before)
