"""Which driver libraries the OpenCL loader would load, and making it load only some of them."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

#: What tells the loader where drivers are. pyopencl sets the last when it is imported.
_SETTINGS = ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "PYOPENCL_HOME")


def libraries() -> list[str]:
    """Each installed driver's library, once. Only Linux has ICD files that name them."""
    if sys.platform != "linux":
        return []
    system = Path(os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors")
    chosen = os.environ.get("OCL_ICD_VENDORS", "")
    named = os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep)
    if chosen.endswith(".icd"):
        files = [Path(chosen) if os.sep in chosen else system / chosen]
    elif chosen and not Path(chosen).is_dir():
        files, named = [], [*named, chosen]
    else:
        folders = [Path(chosen)] if chosen else [system, Path(sys.prefix, "etc/OpenCL/vendors")]
        files = [file for at in folders + _wheel_folders() for file in sorted(at.glob("*.icd"))]
    for file in files:
        with suppress(OSError):  # the loader skips an unreadable file too
            name = os.fsdecode(file.read_bytes()).strip()
            named.append(str(file.parent / name) if (file.parent / name).is_file() else name)
    return list(dict.fromkeys(filter(None, named)))


def _wheel_folders() -> list[Path]:
    """Where wheels such as PoCL's put their drivers, found without importing pyopencl."""
    spec = find_spec("pyopencl")
    return [Path(spec.origin).parent / ".libs"] if spec and spec.origin else []


@contextmanager
def only(wanted: Sequence[str]) -> Iterator[None]:
    """Hide every other driver from a loader that starts in the block. None wanted hides none."""
    if not wanted:
        yield
        return
    saved = {name: os.environ.pop(name) for name in _SETTINGS if name in os.environ}
    try:
        with TemporaryDirectory(prefix="kbench-icd-") as folder:
            for number, library in enumerate(wanted):
                Path(folder, f"{number}.icd").write_bytes(os.fsencode(library) + b"\n")
            os.environ["OCL_ICD_VENDORS"] = folder
            yield
    finally:
        os.environ.pop("OCL_ICD_VENDORS", None)
        os.environ.update(saved)
