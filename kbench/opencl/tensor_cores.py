"""Keeping NVIDIA's tensor cores busy, to measure their roof and to prove that `wgmma` works."""

from typing import NamedTuple

import numpy as np

from kbench.opencl.executor import Executor
from kbench.opencl.plan import Launch, Program
from kbench.target import Device, Target

_TILE_M, _TILE_N, _TILE_K, _GROUP_SIZE = 128, 64, 64, 128
#: The time of one multiplication in each precision, in those of fp16: see kernels/mma/terms.cl.
COSTS = {"fp16": 1, "tf32": 2, "fp32": 4}


class Peak(NamedTuple):
    launch: Launch
    flops: int


def peak(buffer: str, groups: int, steps: int, *, wgmma: bool) -> Peak:
    """A launch in fp16, which writes a float for each work-item."""
    tile = {"BANDS": _TILE_M // 64, "TILE_N": _TILE_N, "TILE_K": _TILE_K}
    defines = {"VECTOR_WIDTH": 1, "HALF": 0, "TERMS": 0, "WGMMA_PATH": wgmma, **tile}
    program = Program("mma/peak.cl", defines, hopper=wgmma)
    launch = Launch("", program, "peak", (buffer, steps), (groups,), _GROUP_SIZE)
    return Peak(launch, 2 * _TILE_M * _TILE_N * _TILE_K * steps * groups)


def wgmma_works(device: Device, threads: int) -> bool:
    """A driver may also refuse to build it, or crash, so only the probe's process asks."""
    steps = 3
    executor = Executor(Target(device, threads), {"means": 4 * _GROUP_SIZE})
    executor.finish([executor.bind(peak("means", 1, steps, wgmma=True).launch)])
    means = executor.memory.read("means", np.empty(_GROUP_SIZE, np.float32))
    return bool((means == _TILE_K * steps).all())
