import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "kbench-einsum"
SUITE = """
defaults: {batch: 2, in_channels: 4, out_channels: 6, size: [9, 12], kernel: [3, 2]}
layers:
  - {name: plain, bias: false}
  - {name: odd, stride: [2, 1], dilation: [1, 3], padding: [0, 1, 2, 3], activation: relu6}
  - {name: grouped, groups: 2}
"""


@pytest.mark.slow
def test_the_installed_example_runs(tmp_path):
    site = tmp_path / "site"
    install = [
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--no-cache-dir",
    ]
    subprocess.run([sys.executable, "-m", *install, "--target", site, EXAMPLE], check=True)
    (tmp_path / "suite.yaml").write_text(SUITE)
    options = ["--impl", "example.*", "--layout", "nhwc", "--format", "csv"]
    run = ["kbench", "run", "suite.yaml", *options]
    env = os.environ | {"PYTHONPATH": str(site)}
    out = subprocess.check_output([sys.executable, "-m", *run], cwd=tmp_path, env=env, text=True)
    statuses = {row["layer"]: row["status"] for row in csv.DictReader(io.StringIO(out))}
    assert statuses == {"plain": "ok", "odd": "ok", "grouped": "unsupported"}


def test_the_docs_show_the_example_as_it_is():
    assert (EXAMPLE / "kbench_einsum.py").read_text() in (ROOT / "docs/plugins.md").read_text()
