"""Every form of Winograd on every backend, and the choice of a tile within the error limit."""

import pytest

from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.impls.base import Case
from tests.impls.checks import LAYOUTS, check, in_turn, layer, normal, prepare, slow

#: The layer's keys, and the tile's height and width.
FORMS = {
    **{f"F({m},{r})": ({"kernel": r}, m, m) for m, r in [(2, 3), (3, 3), (4, 3), (5, 3), (6, 3)]},
    **{f"F({m},{r})": ({"kernel": r}, m, m) for m, r in [(2, 5), (4, 5), (2, 7)]},
    **{f"1x{r}": ({"kernel": [1, r]}, m, m) for m, r in [(6, 3), (4, 5), (2, 7)]},
    **{f"{r}x1": ({"kernel": [r, 1]}, m, m) for m, r in [(6, 3), (4, 5), (2, 7)]},
    "mixed_tiles": ({}, 2, 6),
    "mixed_kernel": ({"kernel": [3, 5]}, 4, 2),
    "stride": ({"stride": 2}, 4, 4),
    "stride_7x7": ({"kernel": 7, "stride": 2}, 2, 2),
    "dilation": ({"dilation": [2, 3]}, 4, 2),
    "stride_and_dilation": ({"stride": 2, "dilation": [2, 3]}, 2, 2),
    "groups": ({"groups": 3}, 4, 4),
    "depthwise": ({"in_channels": 18, "groups": 18}, 2, 2),
}
BACKENDS = [
    pytest.param("numpy.winograd", {}, id="numpy"),
    pytest.param("opencl.winograd", {"family": "cpu"}, id="cpu", marks=pytest.mark.slow),
    pytest.param("opencl.winograd", {"family": "gpu"}, id="gpu", marks=pytest.mark.slow),
]
NAMES = ["numpy.winograd", "opencl.winograd"]


@pytest.mark.parametrize(("name", "pinned"), BACKENDS)
@pytest.mark.parametrize("form", FORMS)
def test_each_form(target, form, name, pinned):
    keys, tile, tile_w = FORMS[form]
    problem = layer(**{"in_channels": 9, "out_channels": 18, "size": [17, 19], **keys})
    case = Case(problem, in_turn(LAYOUTS, list(FORMS).index(form)), "fp32", target)
    check(name, case, {"tile": tile, "tile_w": tile_w, **pinned})


@pytest.mark.parametrize(("tile", "saving"), [(2, 36 / 16), (4, 144 / 36), (6, 324 / 64)])
def test_a_tile_saves_its_multiplications(target, tile, saving):
    case = Case(layer(size=12), "nhwc", "fp32", target)
    with prepare("numpy.winograd", case, {"tile": tile}, *normal(case)).conv as conv:
        assert case.problem.flops / conv.executed_flops == saving


@pytest.mark.parametrize(("name", "pinned"), BACKENDS)
@pytest.mark.parametrize(("depth", "kernel"), [(512, 3), slow(2048, 3), slow(512, 5)])
def test_the_default_tile_keeps_the_limit_in_deep_layers(target, name, pinned, depth, kernel):
    check(name, Case(layer(depth, 8, 24, kernel), "nhwc", "fp32", target), pinned)


@pytest.mark.parametrize(("name", "pinned"), BACKENDS)
def test_a_tile_past_the_limit_needs_a_tolerance(target, name, pinned):
    problem, pinned = layer(512, 4, 16), {"tile": 8, **pinned}
    with pytest.raises(Unsupported, match="--tolerance"):
        registry.configure(name, Case(problem, "nhwc", "fp32", target), pinned)
    check(name, Case(problem, "nhwc", "fp32", target, tolerance=1e-3), pinned)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("keys", "pinned", "reason"),
    [
        ({"kernel": 1}, {}, "1×1 kernel"),
        ({"kernel": 2, "stride": 2}, {}, "share no inputs"),
        ({"kernel": 31}, {}, "too large a tile"),
        ({}, {"tile": 1}, "tile must be from 2 to 8"),
    ],
)
def test_refusals_say_why(target, name, keys, pinned, reason):
    with pytest.raises(Unsupported, match=reason):
        registry.configure(name, Case(layer(**keys), "nchw", "fp32", target), pinned)
