"""Seeded random geometry, on every implementation, layout and precision."""

import pytest

from kbench.impls import registry
from tests.impls.checks import (
    HOPPER,
    LAYOUTS,
    MMA,
    NUMPY,
    PORTABLE,
    check,
    in_turn,
    random_case,
    slow,
)


def test_every_built_in_implementation_is_tested():
    built_in = {name for name in registry.names() if name.startswith(("numpy.", "opencl."))}
    assert built_in == {*NUMPY, *PORTABLE, *MMA, HOPPER}


@pytest.mark.parametrize("seeds", [range(4), slow(range(4, 30))], ids=["few", "many"])
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", NUMPY)
def test_numpy(target, name, layout, precision, seeds):
    for seed in seeds:
        check(name, *random_case(name, layout, precision, target, seed))


@pytest.mark.parametrize(("precision", "seed"), [slow("fp32", 0), slow("fp32", 1), slow("fp16", 3)])
@pytest.mark.parametrize("family", ["cpu", "gpu"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", PORTABLE)
def test_opencl(target, name, layout, family, precision, seed):
    check(name, *random_case(name, layout, precision, target, seed, {"family": family}))


@pytest.mark.parametrize("seed", [0, slow(1), slow(2)])
@pytest.mark.parametrize("width", [4, 8, 16])
@pytest.mark.parametrize("name", PORTABLE)
def test_each_vector_width(target, name, width, seed):
    layout = in_turn(LAYOUTS, PORTABLE.index(name), width // 8, seed)
    check(name, *random_case(name, layout, "fp32", target, seed, {"vector_width": width}))
