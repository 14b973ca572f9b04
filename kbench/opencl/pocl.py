"""What PoCL needs in order to run at full speed on the host's CPU."""

import ctypes
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil

from kbench import host

PLATFORM = "Portable Computing Language"

#: LLVM's name for the oldest processor with each instruction set, best first. PoCL picks its
#: built-in library by the same sets, and the two must agree on how vectors are passed.
_LLVM_CPUS = (("avx512vl", b"skx"), ("avx2", b"haswell"))
_UNKNOWN_CPU = b"generic\0"


@contextmanager
def settings(platform: Any, threads: int) -> Iterator[None]:
    """What PoCL reads from the environment as it starts. Child processes do not inherit it."""
    wanted = dict.fromkeys(("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"), str(threads))
    wanted["POCL_AFFINITY"] = "0"
    # `basic` runs kernels in the calling thread, at a tenth of a launch's cost.
    if "POCL_DEVICES" not in os.environ and _drives_only_the_cpu(platform):
        wanted["POCL_DEVICES"] = "basic pthread"
    saved = {name: os.environ[name] for name in wanted if name in os.environ}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in wanted:
            del os.environ[name]
        os.environ.update(saved)


def _drives_only_the_cpu(platform: Any) -> bool:
    """Naming the CPU's two devices would hide any other, such as a GPU through CUDA."""
    if not psutil.LINUX:
        return False
    loaded = (Path(mapped.path) for mapped in psutil.Process().memory_maps())
    modules = {
        module.stem.removeprefix("libpocl-devices-")
        for library in loaded
        if library.name.startswith("libpocl")
        for module in library.parent.glob("pocl/libpocl-devices-*.so")
    }
    # The wheel has just those two, built in.
    return modules == {"basic", "pthread"} if modules else "PoCL 3.0" in platform.version


def is_inline(handle: Any) -> bool:
    return bool(handle.name.startswith(("basic-", "cpu-minimal-")))


def builds_team(handle: Any) -> bool:
    """Whether it compiles kernels/cpu/team.cl, whose function pointers need LLVM 13."""
    llvm = re.search(r"LLVM (\d+)", handle.platform.version)
    return "x86_64" in handle.version and llvm is not None and int(llvm[1]) >= 13


@contextmanager
def pinned_threads(threads: int) -> Iterator[None]:
    """Pin each thread that PoCL starts inside the block to its own allowed CPU.

    Unpinned, two threads often wake on one core, which doubles a short kernel's time. PoCL's own
    POCL_AFFINITY would ignore the process's affinity mask. As batch threads they do not
    interrupt the launching thread before it has woken them all, which halves a launch's cost.
    """
    cpus = host.cpus_by_core()[:threads]
    before = _thread_ids()
    yield
    if hasattr(os, "sched_setaffinity"):
        for thread, cpu in zip(sorted(_thread_ids() - before), cycle(cpus)):
            with suppress(ProcessLookupError, PermissionError):
                os.sched_setaffinity(thread, {cpu})
                os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))


def _thread_ids() -> set[int]:
    return {thread.id for thread in psutil.Process().threads()}


def name_unknown_cpu(handle: Any) -> None:
    """Let a PoCL whose LLVM is older than the processor compile for it.

    Such an LLVM calls the processor "generic", and then rejects that name in every build. PoCL
    before version 4 has no setting for the name, so it is replaced in the device's record.
    """
    flags = host.cpu_flags()
    name = next((name for flag, name in _LLVM_CPUS if flag in flags), None)
    if name is None or not handle.version.endswith("-generic"):
        return
    # Reading through /proc makes a word that is no pointer an error instead of a crash.
    with Path("/proc/self/mem").open("rb", buffering=0) as memory:
        for (word,) in struct.iter_unpack("Q", os.pread(memory.fileno(), 1024, handle.int_ptr)):
            with suppress(OSError, OverflowError):
                if os.pread(memory.fileno(), len(_UNKNOWN_CPU), word) == _UNKNOWN_CPU:
                    ctypes.memmove(word, name + b"\0", len(name) + 1)
                    return
