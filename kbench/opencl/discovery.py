"""Which OpenCL devices work, and which of them the user means.

Each driver is tried alone in a subprocess, and none is loaded into the calling process.
"""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

from kbench import host
from kbench.errors import InputError
from kbench.opencl import cures, icd, pocl, trial
from kbench.target import Device, Target

_PROBES_AT_ONCE = 8


@dataclass(frozen=True)
class Finding:
    """A device and how its test kernel went, or a driver that gave no device."""

    library: str  #: empty where the system's loader alone knows the drivers
    device: Device | None = None
    fault: str = ""
    cure: str = ""
    types: Sequence[str] = ()  #: `cpu`, `gpu`, both for a simulator, or neither
    integrated: bool = False
    address: str = ""  #: on the PCI bus, where the driver tells it
    twin: int = 0  #: how many devices of the same name its platform lists before it
    also_under: tuple[str, ...] = ()  #: the other drivers that offer it

    def complaint(self) -> str:
        driver = self.library or "the system's OpenCL"
        subject = f"{self.device.name} ({self.device.driver})" if self.device else driver
        return f"{subject}: {self.fault.rstrip('.!')}. {self.cure}"


class Survey(NamedTuple):
    devices: list[Finding]  #: each device once, best first; `--device INDEX` counts these from 0
    others: list[Finding]  #: drivers with no device, and broken ones whose device is listed
    advice: list[str]  #: about drivers that are missing


def survey(threads: int | None = None, *, afresh: bool = False) -> Survey:
    """Launch a kernel on every device. `afresh` compiles it even if the driver has it cached."""
    libraries = icd.libraries()
    examine = partial(_examine, threads=threads or host.default_threads(), afresh=afresh)
    with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
        findings = [found for some in pool.map(examine, libraries or [""]) for found in some]
    devices, others = list_once(findings)
    sound = tuple(dict.fromkeys(f.library for f in devices if f.library and not f.fault))
    devices = [replace(f, device=f.device and replace(f.device, libraries=sound)) for f in devices]
    advice = cures.unregistered_gpus(libraries, [f.device.platform for f in devices if f.device])
    if not devices and not any(found.cure == cures.POCL_CACHE for found in others):
        advice.append(cures.NO_DRIVER)
    return Survey(devices, others, advice)


def _examine(library: str, *, threads: int, afresh: bool) -> list[Finding]:
    """Try each device of one driver, in a process of its own."""
    attempt = partial(trial.attempt, library, threads=threads, afresh=afresh)
    first = attempt(0)
    if not first.devices:
        if not first.fault and "pocl" in Path(library).name:
            return [Finding(library, None, "PoCL did not start", cures.POCL_CACHE)]
        return [Finding(library, None, first.fault, first.fault and cures.for_fault("", first.log))]
    with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
        trials = [first, *pool.map(attempt, range(1, len(first.devices)))]
    findings, seen = [], list[tuple[str, str]]()
    for (device, traits), tried in zip(first.devices, trials, strict=True):
        cure = tried.fault and cures.for_fault(device.platform, tried.log)
        twin = seen.count((device.driver, device.name))
        seen.append((device.driver, device.name))
        findings.append(Finding(library, device, tried.fault, cure, twin=twin, **traits))
    return findings


def list_once(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Each device under its best driver, and the other findings that are worth telling."""
    devices: list[Finding] = []
    others = [found for found in findings if not found.device]
    for found in sorted((f for f in findings if f.device), key=_preference):
        at = next((at for at, kept in enumerate(devices) if _same_device(found, kept)), None)
        if at is None:
            devices.append(found)
        elif found.fault:
            others.append(found)
        elif found.device and (kept := devices[at]).device:
            drivers = {*kept.also_under, found.device.driver} - {kept.device.driver}
            devices[at] = replace(kept, also_under=tuple(sorted(drivers)))
    return devices, others


def _preference(found: Finding) -> tuple[int, ...]:
    """Working before broken; discrete GPUs, other GPUs, then CPUs, best served by PoCL."""
    assert found.device
    on_cpu, by_pocl = found.device.kind == "cpu", found.device.platform == pocl.PLATFORM
    rank = (bool(found.fault), "gpu" not in found.types, not on_cpu, found.integrated)
    return *rank, on_cpu != by_pocl, -found.device.compute_units if on_cpu else 0


def _same_device(a: Finding, b: Finding) -> bool:
    assert a.device
    assert b.device
    if a.device.kind == b.device.kind == "cpu":
        return True
    if (a.library, a.device.driver) == (b.library, b.device.driver):
        return False
    if a.address and b.address:
        return a.address == b.address
    return (a.device.name, a.twin) == (b.device.name, b.twin)


def choose_target(device: str | None = None, threads: int | None = None) -> Target:
    """The target that `--device` and `--threads` ask for. Faults are told on standard error."""
    threads = thread_count(threads)
    found = _announced_survey(threads)
    chosen = select(found, device)
    if chosen is None:
        advice = "" if cures.NO_DRIVER in found.advice or _faults(found) else f" {cures.NO_DRIVER}"
        _tell(f"no OpenCL driver works for the CPU, so only rows that need none can run.{advice}")
    return Target(chosen, threads)


def thread_count(threads: int | None) -> int:
    """The threads asked for, checked, or else the default."""
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise InputError(f"threads: must be a whole number of at least 1, not {threads!r}")
    return int(threads or host.default_threads())


def select(found: Survey, wanted: str | None) -> Device | None:
    """The device that `cpu`, `gpu`, an index or part of a name means. The CPU needs no driver."""
    working = [f for f in found.devices if not f.fault]
    key = (wanted or "").strip().casefold()
    if not key:
        return working[0].device if working else None
    if key == "cpu":
        cpus = [f.device for f in working if f.device and "cpu" in f.types]
        return min(cpus, key=lambda device: device.kind != "cpu", default=None)
    matches = _matches(found.devices, key)
    if not matches:
        listed = [f"{at} ({f.device.name})" for at, f in enumerate(found.devices) if f.device]
        what = "no GPU was found" if key == "gpu" else f"no OpenCL device matches {wanted!r}"
        raise InputError(f"{what}; `kbench devices` lists {', '.join(listed) or 'none'}")
    usable = [f.device for f in matches if f.device and not f.fault]
    if not usable:
        raise InputError(f"the device does not work: {matches[0].complaint()}")
    if key != "gpu" and len(names := sorted({device.name for device in usable})) > 1:
        raise InputError(f"{wanted!r} matches {' and '.join(names)}; give more of it, or an index")
    return usable[0]


def _matches(devices: list[Finding], key: str) -> list[Finding]:
    if key == "gpu":
        return [found for found in devices if "gpu" in found.types]
    if key.isdecimal() and len(key) <= 2:  # a longer number is a model, such as 4090
        return devices[int(key) : int(key) + 1]
    named = [(f, f.device.name.casefold(), f.device.driver.casefold()) for f in devices if f.device]
    return (
        [found for found, name, _ in named if key == name]
        or [found for found, name, _ in named if key in name]
        or [f for f, _, driver in named if key.replace("pocl", pocl.PLATFORM.casefold()) in driver]
    )


@cache
def _announced_survey(threads: int) -> Survey:
    found = survey(threads)
    for message in [f"passing over {fault}" for fault in _faults(found)] + found.advice:
        _tell(message)
    return found


def _faults(found: Survey) -> list[str]:
    return [f.complaint() for f in found.devices + found.others if f.fault]


def _tell(message: str) -> None:
    print(f"kbench: {message}", file=sys.stderr)
