"""Implementations that really commit each fault. `Good` is the same code without one."""

import ctypes
import os
import sys
import time
from pathlib import Path

import numpy as np

from kbench.errors import Unsupported
from kbench.impls.base import Ceilings, Convolution, Implementation
from kbench.measure.reference import reference


class _Convolution(Convolution):
    def __init__(self, owner, case, w, bias):
        self.owner, self.case, self.w, self.bias = owner, case, w, bias
        self.guarded = np.zeros(np.prod(case.output_shape) + 1, case.dtype)
        self.y = self.guarded[:-1].reshape(case.output_shape)
        self.runs = 0
        self.has_device_clock = isinstance(owner, Clocked)

    def set_input(self, x):
        self.answer = reference(self.case.problem, x, self.w, self.bias)

    def load_weights(self):
        time.sleep(self.owner.packing_s)

    def run(self):
        self.runs += 1
        self.owner.compute(self)

    def device_ms(self, *, with_weights=False):
        self.run()
        return (7.0 if with_weights else 5.0) + 100 * self.__dict__.pop("evicted", 0)

    def evict(self):
        self.evicted = 1

    def stage_ms(self):
        return {"pack": 1.0, "gemm": 3.0} if self.has_device_clock else {}

    def output(self):
        return self.y.copy()

    def poison(self):
        self.y[...] = np.nan

    def overrun(self):
        return "output" if self.guarded[-1] else None


class Good(Implementation):
    layouts = ("nchw",)
    packing_s = 0.0

    def prepare(self, case, params, w, bias):
        return _Convolution(self, case, w, bias)

    def compute(self, conv):
        conv.y[...] = conv.answer


class Clocked(Good):
    knobs = {"tile": "has no effect"}  # noqa: RUF012

    def ceilings(self, target):
        return Ceilings({"fma": 123.0}, 45.0)


class SlowPacking(Good):
    packing_s = 0.002


class Chatty(Good):
    def prepare(self, *arguments):
        print("chatter from Python")
        os.write(1, b"chatter from C\n")
        return super().prepare(*arguments)


class Absent(Good):
    def absence(self, target):
        return "needs a card"


class Picky(Good):
    def configure(self, case, pinned):
        raise Unsupported("not today")


class Greedy(Good):
    def memory_bytes(self, case, params):
        return 1 << 60


class Offset(Good):
    def compute(self, conv):
        conv.y[...] = conv.answer * 1.0001


class Gap(Good):
    def compute(self, conv):
        conv.y.flat[1:] = conv.answer.flat[1:]


class Lazy(Good):
    def compute(self, conv):
        if conv.runs == 1:
            super().compute(conv)


class Vandal(Good):
    def prepare(self, case, params, w, bias):
        w[...] = 0
        return super().prepare(case, params, w, bias)


class Overrun(Good):
    def compute(self, conv):
        super().compute(conv)
        conv.guarded[-1] = 1


class BuildError(Good):
    def prepare(self, *arguments):
        raise RuntimeError("kernel.cl:3:\nexpected ';'")


class OutOfMemory(Good):
    def prepare(self, *arguments):
        np.empty(1 << 60, np.uint8)


class _FailsWhileTimed(Good):
    def compute(self, conv):
        super().compute(conv)
        if conv.runs > 3:
            self.fail()


class Segfault(_FailsWhileTimed):
    def fail(self):
        ctypes.string_at(0)


class Abort(_FailsWhileTimed):
    def fail(self):
        print("driver: no linker", file=sys.stderr, flush=True)
        os.abort()


class Exit(_FailsWhileTimed):
    def fail(self):
        os._exit(0)


class Hang(_FailsWhileTimed):
    def fail(self):
        if path := os.environ.get("HANG_PID_FILE"):
            Path(path).write_text(str(os.getpid()))
        ctypes.PyDLL(None).sleep(600)  # holding the GIL


class Compiled(Good):
    def precompile(self, case, params):
        if case.problem.height == 1:
            os.abort()
        Path(os.environ["BUILD_FOLDER"], str(case.problem.height)).write_text(str(os.getpid()))


class _Timed(_Convolution):
    def device_ms(self, *, with_weights=False):
        self.run()
        time.sleep(0.0005)
        return self.ms


class Tunable(Good):
    """Size 4 is the fastest that is right. $TUNABLE can edit its kernel, and add faults."""

    knobs = {"size": "sets the time", "extra": "has no effect"}  # noqa: RUF012

    def candidates(self, case):
        edits = os.environ.get("TUNABLE", "")
        sizes = [1, 2, 4, 8, *([16, 32] if "fatal" in edits else [])]
        return {"size": sizes, **({"extra": [1, 2]} if "extra" in edits else {})}

    def fingerprint(self, case, params):
        return str("edited" in os.environ.get("TUNABLE", ""))

    def prepare(self, case, params, w, bias):
        size = params["size"]
        if size == 4 and "tight" in os.environ.get("TUNABLE", ""):
            raise Unsupported("the built kernel is too large")
        if size == 16:
            os.abort()
        if size == 32:
            time.sleep(600)
        conv = _Timed(self, case, 2 * w if size == 8 else w, bias)
        conv.has_device_clock, conv.ms = True, {1: 10.0, 2: 12.0, 4: 5.0, 8: 1.0}[size]
        return conv


class Gated(Good):
    """Says that it has begun, and waits while the file $GATE exists."""

    def prepare(self, *arguments):
        gate = Path(os.environ["GATE"])
        gate.with_suffix(".parent").write_text(str(os.getppid()))
        while gate.exists():
            time.sleep(0.02)
        return super().prepare(*arguments)
