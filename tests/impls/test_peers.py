"""The peers compute the same convolution, or say why not."""

import pytest

from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case
from tests.impls.checks import EDGE_CASES, check, random_case, slow


def need(name, target):
    if reason := registry.load(name).absence(target):
        pytest.skip(reason)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("name", ["peer.onnxruntime", slow("peer.torch")])
class TestFrameworks:
    def test_edge_cases(self, target, name, layout):
        need(name, target)
        for problem in EDGE_CASES.values():
            check(name, Case(problem, layout, "fp32", target))

    def test_random_problems(self, target, name, layout):
        need(name, target)
        for seed in range(20):
            check(name, *random_case(name, layout, "fp32", target, seed))

    def test_with_weights_included(self, target, name, layout):
        need(name, target)
        check(name, Case(EDGE_CASES["groups_odd"], layout, "fp32", target, weights_included=True))


@pytest.mark.slow
@pytest.mark.parametrize("edge", ["batch_3", "stride_and_dilation", "no_bias", "relu6"])
def test_clblast(target, edge):
    need("peer.clblast", target)
    check("peer.clblast", Case(EDGE_CASES[edge], "nchw", "fp32", target))


@pytest.mark.parametrize(
    ("edge", "layout", "reason"),
    [
        ("depthwise", "nchw", "no grouped convolution"),
        ("uneven_padding", "nchw", "pads both sides alike"),
        ("plain_3x3", "nhwc", "takes only nchw"),
    ],
)
def test_clblast_says_what_it_cannot_do(target, edge, layout, reason):
    need("peer.clblast", target)
    with pytest.raises(Unsupported, match=reason):
        registry.configure("peer.clblast", Case(EDGE_CASES[edge], layout, "fp32", target), {})
