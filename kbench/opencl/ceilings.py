"""Measuring a device's roofs: its arithmetic units, and its main memory."""

from time import perf_counter

from kbench.impls.base import Ceilings
from kbench.opencl import tensor_cores
from kbench.opencl.executor import Executor
from kbench.opencl.plan import Launch, Program
from kbench.target import Target

_CHAINS, _STEPS = 12, 2**14
#: The best launch in this time counts, so that one disturbed by other threads does not.
_SECONDS = 0.15


def measure(target: Target) -> Ceilings:
    device = target.device
    assert device is not None
    if target.on_gpu:
        width, run, size, groups = 4, 1, min(256, device.max_work_group), 8 * device.compute_units
    else:
        width, run, size, groups = device.cpu_vector_width, 4096, 1, 128 * target.threads
    steps = _STEPS // 16 if target.on_gpu else _STEPS
    copied = min(2**30 if target.on_gpu else 2**27, device.max_buffer_bytes // 2) // 2**20 * 2**20
    defines = {"VECTOR_WIDTH": width, "HALF": 0, "CHAINS": _CHAINS, "RUN": run}
    program = Program("shared/ceilings.cl", defines)
    executor = Executor(target, {"from": copied, "to": copied})

    def giga_rate(amount: int, launch: Launch) -> float:
        command = executor.bind(launch)
        spans = executor.spans_ms([command])
        deadline = perf_counter() + _SECONDS
        while perf_counter() < deadline:
            spans += executor.spans_ms([command])
        return amount / min(end - start for start, end in spans) / 1e6

    multiply = Launch("", program, "multiply", ("to", steps), (groups,), size)
    gflops = {"fma": giga_rate(2 * width * _CHAINS * steps * size * groups, multiply)}
    if device.has_tensor_cores:
        launch, flops = tensor_cores.peak("to", 12 * device.compute_units, 512, wgmma=device.wgmma)
        fp16 = giga_rate(flops, launch)
        gflops |= {f"tensor {name}": fp16 / cost for name, cost in tensor_cores.COSTS.items()}
    copy = Launch("", program, "copy", ("from", "to"), (copied // (4 * width * run * size),), size)
    bandwidth = giga_rate(2 * copied, copy)
    executor.memory.release()
    return Ceilings(gflops, bandwidth)
