"""Facts about the machine that this process runs on."""

import ctypes
import math
import os
import platform
import re
from functools import cache
from pathlib import Path

import psutil

_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
#: A control group's controller, limit, use, and the part of its use that can be given back.
_MEMORY_FILES = (
    ("", "memory.max", "memory.current", "(?:in)?active_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_(?:in)?active_file"),
)


@cache
def allowed_cpus() -> tuple[int, ...]:
    """The CPUs in this process's affinity mask, as it was before any thread was pinned."""
    if hasattr(os, "sched_getaffinity"):
        return tuple(sorted(os.sched_getaffinity(0)))
    return tuple(range(os.cpu_count() or 1))


def cpus_by_core() -> list[int]:
    """The allowed CPUs, with one of each physical core before any of their siblings."""
    rank: dict[int, int] = {}
    seen: list[str] = []
    for cpu in allowed_cpus():
        core = _read(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") or str(cpu)
        rank[cpu] = seen.count(core)
        seen.append(core)
    return sorted(rank, key=rank.__getitem__)


def default_threads() -> int:
    """One thread for each allowed CPU, within the control group's quota."""
    return max(1, int(min(len(allowed_cpus()), _cpu_quota())))


def _control_groups(controller: str) -> list[Path]:
    """The folders of this process's control group and its parents. Version 2 has no controller."""
    own = re.search(rf"^\d+:{controller}:/(.*)$", _read(_MEMBERSHIP), re.MULTILINE)
    group = Path(own[1] if own else "")
    return [_GROUPS / controller / folder for folder in (group, *group.parents)]


def _cpu_quota() -> float:
    """CPUs' worth of time that this control group and its parents allow, in version 2 or 1."""
    limits = [_read(group / "cpu.max").split() for group in _control_groups("")]
    limits.append([_read(_GROUPS / f"cpu/cpu.cfs_{name}_us") for name in ("quota", "period")])
    quotas = [int(limit[0]) / int(limit[1]) for limit in limits if limit and limit[0].isdigit()]
    return min(quotas, default=math.inf)


@cache
def cpu_name() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


def cpu_flags() -> frozenset[str]:
    """The instruction sets that Linux reports on x86."""
    return frozenset(_cpu_info("flags").split())


def available_memory_bytes() -> int:
    """What the machine has free, within the limits of the control group and its parents."""
    free = [int(psutil.virtual_memory().available)]
    for controller, limit_file, use_file, cached in _MEMORY_FILES:
        for group in _control_groups(controller):
            if (limit := _read(group / limit_file)).isdigit():
                files = re.findall(rf"^{cached} (\d+)$", _read(group / "memory.stat"), re.MULTILINE)
                free.append(int(limit) - int(_read(group / use_file) or 0) + sum(map(int, files)))
    return max(0, min(free))


def keep_freed_memory() -> None:
    """Have glibc reuse large freed blocks, where it would unmap them and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_max, 0)


def _cpu_info(key: str) -> str:
    found = re.search(rf"^{key}\s*: (.*)$", _read("/proc/cpuinfo"), re.MULTILINE)
    return found[1].strip() if found else ""


def _read(path: str | Path) -> str:
    """A kernel pseudo-file, or nothing on a system without it."""
    try:
        return Path(path).read_text().strip()
    except OSError:
        return ""
