"""Data for which more than the usual limit can be asked."""

import pytest

from kbench.impls.base import Case
from tests.impls.checks import NUMPY, PORTABLE, check, layer, normal, small_integers

#: One problem for all, so that each kernel is compiled once.
PROBLEM = layer(19, 21, [9, 11], batch=2)
RUNNERS = [pytest.param(name, {}, id=name) for name in NUMPY] + [
    pytest.param(name, {"family": family}, id=f"{name}-{family}")
    for name in PORTABLE
    for family in ("cpu", "gpu")
]


@pytest.mark.parametrize(("name", "pinned"), [r for r in RUNNERS if "winograd" not in r.id])
def test_small_integers_are_exact(target, name, pinned):
    case = Case(PROBLEM, "nchw", "fp32", target)
    check(name, case, pinned, data=small_integers(case), limit=1e-12)  # SciPy's own rounding


@pytest.mark.parametrize("scale", [1e-15, 1e15])
@pytest.mark.parametrize(("name", "pinned"), RUNNERS)
def test_scaled_inputs_keep_the_limit(target, name, pinned, scale):
    case = Case(PROBLEM, "nchw", "fp32", target)
    check(name, case, pinned, data=normal(case, scale=scale))
