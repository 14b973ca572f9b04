import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from kbench import host
from kbench.errors import InputError
from kbench.opencl import cures, discovery, icd, pocl, trial
from kbench.opencl.discovery import Finding, Survey
from kbench.target import Device

CONNECT = """
import sys
from kbench.opencl import discovery, driver
target = discovery.choose_target("cpu")
assert "pyopencl" not in sys.modules
print(target.device and driver.connect(target.device, target.threads).handle.platform.name)
"""


def python(code, *launcher, **env):
    command = [*launcher, sys.executable, "-c", code]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """Leave only the wheel's PoCL and the ICD files in tmp_path, and give the former's library."""
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    if not icd.libraries():
        pytest.skip("needs pocl-binary-distribution")
    return icd.libraries()[0]


@pytest.fixture
def install(wheel, tmp_path):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")

    def install(name, *defines):
        library, source = tmp_path / f"lib{name}.so", Path(__file__).with_name("broken_driver.c")
        subprocess.run(["gcc", "-shared", "-fPIC", *defines, "-o", library, source], check=True)
        (tmp_path / f"{name}.icd").write_text(f"{library}\n")

    return install


def test_broken_drivers_take_down_neither_the_probe_nor_the_connection(install, tmp_path):
    install("aborts", "-DON_LOAD=abort()")
    install("faults", "-DON_LIST=*(volatile int *)0 = 0")
    install("quits", "-DON_LIST=exit(0)")
    install("empty")
    (tmp_path / "gone.icd").write_text("libgone.so\r\n")
    out, err = python(CONNECT)
    assert out == pocl.PLATFORM
    assert "libaborts.so: crashed (Aborted) while listing its devices" in err
    assert "libfaults.so: crashed (Segmentation fault)" in err
    assert "libquits.so: exited with 0" in err
    assert "libgone.so: cannot open shared object file" in err
    assert "libempty" not in err


@pytest.mark.slow
def test_a_driver_that_hangs_is_passed_over(install, monkeypatch):
    assert not discovery.survey().devices[0].fault  # fills PoCL's cache
    install("hangs", "-DON_LIST=for (;;) pause()")
    monkeypatch.setattr(trial, "TIME_LIMIT_S", 6)
    found = discovery.survey()
    assert [other.fault for other in found.others] == ["hung for 6 s while listing its devices"]
    assert found.devices[0].device.libraries == (found.devices[0].library,)


@pytest.mark.parametrize("broken", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_missing_or_broken_linker_is_found_despite_the_kernel_cache(
    wheel, tmp_path, monkeypatch, broken
):
    assert not discovery.survey().devices[0].fault
    if broken:
        (tmp_path / "ld").write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "ld").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    (found,) = discovery.survey().devices
    assert "while running a test kernel" in found.fault
    assert "binutils" in found.cure


def test_a_wrong_result_fails_the_probe(wheel, monkeypatch):
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", "-Dfloat=int")
    assert discovery.survey().devices[0].fault == "the test kernel gave a wrong result"


def test_without_a_driver_the_cpu_is_still_a_target(tmp_path):
    (tmp_path / "none.icd").write_text("libnone.so")
    out, err = python(CONNECT, OCL_ICD_VENDORS=str(tmp_path / "none.icd"), OCL_ICD_FILENAMES="")
    assert out == "None"
    assert "pip install pocl-binary-distribution" in err


def test_pocl_without_a_cache_folder_gets_its_cure(wheel, monkeypatch):
    monkeypatch.setenv("POCL_CACHE_DIR", "/dev/null/cache")
    assert "POCL_CACHE_DIR" in discovery.survey().others[0].cure


def test_one_cpu_under_two_drivers_is_listed_once(wheel, tmp_path):
    (tmp_path / "alias.so").symlink_to(wheel)
    (tmp_path / "again.icd").write_text("alias.so")
    assert len(icd.libraries()) == 2
    (found,) = discovery.survey(1).devices
    assert (found.device.compute_units, len(found.device.libraries)) == (1, 1)


@pytest.mark.slow
def test_a_cpu_that_llvm_does_not_know_is_named_for_it(wheel, tmp_path):
    build = """
import pyopencl as cl
from kbench.opencl import pocl
(device,) = cl.get_platforms()[0].get_devices()
{}
try:
    cl.Program(cl.Context([device]), "kernel void f() {{}}").build()
except cl.Error as error:
    print(error)
"""
    cache = str(tmp_path / "cache")
    log, _ = python(build.format(""), POCL_CACHE_DIR=cache)
    if not log or "avx2" not in host.cpu_flags():
        pytest.skip("needs a processor newer than the wheel's LLVM")
    assert "newer PoCL" in cures.for_fault(pocl.PLATFORM, log)
    assert python(build.format("pocl.name_unknown_cpu(device)"), POCL_CACHE_DIR=cache)[0] == ""


