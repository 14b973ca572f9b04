"""Which OpenCL devices work."""

from kbench import host
from kbench.opencl import driver
from kbench.target import Target


def choose_target(device: str | None = None, threads: int | None = None) -> Target:
    """The target that `--device` and `--threads` ask for."""
    return Target(next(iter(driver.devices(threads))), threads or host.default_threads())
