"""Rows with invented figures."""

from kbench.problem import Layer, Problem
from kbench.results.row import Row

NAMES = ["=1+1", "<b>x</b>", "a|b", "[red]", "$a_^$", "'q", " two\nlines\\n ", "</script>"]


def row(name="a", impl="opencl.direct", ms=1.0, *, channels=8, count=1, **more):
    problem = Problem.create(in_channels=channels, out_channels=channels, size=56, kernel=3)
    fields = {"layout": "nchw", "precision": "fp32", "device": "Chip", "status": "ok"}
    if ms is None:
        fields |= {"status": "unsupported", "reason": "not at this size"}
    else:
        gflops = problem.flops / ms / 1e6
        fields |= {"ms": ms, "ms_low": ms * 0.99, "ms_high": ms * 1.01, "gflops": gflops}
        fields |= {"executed_gflops": gflops, "peak_gflops": 200.0, "peak_gbps": 30.0}
        fields |= {
            "rel_error": 1e-7,
            "workspace_bytes": 0,
            "stage_ms": {"pack": ms / 4, "gemm": ms * 0.75},
        }
    return Row(layer=Layer("net", name, problem, count), impl=impl, **fields | more)
