import pytest

from kbench.problem import Problem
from kbench.tuning.records import Key, Record, Trial
from tests.measure.conftest import plugins  # noqa: F401


@pytest.fixture
def record():
    def record(ms=5.0, size=8, source="abc"):
        problem = Problem.create(in_channels=4, out_channels=4, size=size, kernel=3)
        key = Key("it's", "1", 2, "a.b", "nchw", "fp32", "prepared", "warm", 1e-5, problem)
        trials = Trial({"tile": 2}, 1.0), Trial({"tile": 3}, None)
        return Record(key, source, {"tile": 2}, 10.0, {"tile": 4}, "def", ms, trials)

    return record
