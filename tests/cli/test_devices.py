from typer.testing import CliRunner

from kbench.cli.main import app


def test_the_default_device_is_marked(target):
    out = CliRunner().invoke(app, ["devices"]).stdout
    (default,) = (line for line in out.splitlines() if "ok, default" in line)
    assert target.device.name in default


def test_no_driver_gives_the_cure(monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "libnone.so")
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    out = CliRunner().invoke(app, ["devices"]).stdout
    assert "No OpenCL device was found" in out
    assert "pip install pocl-binary-distribution" in out
