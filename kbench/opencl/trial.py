"""Running the probe program, and putting into words how it ended.

It is a plain subprocess, which unlike `multiprocessing` can be started from a daemonic worker, a
notebook, or a script with no `__main__` guard.
"""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import kbench
from kbench.target import Device

#: A driver that has not listed its devices and run one small kernel by then has hung.
TIME_LIMIT_S = 20.0


class Trial(NamedTuple):
    devices: list[tuple[Device, dict[str, Any]]]  #: all that the driver listed, with their traits
    fault: str  #: empty if all went well
    log: str  #: all that the driver said


def attempt(library: str, position: int, threads: int, *, afresh: bool) -> Trial:
    """List a driver's devices and launch a kernel on one. `afresh` avoids PoCL's kernel cache."""
    stamp = _linker_stamp()
    paths = [*filter(None, sys.path), str(Path(kbench.__file__).parents[1])]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths)), "OPENBLAS_NUM_THREADS": "1"}
    if afresh or stamp is None:
        env["POCL_KERNEL_CACHE"] = "0"
    with TemporaryDirectory(prefix="kbench-probe-") as folder:
        report, log = Path(folder, "report"), Path(folder, "log")
        report.touch()
        request = {
            "report": str(report),
            "library": library,
            "position": position,
            "threads": threads,
            "options": f"-DLINKER={stamp or 0}",
            "lifetime_s": math.ceil(TIME_LIMIT_S) + 2,
        }
        command = [sys.executable, "-P", "-m", "kbench.opencl.probe", json.dumps(request)]
        ending = _run(command, env, log)
        facts: dict[str, Any] = {}
        for line in report.read_text().splitlines():
            facts |= json.loads(line)
        said = log.read_text(errors="replace")
    devices = [(Device(**fields), traits) for fields, traits in facts.get("devices", [])]
    if "error" in facts:
        return Trial(devices, _brief(facts["error"]), f"{facts['error']}\n{said}")
    step = "running a test kernel" if devices else "listing its devices"
    return Trial(devices, f"{ending} while {step}" + (said.strip() and f": {_brief(said)}"), said)


def _run(command: list[str], env: dict[str, str], log: Path) -> str:
    # A file, as a pipe would be held open by any process that the driver left behind.
    with log.open("wb") as stream:
        try:
            status = subprocess.call(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                timeout=TIME_LIMIT_S,
            )
        except subprocess.TimeoutExpired:
            return f"hung for {TIME_LIMIT_S:g} s"
    return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"


def _linker_stamp() -> int | None:
    """A number that changes with `ld`, so that a kernel cached by PoCL vouches for this linker."""
    linker = shutil.which("ld")
    if linker is None:
        return None
    return zlib.crc32(f"{linker!r} {Path(linker).stat().st_ctime_ns}".encode())


def _brief(text: str) -> str:
    """The line of a driver's output that is likeliest to name the cause."""
    lines = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    return next((line for line in lines if "error:" in line.lower()), lines[-1])[:200]
