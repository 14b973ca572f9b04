"""The GPU kernels' ways with narrow groups, as far as a CPU can run them."""

from itertools import product

import pytest

from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case
from tests.impls.checks import (
    HOPPER,
    LAYOUTS,
    MMA,
    PORTABLE,
    assert_close,
    by_scipy,
    check,
    in_layout,
    in_turn,
    layer,
    normal,
    run,
    slow,
)
from tests.opencl.test_plans import TARGETS

NARROW = {
    "depthwise": layer(12, 12, [9, 11], groups=12, batch=2, activation="relu6"),
    "fours": layer(9, 12, [10, 13], [2, 5], groups=3, stride=[1, 2], dilation=[2, 1]),
}


def narrow_cases():
    for (i, kind), (j, layout), (k, line) in product(
        enumerate(NARROW), enumerate(LAYOUTS), enumerate(("column", "row"))
    ):
        width = 1 if (kind, layout) == ("depthwise", "nchw") else in_turn((4, 2), j // 2, k)
        values = in_turn(PORTABLE, i * k * j), kind, layout, in_turn(("fp32", "fp16"), i, j, k)
        yield (slow if k or j > 1 else pytest.param)(*values, {"line": line, "item_n": width})


@pytest.mark.parametrize(("name", "kind", "layout", "precision", "pinned"), list(narrow_cases()))
def test_lines_of_vectors(target, name, kind, layout, precision, pinned):
    case = Case(NARROW[kind], layout, precision, target)
    check(name, case, {"family": "gpu", "mapping": "narrow", "item_m": 4} | pinned)


def test_planar_channels_of_different_groups_are_no_vector(target):
    case = Case(NARROW["depthwise"], "nchw", "fp32", target)
    with pytest.raises(Unsupported, match="item_n must be one of 1, not 4"):
        registry.configure("opencl.direct", case, {"family": "gpu", "item_n": 4})


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("name", ["opencl.im2col", "opencl.winograd"])
def test_merged_groups_do_not_meet(target, name, layout):
    """The portable core reads the same packed weights as the tensor cores do."""
    case = Case(layer(12, 18, groups=6), layout, "fp32", target)
    params = registry.configure(name, case, {"family": "gpu", "mapping": "tiled"}) | {"merge": 3}
    x, w, bias = normal(case)
    with registry.load(name).prepare(case, params, in_layout(w, layout), bias) as conv:
        conv.load_weights()
        conv.set_input(in_layout(x, layout))
        assert_close(case, run(conv), by_scipy(case.problem, x, w, bias))


@pytest.mark.parametrize("name", [*MMA, HOPPER])
def test_only_whole_groups_merge(name):
    case = Case(layer(120, 120, groups=30), "nhwc", "fp32", TARGETS["h100"])
    assert registry.configure(name, case, {})["merge"] == (15 if name == HOPPER else 6)
    with pytest.raises(Unsupported, match="merge must divide the layer's 30 groups"):
        registry.configure(name, case, {"merge": 4})
