import os
import subprocess
import sys

from kbench.impls import registry

LIST = """
import sys
from kbench.cli.main import app
app(["list"], standalone_mode=False)
assert not {"torch", "pyopencl", "onnxruntime"} & set(sys.modules)
"""


def test_list_shows_knobs_and_a_broken_plugin_and_loads_no_backend(tmp_path):
    (tmp_path / "broken.py").write_text("raise SystemExit('no licence')")
    info = tmp_path / "broken-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[kbench.implementations]\nmy.broken = broken:It\n")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    out = subprocess.check_output([sys.executable, "-c", LIST], env=env, text=True)
    assert all(name in out for name in registry.names())
    assert "my.broken failed to import: SystemExit: no licence" in out
    assert f"tile {registry.load('numpy.winograd').knobs['tile']}" in " ".join(out.split())
