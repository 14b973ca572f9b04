"""Where a measurement runs, as plain data that needs no driver to read."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Device:
    """An OpenCL device and the limits that plans depend on."""

    name: str
    kind: Literal["cpu", "gpu"]
    platform: str
    driver: str
    ordinal: int  #: its place among the devices of its platform
    compute_units: int
    vector_width: int  #: floats in a native vector
    max_work_group: int
    local_bytes: int
    cache_bytes: int
    memory_bytes: int
    max_buffer_bytes: int
    compute_capability: int = 0  #: NVIDIA's, such as 90; 0 for other makers
    wgmma: bool = False  #: whether Hopper's instruction of that name passed the probe
    #: Whether a launch can run in the calling thread, and lead the helpers of kernels/cpu/team.cl.
    has_team: bool = field(default=False, compare=False)
    #: The driver libraries that passed the probe. A process that opens the device loads no others.
    libraries: tuple[str, ...] = field(default=(), compare=False)

    @property
    def cpu_vector_width(self) -> int:
        """The nearest that the CPU kernels take: 4, 8 or 16."""
        return min(16, max(4, 1 << self.vector_width.bit_length() - 1))

    @property
    def has_tensor_cores(self) -> bool:
        """NVIDIA's, from Ampere on."""
        return self.compute_capability >= 80


@dataclass(frozen=True)
class Target:
    """The chosen device, or None if no OpenCL driver works, and the CPU threads to use."""

    device: Device | None
    threads: int

    @property
    def on_gpu(self) -> bool:
        return self.device is not None and self.device.kind == "gpu"
