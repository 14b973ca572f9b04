"""The executor's safeguards, each against the fault that it is for."""

import numpy as np
import pyopencl as cl
import pytest

from kbench.impls import registry
from kbench.impls.base import Case
from kbench.opencl.executor import PlanConvolution
from tests.impls.checks import assert_close, by_scipy, layer, normal, prepare, run

PROBLEM = layer(19, 21, [9, 11], batch=2)


def test_a_kernel_that_writes_past_the_output_is_caught(target):
    case = Case(PROBLEM, "nchw", "fp32", target)
    direct = registry.load("opencl.direct")
    plan = direct.plan(case, registry.configure("opencl.direct", case, {}))

    class OneFloatShort(type(plan)):
        def sizes(self, case):
            sizes = super().sizes(case)
            return sizes | {"output": sizes["output"] - 4}

    x, w, bias = normal(case)
    with PlanConvolution(case, OneFloatShort(**vars(plan)), w, bias) as conv:
        conv.load_weights()
        conv.set_input(x)
        assert conv.overrun() is None
        conv.run()
        assert conv.overrun() == "output"


def test_poison_replaces_an_earlier_result(target):
    case = Case(PROBLEM, "nchw", "fp32", target)
    with prepare("opencl.direct", case, {}, *normal(case)).conv as conv:
        assert np.isfinite(run(conv)).all()
        conv.poison()
        assert np.isnan(conv.output()).all()


@pytest.mark.parametrize(
    "name", ["opencl.im2col", pytest.param("opencl.winograd", marks=pytest.mark.slow)]
)
def test_a_built_kernels_tighter_limit_leads_to_a_new_plan(target, monkeypatch, name):
    case, pinned = Case(PROBLEM, "nchw", "fp32", target), {"family": "gpu"}

    def largest_group(params, case):
        return max(
            launch.group_size or 1 for launch in registry.load(name).plan(case, params).launches
        )

    limit = largest_group(registry.configure(name, case, pinned), case) // 2
    launched, enqueue = [], cl.enqueue_nd_range_kernel

    def record(queue, kernel, items, group):
        launched.append(group[0] if group else 1)
        return enqueue(queue, kernel, items, group)

    monkeypatch.setattr(cl.Kernel, "get_work_group_info", lambda *_: limit)
    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", record)
    data = normal(case)
    with prepare(name, case, pinned, *data).conv as conv:
        assert_close(case, run(conv), by_scipy(PROBLEM, *data))
    assert 1 < max(launched) <= limit
