"""The helper threads that stay awake between a CPU's launches."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import psutil
import pyopencl as cl
import pytest

from kbench.impls import registry
from kbench.impls.base import Case
from kbench.opencl.memory import POISON
from kbench.opencl.team import team_of
from tests.impls.checks import assert_close, by_scipy, check, layer, normal, prepare, run

PROBLEM = layer(32, 48, 40)
NAME = "opencl.direct"


@pytest.fixture
def case(target):
    if not target.device.has_team or target.threads == 1:
        pytest.skip("this driver or machine has no team")
    return Case(PROBLEM, "nchw", "fp32", target)


def others_seconds():
    threads = (t for t in psutil.Process().threads() if t.id != threading.get_native_id())
    return sum(t.user_time + t.system_time for t in threads)


def test_a_helper_takes_a_share_and_then_goes_to_sleep(case):
    with prepare(NAME, case, {}, *normal(case)).conv as conv:
        memory, plan = conv.executor.memory, conv._plan

        def helped():
            run(conv)
            scratch = memory.read("scratch", np.empty(plan.sizes(case)["scratch"], np.uint8))
            return (scratch[len(scratch) // 2 :] != POISON).any()

        assert plan.leads_team
        assert any(helped() for _ in range(2000))
        time.sleep(0.3)
        before = others_seconds()
        time.sleep(0.3)
        assert others_seconds() - before < 0.1


def test_runs_from_several_threads_with_pauses_and_new_weights_stay_right(case):
    def keep_running(seed):
        data = normal(case, seed)
        expected = by_scipy(PROBLEM, *data)
        with prepare(NAME, case, {}, *data).conv as conv:
            for turn in range(150):
                if turn % 7 == seed:
                    conv.load_weights()
                time.sleep(turn % 5 * 2e-4)  # about as long as the helpers wait
                assert_close(case, run(conv), expected)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(keep_running, range(3)))


def test_a_driver_without_a_team_uses_its_own_threads(case):
    device = replace(case.target.device, has_team=False)
    plain = replace(case, target=replace(case.target, device=device))
    params = check(NAME, plain)
    [launch] = registry.load(NAME).plan(plain, params).launches
    assert launch.groups == (case.target.threads,)


def test_an_interrupted_summons_is_repeated(case, monkeypatch):
    launches, team = [], team_of(case.target)

    def interrupt(*arguments):
        launches.append(arguments)
        raise KeyboardInterrupt

    team.dismiss()
    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", interrupt)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            team.summon()
    assert len(launches) == 2


THREADS_FROM_A_COLD_START = """
import threading
import numpy as np
import kbench
from kbench.opencl.discovery import choose_target

choose_target("cpu")
start, ready = threading.Barrier(3), threading.Barrier(4, timeout=60)

def keep_running():
    x, w = np.ones((1, 32, 40, 40)), np.ones((48, 32, 3, 3))
    start.wait()
    conv = kbench.prepare(x, w, impl="opencl.direct", layout="nchw", device="cpu")
    ready.wait()
    while True:
        conv.run()

for _ in range(3):
    threading.Thread(target=keep_running, daemon=True).start()
ready.wait()
"""


@pytest.mark.slow
def test_threads_may_start_together_and_still_be_running_at_the_exit(case):
    subprocess.run([sys.executable, "-c", THREADS_FROM_A_COLD_START], check=True, timeout=120)