def test_a_daemonic_worker_of_an_unguarded_script_can_probe(wheel):
    code = f"""
import multiprocessing
worker = multiprocessing.get_context("fork").Process(target=exec, args=[{CONNECT!r}], daemon=True)
worker.start()
worker.join()
"""
    assert python(code)[0] == pocl.PLATFORM


def test_pocl_threads_are_pinned_and_cannot_change(wheel):
    code = f"""{CONNECT}
import os, kbench
masks = [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]
print(sum(len(mask) == 1 for mask in masks) >= target.threads)
try:
    driver.connect(target.device, target.threads + 1)
except kbench.Unsupported as error:
    print(error)
"""
    _, pinned, refusal = python(code)[0].splitlines()
    assert pinned == "True"
    assert "needs a new process" in refusal


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs oclgrind")
def test_the_simulator_is_chosen_under_oclgrind():
    code = CONNECT + "print(discovery.choose_target().device.name)"
    assert python(code, "oclgrind")[0] == "Oclgrind\nOclgrind Simulator"


def test_a_gpu_without_its_icd_file_gets_the_cure(tmp_path, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    assert cures.unregistered_gpus([], [], tmp_path) == []
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/nvidiactl").touch()
    assert "NVIDIA_DRIVER_CAPABILITIES" in cures.unregistered_gpus([], [], tmp_path)[0]
    library = tmp_path / "usr/lib/x86_64-linux-gnu/libnvidia-opencl.so.1"
    library.parent.mkdir(parents=True)
    library.touch()
    (advice,) = cures.unregistered_gpus([], [], tmp_path)
    assert f"echo {library} > /etc/OpenCL/vendors/nvidia.icd" in advice
    assert cures.unregistered_gpus(["libnvidia-opencl.so.1"], [], tmp_path) == []


def finding(name, driver, kind="gpu", **fields):
    device = Device(name, kind, driver, driver, fields.get("twin", 0), *[1] * 7)
    return Finding(f"lib{driver}.so", device, types=[kind], **fields)


CPU = finding("Ryzen", pocl.PLATFORM, "cpu")
SMALL = finding("Iris Graphics", "Intel", integrated=True)
TWINS = [finding("RTX 4090", "CUDA", twin=twin, address=f"0:{twin}") for twin in (0, 1)]


def test_identical_gpus_are_two_devices_but_a_second_listing_is_not():
    again = [replace(twin, library="libcopy.so") for twin in TWINS]
    through_pocl = finding("RTX 4090", pocl.PLATFORM)
    found = [finding("Ryzen", "Intel", "cpu"), CPU, through_pocl, SMALL, *TWINS, *again]
    devices, others = discovery.list_once(found)
    assert [f.device for f in devices] == [f.device for f in (*TWINS, SMALL, CPU)]
    assert [f.also_under for f in devices] == [(pocl.PLATFORM,), (), (), ("Intel",)]
    assert others == []


def test_a_working_driver_replaces_a_broken_one_for_the_same_device():
    broken, sound = replace(CPU, fault="crashed"), finding("Ryzen", "Intel", "cpu")
    assert discovery.list_once([broken, sound]) == ([sound], [broken])


@pytest.mark.parametrize(
    ("wanted", "index"),
    [(None, 0), ("GPU", 0), ("cpu", 3), ("1", 1), ("4090", 0), ("iris", 2), ("pocl", 3)],
)
def test_selection(wanted, index):
    devices = [*TWINS, SMALL, CPU]
    assert discovery.select(Survey(devices, [], []), wanted) == devices[index].device


@pytest.mark.parametrize(
    ("devices", "wanted", "message"),
    [
        ([CPU], "gpu", "no GPU was found"),
        ([CPU], "1", r"lists 0 \(Ryzen\)"),
        ([CPU], "-1", "no OpenCL device matches"),
        ([SMALL, CPU], "r", "matches Iris Graphics and Ryzen"),
        ([CPU, replace(SMALL, fault="crashed", cure="Fix it.")], "gpu", "crashed. Fix it."),
    ],
)
def test_a_device_that_cannot_be_had_is_refused(devices, wanted, message):
    with pytest.raises(InputError, match=message):
        discovery.select(Survey(devices, [], []), wanted)


def test_opening_pocl_leaves_the_environment_as_it_was():
    code = """
import os
from kbench.opencl import driver
before = {name: value for name, value in os.environ.items() if name.startswith("POCL")}
print(len(driver.devices(1)) > 0)
print(before == {name: value for name, value in os.environ.items() if name.startswith("POCL")})
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "True"]
