"""The program that tries one device of one driver. It may crash or hang, and nothing else does.

It appends a JSON object to its report after each step, so a crash leaves the earlier ones there.
"""

import ctypes
import json
import os
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kbench import resources
from kbench.opencl import driver, hopper
from kbench.target import Device


def main(report: str, library: str, position: int, threads: int, options: str) -> None:
    def record(**facts: object) -> None:
        with Path(report).open("a") as stream:
            print(json.dumps(facts), file=stream)

    try:
        found = driver.devices(threads, [library] if library else [])
        if library and not found:
            ctypes.CDLL(library)  # the loader keeps quiet about a library that does not load
        listed = [[asdict(device), _traits(handle)] for device, handle in found.items()]
        record(devices=listed)
        if found:
            _launch(list(found)[position], threads, options)
        record(error="")
    except Exception as error:
        record(error=str(error) or type(error).__name__)
        return
    # The device has passed. If what follows fails in any way, it only goes without `wgmma`.
    if found and (device := list(found)[position]).compute_capability == hopper.CAPABILITY:
        from kbench.opencl.tensor_cores import wgmma_works

        listed[position][0]["wgmma"] = wgmma_works(device, threads)
        record(devices=listed)


def _traits(handle: Any) -> dict[str, object]:
    """The fields of `discovery.Finding` that only the driver knows."""
    import pyopencl as cl

    types = {"cpu": cl.device_type.CPU, "gpu": cl.device_type.GPU}
    traits: dict[str, object] = {"types": [name for name in types if handle.type & types[name]]}
    with suppress(cl.Error, AttributeError):
        traits["integrated"] = bool(handle.host_unified_memory)
    with suppress(cl.Error, AttributeError):
        traits["address"] = _pci_address(handle)
    return traits


def _pci_address(handle: Any) -> str:
    if "cl_nv_device_attribute_query" in handle.extensions:
        return f"{handle.pci_domain_id_nv}:{handle.pci_bus_id_nv}"
    if "cl_amd_device_attribute_query" in handle.extensions:
        return f"0:{handle.topology_amd.bus & 0xFF}"
    return ""


def _launch(device: Device, threads: int, options: str) -> None:
    import numpy as np
    import pyopencl as cl

    connection = driver.connect(device, threads)
    source = (resources.bundled("kernels") / "probe.cl").read_text()
    kernel = cl.Program(connection.context, source).build(options).probe
    index = np.arange(64, dtype=np.float32)
    x, y = index - 7, np.full_like(index, np.nan)
    copied = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(connection.context, copied, hostbuf=array) for array in (x, y)]
    kernel(connection.queue, x.shape, (1,), *buffers)
    cl.enqueue_copy(connection.queue, y, buffers[1])
    if not np.array_equal(y, x * x + index):
        raise RuntimeError("the test kernel gave a wrong result")


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    lifetime_s = request.pop("lifetime_s")
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.alarm(lifetime_s)  # ends a hang even if the parent was killed
    main(**request)
    os._exit(0)  # unloading a driver takes time, and some hang in it
