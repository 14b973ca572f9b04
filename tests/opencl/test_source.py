"""Includes behave as a compiler's own would, with a guard around each file."""

import pyopencl as cl
import pytest

from kbench.opencl import compiler, driver, source
from kbench.opencl.plan import Program

FILES = {
    "common.cl": "int one(void) { return 1; }\n",
    "branches.cl": """#if FIRST
#include "common.cl"
#else
#include "common.cl"
#endif
#include "common.cl"
kernel void run(global int *to) { *to = one(); }
""",
    "faulty.cl": """#if FIRST
#include "common.cl"
#else
int broken = missing;
#endif
""",
}


@pytest.fixture
def build(target, tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(source, "bundled", lambda folder: tmp_path)
    connection = driver.connect(target.device, target.threads, False)
    return lambda file, first: compiler.build(connection, Program(file, {"FIRST": first}))


@pytest.mark.parametrize("first", [0, 1])
def test_a_file_comes_once_whichever_branch_is_taken(build, first):
    assert build("branches.cl", first).kernel_names == "run"


def test_a_message_has_the_true_line_after_a_skipped_include(build):
    with pytest.raises(cl.RuntimeError, match=r"faulty\.cl:4:"):
        build("faulty.cl", 0)
