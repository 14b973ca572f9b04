"""`workspace_bytes` is true, and on a CPU it does not grow with the image."""

import tracemalloc

import numpy as np
import pytest

from kbench.impls import registry
from kbench.impls.base import Case
from kbench.opencl.plan import GUARD_BYTES
from kbench.target import Target
from tests.impls.checks import NUMPY, PORTABLE, in_layout, layer, normal, prepare


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("name", [*NUMPY, *PORTABLE])
def test_cpu_workspace_does_not_grow_with_the_image(target, name, layout):
    def workspace(size):
        case = Case(layer(32, 32, size), layout, "fp32", target)
        params = registry.configure(name, case, {"tile": 4} if "winograd" in name else {})
        if name in PORTABLE:
            return registry.load(name).plan(case, params).workspace_bytes
        with registry.load(name).prepare(case, params, w, None) as conv:
            return conv.workspace_bytes

    w = in_layout(np.ones((32, 32, 3, 3), np.float32), layout)
    assert 0 < workspace(1024) <= 3 * workspace(256)  # for 16 times the area


def test_a_large_dilation_does_not_make_a_worker_copy_the_image(target):
    problem = layer(32, 96, [56, 16000], [11, 2], stride=3, dilation=[4, 50], groups=32)
    case = Case(problem, "nchw8", "fp16", target)
    params = registry.configure("opencl.direct", case, {"vector_width": 4, "workers": 1})
    assert registry.load("opencl.direct").plan(case, params).workspace_bytes < 2**25


@pytest.mark.parametrize("name", NUMPY)
def test_numpy_allocates_what_it_reports(name):
    # With one thread, numpy's own short-lived buffers cannot overlap by chance.
    case = Case(layer(16, 16, 96), "nchw", "fp32", Target(None, 1))
    x, w, bias = normal(case)
    prepare(name, case, {}, x, w, bias).conv.close()  # imports and caches
    tracemalloc.start()
    try:
        with registry.prepare(name, case, {}, x, w, bias).conv as conv:
            conv.run()
            peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    besides_input_and_output = peak - 2 * x.nbytes
    assert conv.workspace_bytes <= besides_input_and_output <= conv.workspace_bytes + 2**18


@pytest.mark.parametrize("name", PORTABLE)
def test_opencl_allocates_what_it_reports(target, name):
    case = Case(layer(19, 21, [9, 11], batch=2), "nchw", "fp32", target)
    with prepare(name, case, {}, *normal(case)).conv as conv:
        buffers = conv.executor.memory.buffers
        scratch = set(buffers) - {"input", "output", "bias", "weights", "packed"}
        assert conv.workspace_bytes == sum(buffers[key].size - GUARD_BYTES for key in scratch)
