"""What every plan for a CPU shares: the launch of kernels/cpu/tasks.cl, and the scratch."""

from math import gcd

from kbench.arithmetic import ceil_div
from kbench.impls.base import Params
from kbench.impls.opencl.base import device_of
from kbench.impls.opencl.packing import Packing
from kbench.opencl.plan import TEAM, Buffer, Defines, Launch, Plan, Program

LINE = 16  #: floats in a cache line
#: Floats between two workers' scratch, at most. A core's prefetcher follows long strides past the
#: end of its own, and takes lines that the other is writing.
_GAP = 2**17


def odd_lines(floats: int) -> int:
    """A pitch of an odd number of cache lines, so that rows fall into different cache sets."""
    return (ceil_div(floats, LINE) | 1) * LINE


def plan(kernel: str, known: Defines, packing: Packing, params: Params, worker_floats: int) -> Plan:
    case, vector, workers = packing.case, int(params["vector_width"]), int(params["workers"])
    team = workers > 1 and device_of(case).has_team
    pitch = worker_floats + min(worker_floats, _GAP)
    buffers = {
        "packed": packing.buffer,
        "scratch": Buffer(4 * ((workers - 1) * pitch + worker_floats)),
        "zeros": Buffer(4 * (case.problem.in_channels + 4 * max(packing.width, vector)), "state"),
        "counters": Buffer(4 * LINE * (workers + 1), "state"),
    }
    arguments = "input", "packed", "bias", "output", "scratch", "zeros", "counters", *[TEAM] * team
    tasks = {"WORKERS": workers, "TEAM": team, "WORKER_PITCH": pitch}
    program = Program(f"cpu/{kernel}.cl", {**known, **tasks})
    launch = Launch("fused", program, "convolve", arguments, (1 if team else workers,), 1)
    pack = packing.launch(gcd(vector, packing.width), 1)
    return Plan(buffers, (pack,), (launch,), packing.tiles.flops(case.problem))
