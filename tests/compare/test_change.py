"""Error rates on invented runs with heavy-tailed noise."""

import numpy as np
import pytest

from kbench.report.compare import compare

RUNS = 100
#: Implementations, layouts and layers.
SHAPES = [
    (3, 1, 11),
    (1, 2, 11),
    pytest.param(6, 2, 11, marks=pytest.mark.slow),
    pytest.param(2, 2, 23, marks=pytest.mark.slow),
]


def invent(row, rng, impls, layouts, layers, slower):
    """A run. Between two, `ms` changes by a median of about 1.6%."""

    def noise(scale, *shape):
        return scale * rng.standard_t(3, shape)

    shared = noise(0.005) + noise(0.003, impls, 1, 1) + noise(0.004, layers)
    times = np.exp(shared + noise(0.009, impls, layouts, layers))
    times[:slower] *= 1.1
    return [
        row(layer, f"impl{impl}", ms, layout=("nchw", "nhwc")[layout])
        for (impl, layout, layer), ms in np.ndenumerate(times)
    ]


def alarms(row, shape, slower):
    rng = np.random.default_rng(0)
    runs = ([invent(row, rng, *shape, n) for n in (0, slower)] for _ in range(RUNS))
    return sum(compare(old, new, 0.05).regressed for old, new in runs) / RUNS


@pytest.mark.parametrize(("impls", "layouts", "layers"), [*SHAPES, (1, 1, 1), (2, 1, 2)])
def test_unchanged_runs_seldom_raise_the_alarm(row, impls, layouts, layers):
    assert alarms(row, (impls, layouts, layers), slower=0) <= 0.05


@pytest.mark.parametrize(("impls", "layouts", "layers"), SHAPES)
def test_one_implementation_a_tenth_slower_is_caught(row, impls, layouts, layers):
    assert alarms(row, (impls, layouts, layers), slower=1) >= 0.9


def test_everything_a_tenth_slower_is_not_taken_for_drift(row):
    assert alarms(row, (3, 2, 11), slower=3) >= 0.9
