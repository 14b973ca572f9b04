import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbench import host
from kbench.measure.placement import apart, helpers_of

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(host.allowed_cpus()) < 2, reason="needs Linux and two CPUs"
)


def test_a_helper_gets_its_own_cpu_only_inside_the_block():
    with ThreadPoolExecutor(1) as pool:
        helper = pool.submit(threading.get_native_id).result()
        assert helper in helpers_of(lambda: pool.submit(sum, range(10**6)).result())
        with apart([helper]):
            masks = [os.sched_getaffinity(thread) for thread in (0, helper)]
        assert masks == [{cpu} for cpu in host.cpus_by_core()[:2]]
        assert os.sched_getaffinity(0) == os.sched_getaffinity(helper) == set(host.allowed_cpus())


def test_work_that_starts_threads_is_left_alone():
    with ThreadPoolExecutor(1) as old, ThreadPoolExecutor(1) as new:
        old.submit(int).result()
        helpers = helpers_of(lambda: [pool.submit(int).result() for pool in (old, new)])
        with apart(helpers):
            assert os.sched_getaffinity(0) == set(host.allowed_cpus())
