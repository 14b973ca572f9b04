"""Loading the OpenCL drivers into this process, and opening a device.

A broken driver can abort the process, so callers try this in a subprocess first: see `discovery`.
"""

import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from kbench import host
from kbench.errors import Unsupported
from kbench.opencl import icd, pocl
from kbench.target import Device


@dataclass(frozen=True)
class Connection:
    """An open device: pyopencl's objects for it."""

    device: Device
    handle: Any
    context: Any
    queue: Any
    #: For a connection that runs kernels in the calling thread: one to the driver's threads, which
    #: shares its buffers.
    threaded: "Connection | None" = None

    @property
    def turn(self) -> AbstractContextManager[object]:
        """Held while commands run. PoCL's inline device loses those that two threads give it."""
        return _INLINE_TURN if self.threaded else _ANY_TIME


_LOADING, _INLINE_TURN, _ANY_TIME = threading.Lock(), threading.Lock(), nullcontext()
_loaded: dict[Device, Any] = {}
_inline: list[Any] = []
_pocl_threads: int | None = None


def devices(threads: int | None = None, libraries: Sequence[str] = ()) -> dict[Device, Any]:
    """Every device of the given driver libraries, or else of all, with pyopencl's handle.

    The first call loads the drivers, and so fixes them and PoCL's thread count for the process.
    """
    global _pocl_threads
    with _LOADING:
        if _loaded:
            return _loaded
        _pocl_threads = threads or host.default_threads()
        for platform in _platforms(libraries):
            on_pocl = platform.name == pocl.PLATFORM
            handles = _pocl_devices(platform, _pocl_threads) if on_pocl else platform.get_devices()
            for ordinal, handle in enumerate(handles):
                _loaded.setdefault(_describe(handle, ordinal), handle)
    return _loaded


def _pocl_devices(platform: Any, threads: int) -> list[Any]:
    """The inline device is set aside: it is the same processor, and no choice for users."""
    with pocl.settings(platform, threads), pocl.pinned_threads(threads):
        handles = platform.get_devices()
    for handle in handles:
        pocl.name_unknown_cpu(handle)
    _inline.extend(filter(pocl.is_inline, handles))
    return [handle for handle in handles if handle not in _inline] or handles


def _platforms(libraries: Sequence[str]) -> list[Any]:
    import pyopencl as cl

    # The loader would otherwise list each driver's devices to sort them, starting PoCL too soon.
    os.environ.setdefault("OCL_ICD_PLATFORM_SORT", "none")
    try:
        with icd.only(libraries):
            return list(cl.get_platforms())
    except cl.LogicError as error:
        if error.code != cl.status_code.PLATFORM_NOT_FOUND_KHR:
            raise
        return []


@cache
def connect(device: Device, threads: int | None = None, inline: bool = False) -> Connection:
    """`inline` asks for kernels to run in the calling thread, where the driver can do that."""
    import pyopencl as cl

    wanted = (device.name, device.driver, device.ordinal)
    found = devices(threads, device.libraries)
    on_pocl_threads = device.kind == "cpu" and device.platform == pocl.PLATFORM
    if on_pocl_threads and threads not in (None, _pocl_threads):
        raise Unsupported(
            f"PoCL has started with threads={_pocl_threads}; threads={threads} needs a new process"
        )
    for present, handle in found.items():
        if (present.name, present.driver, present.ordinal) == wanted:
            if inline and on_pocl_threads and _inline and handle not in _inline:
                context = cl.Context([_inline[0], handle])
                threaded = Connection(device, handle, context, cl.CommandQueue(context, handle))
                queue = cl.CommandQueue(context, _inline[0])
                return Connection(device, _inline[0], context, queue, threaded)
            context = cl.Context([handle])
            timed = cl.command_queue_properties.PROFILING_ENABLE if device.kind == "gpu" else 0
            return Connection(device, handle, context, cl.CommandQueue(context, properties=timed))
    raise Unsupported(f"the OpenCL device {device.name} is no longer there")


def _describe(handle: Any, ordinal: int) -> Device:
    import pyopencl as cl

    on_cpu = bool(handle.type & cl.device_type.CPU) and not handle.type & cl.device_type.GPU
    nvidia = "cl_nv_device_attribute_query" in handle.extensions
    return Device(
        name=host.cpu_name() if on_cpu else handle.name.strip(),
        kind="cpu" if on_cpu else "gpu",
        platform=handle.platform.name,
        driver=f"{handle.platform.name} {handle.driver_version}",
        ordinal=ordinal,
        compute_units=handle.max_compute_units,
        vector_width=handle.native_vector_width_float,
        max_work_group=min(handle.max_work_group_size, handle.max_work_item_sizes[0]),
        local_bytes=handle.local_mem_size,
        cache_bytes=handle.global_mem_cache_size,
        memory_bytes=handle.global_mem_size,
        max_buffer_bytes=handle.max_mem_alloc_size,
        compute_capability=(
            10 * handle.compute_capability_major_nv + handle.compute_capability_minor_nv
            if nvidia
            else 0
        ),
        has_team=handle.platform.name == pocl.PLATFORM
        and bool(_inline)
        and handle not in _inline
        and pocl.builds_team(handle),
    )
