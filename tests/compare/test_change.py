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


def run_of(row, slowed_layer=1.0, control=1.0, slowed_impl=1.0, clock=1.0):
    """Three implementations on eleven layers. Layer 4 is the one that may be disturbed."""
    return [
        row(
            layer,
            f"impl{impl}",
            clock * (slowed_layer if layer == 4 else 1) * (slowed_impl if impl == 0 else 1),
            control_ms=clock * (control if layer == 4 else 1),
        )
        for impl in range(3)
        for layer in range(11)
    ]


@pytest.mark.parametrize(
    ("changes", "regressed"),
    [
        ({"slowed_layer": 1.3, "control": 1.1}, False),
        ({"slowed_layer": 1.3, "control": 1.02}, False),
        ({"slowed_layer": 1.3}, True),
        ({"slowed_layer": 1.3, "control": 1.1, "slowed_impl": 1.1}, True),
        ({"clock": 1.2}, False),
        ({"clock": 0.96, "slowed_impl": 1.08}, True),
    ],
)
def test_the_control_tells_the_machine_from_the_code(row, changes, regressed):
    assert compare(run_of(row), run_of(row, **changes), 0.05).regressed == regressed
