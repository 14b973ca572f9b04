"""The registry on a suite, timed by pytest-benchmark after the checks that `kbench run` makes."""

from statistics import median

import pytest
from threadpoolctl import threadpool_limits

from kbench.errors import Unsupported
from kbench.impls import registry
from kbench.measure.evaluate import evaluate
from kbench.measure.idle import wait_until_idle
from kbench.measure.placement import apart, helpers_of
from kbench.measure.sampling import repeat_for


def test_convolution(benchmark, job, entry, case, workload):
    benchmark.group = f"{job.layer.suite}: {job.layer.name}"
    try:
        verified = evaluate(entry.impl, case, entry.knobs, workload)
    except Unsupported as refusal:
        pytest.skip(f"unsupported: {refusal}")
    info, megaflops = benchmark.extra_info, case.problem.flops / 1e6
    with verified.conv as conv, threadpool_limits(case.target.threads, user_api="blas"):
        wait_until_idle()
        with apart(helpers_of(conv.run)):
            benchmark(conv.run)
        try:
            verified.check()
        except Exception:
            benchmark.has_error = True  # which keeps its time out of the tables and the JSON
            raise
        if conv.has_device_clock:
            device_ms = median(repeat_for(0.05, conv.device_ms))
            info.update(device_ms=device_ms, device_gflops=megaflops / device_ms)
    info.update(
        suite=job.layer.suite,
        layer=job.layer.name,
        impl=entry.impl,
        layout=entry.layout,
        device=registry.load(entry.impl).device_name(case.target),
        params=dict(verified.params),
        tuning=entry.tuning,
        rel_error=verified.rel_error,
    )
    if benchmark.enabled:
        info["gflops"] = megaflops / (1e3 * benchmark.stats["median"])
