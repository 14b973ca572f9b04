import pytest

from kbench.problem import Layer, Problem
from kbench.results.row import Row


@pytest.fixture(scope="session")
def row():
    """Make a row of the layer with this number, with an interval of 1% either way."""
    problems = [
        Problem.create(in_channels=1, out_channels=1, size=n + 1, kernel=1) for n in range(30)
    ]

    def row(number, impl, ms, count=1, **fields):
        timed = {"status": "ok", "ms": ms, "ms_low": ms * 0.99, "ms_high": ms * 1.01} if ms else {}
        defaults = {"layout": "nchw", "precision": "fp32", "device": "cpu", "status": "failed"}
        layer = Layer("suite", f"conv{number}", problems[number], count)
        return Row(layer=layer, impl=impl, **defaults | timed | fields)

    return row
