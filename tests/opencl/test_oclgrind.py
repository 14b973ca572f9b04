"""The portable kernels on a simulated small GPU that reports races and stray accesses."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.impls.checks import PORTABLE

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs oclgrind"),
]

OCLGRIND = ["oclgrind", "--data-races", "--max-wgsize", "64", "--local-mem-size", "16384"]
ODD = {"in_channels": 19, "out_channels": 13, "size": [7, 9], "batch": 2, "activation": "relu"}
DEPTHWISE = {"in_channels": 5, "out_channels": 5, "groups": 5, "stride": 2}
CASES = {
    **{
        f"{name}-{family}-{kind}": (name, keys, {"family": family})
        for name in PORTABLE
        for family in ("cpu", "gpu")
        for kind, keys in (("odd", ODD), ("depthwise", DEPTHWISE))
    },
    **{f"{name}-split": (name, ODD, {"family": "gpu", "split": 2}) for name in PORTABLE},
    "planar": ("opencl.direct", ODD | {"stride": 2}, {"family": "cpu", "lanes": "pixels"}),
    "sliding": ("opencl.direct", DEPTHWISE, {"family": "cpu", "lanes": "channels"}),
    "explicit_gather": ("opencl.im2col", ODD, {"family": "gpu", "gather": "explicit"}),
    "pointwise": ("opencl.im2col", ODD | {"kernel": 1}, {"family": "gpu"}),
}


def simulate(root, **request):
    """Reports are read from standard error: each new process would truncate a `--log` file."""
    command = [*OCLGRIND, sys.executable, "-m", "tests.opencl.simulated", json.dumps(request)]
    env = os.environ | {"PYOPENCL_NO_CACHE": "1"}  # the cache does not know Oclgrind's options
    return subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize(("name", "keys", "pinned"), CASES.values(), ids=CASES)
def test_no_report(pytestconfig, name, keys, pinned):
    layouts = ["nchw", "nhwc"]
    done = simulate(pytestconfig.rootpath, name=name, keys=keys, layouts=layouts, pinned=pinned)
    assert not done.stderr, done.stderr[:3000]
    assert (done.returncode, done.stdout.split()) == (0, layouts)


def test_a_kernel_without_its_barriers_is_reported(pytestconfig):
    request = {
        "name": "opencl.im2col",
        "keys": {},
        "layouts": ["nhwc"],
        "pinned": {"family": "gpu"},
    }
    done = simulate(pytestconfig.rootpath, **request, without_barriers=True)
    assert "data race at local memory" in done.stderr
