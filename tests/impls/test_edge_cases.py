"""The bundled suite of boundaries."""

import pytest

from tests.impls.checks import EDGE_CASES, LAYOUTS, NUMPY, PORTABLE, check_edge_case, in_turn


@pytest.mark.parametrize("name", NUMPY)
@pytest.mark.parametrize("edge", EDGE_CASES)
def test_numpy(target, edge, name):
    for layout in LAYOUTS:
        check_edge_case(name, edge, layout, "fp32", target)


def opencl_cases():
    """Each case on every CPU algorithm, and on one GPU algorithm."""
    for i, edge in enumerate(EDGE_CASES):
        for j, name in enumerate(PORTABLE):
            yield edge, name, in_turn(LAYOUTS, i, j), "cpu"
        yield edge, in_turn(PORTABLE, i), in_turn(LAYOUTS, i), "gpu"


@pytest.mark.slow
@pytest.mark.parametrize(("edge", "name", "layout", "family"), list(opencl_cases()))
def test_opencl(target, edge, name, layout, family):
    check_edge_case(name, edge, layout, "fp32", target, {"family": family})
