"""What to tell a user whose driver is missing or broken."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from kbench.opencl import pocl

NO_DRIVER = (
    "Install an OpenCL driver: `pip install pocl-binary-distribution` on x86-64 Linux, the "
    "system's PoCL (`apt install pocl-opencl-icd`) elsewhere, or your GPU maker's driver."
)
POCL_CACHE = "It needs a cache folder that it can write to: set POCL_CACHE_DIR to one."
_SYSTEM_FOLDERS = (
    "usr/lib/*-linux-gnu",
    "usr/lib64",
    "usr/local/nvidia/lib64",
    "opt/rocm/lib",
    "usr/lib/*-linux-gnu/intel-opencl",
)


class _Maker(NamedTuple):
    name: str
    node: str  #: exists when the kernel drives one of its GPUs
    library: str
    install: str


_MAKERS = (
    _Maker(
        "NVIDIA",
        "dev/nvidiactl",
        "libnvidia-opencl.so.1",
        "Install the OpenCL part of NVIDIA's driver; start a container with "
        "NVIDIA_DRIVER_CAPABILITIES=compute,utility.",
    ),
    _Maker("AMD", "dev/kfd", "libamdocl64.so", "Install ROCm's `rocm-opencl-runtime`."),
    _Maker("Intel", "", "libigdrcl.so", "Install `intel-opencl-icd`."),
)


def for_fault(platform: str, log: str) -> str:
    """The cure for a driver that failed, given all that it said."""
    if "unknown target CPU" in log:
        return (
            "This PoCL's LLVM is older than the processor. Install a newer PoCL: "
            "`apt install pocl-opencl-icd`, or `pocl` from conda-forge."
        )
    if platform == pocl.PLATFORM and any(word in log.lower() for word in ("linking", '"ld"')):
        return "PoCL needs a working linker, `ld`, on the PATH: `apt install binutils`."
    return "Reinstall or update this driver, or remove the ICD file that names it."


def unregistered_gpus(
    libraries: Collection[str], platforms: Collection[str], root: Path = Path("/")
) -> list[str]:
    """A message for each maker whose GPU or library is here while no ICD file names its driver."""
    folders = [Path(at) for at in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if at]
    folders += [folder for pattern in _SYSTEM_FOLDERS for folder in root.glob(pattern)]
    messages = []
    for maker in _MAKERS:
        if any(maker.library.partition(".")[0] in library for library in libraries) or any(
            maker.name in platform for platform in platforms
        ):
            continue
        paths = [folder / maker.library for folder in folders]
        if path := next(filter(os.path.exists, paths), None):
            messages.append(
                f"{maker.name}'s OpenCL library is here, but no ICD file names it, as is usual in "
                f"a container. Run `mkdir -p /etc/OpenCL/vendors && echo {path} > "
                f"/etc/OpenCL/vendors/{maker.name.lower()}.icd`, or set OCL_ICD_FILENAMES={path}."
            )
        elif maker.node and (root / maker.node).exists():
            messages.append(
                f"An {maker.name} GPU is here without its OpenCL driver. {maker.install} An ICD "
                f"file in /etc/OpenCL/vendors must then name {maker.library}."
            )
    return messages
