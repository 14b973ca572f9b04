from contextlib import closing
from functools import cache, lru_cache

import pytest

from kbench.cli.suite_options import resolve
from kbench.errors import InputError
from kbench.layouts import DEFAULT_LAYOUTS
from kbench.measure import plan
from kbench.measure.evaluate import Workload
from kbench.measure.job import Job
from kbench.measure.station import Station
from kbench.opencl.discovery import choose_target
from kbench.tuning import database
from kbench.tuning.advice import Adviser

_target = cache(choose_target)
_workload = lru_cache(maxsize=1)(Workload)


def pytest_generate_tests(metafunc):
    """A case for each row that `kbench run` would give."""
    option = metafunc.config.getoption
    if not option("--benchmark-only"):
        skip = pytest.mark.skip(reason="needs --benchmark-only")
        metafunc.parametrize(("job", "entry"), [pytest.param(None, None, marks=skip)])
        return
    try:
        layers = resolve(option("--suite") or ["resnet"])
        with closing(Station(_target(option("--device"), None))) as station:
            names = plan.choose(option("--impl"), option("--peers"), station.profile, print)
            entries = plan.entries(names, DEFAULT_LAYOUTS, ["fp32"], {}, station.profile)
            advise = Adviser(database.read_or_report(database.location(option("--tuning")), print))
            jobs = [advise(station, Job(layer, entries)) for layer in layers]
    except InputError as error:
        raise pytest.Collector.CollectError(str(error)) from None
    cases = [
        pytest.param(
            job, entry, id=f"{job.layer.suite}-{job.layer.name}-{entry.impl}-{entry.layout}"
        )
        for job in jobs
        for entry in job.entries
    ]
    metafunc.parametrize(("job", "entry"), cases)


@pytest.fixture
def case(job, entry, pytestconfig):
    return job.case(entry, _target(pytestconfig.getoption("--device"), None))


@pytest.fixture
def workload(job):
    """Shared by a layer's cases, so that its reference is computed once."""
    return _workload(job.layer.problem)
