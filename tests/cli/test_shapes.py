import csv
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from kbench.cli.main import app
from kbench.cli.suite_options import resolve
from kbench.errors import InputError

LAYER = "in_channels=4 out_channels=8 size=9 kernel=3"


def shapes(*arguments):
    return CliRunner().invoke(app, ["shapes", *arguments], catch_exceptions=False)


def test_the_table_ends_with_the_total_and_fits_100_columns():
    lines = shapes("resnet").stdout.splitlines()
    assert lines[-1] == "resnet: 23 layers, 53 by count, 8.174 GFLOP"
    assert max(map(len, lines)) <= 100


def test_filter_and_batch():
    result = shapes("vgg16", "--filter", "^conv2", "--batch", "8", "--format", "csv")
    rows = csv.DictReader(result.stdout.splitlines())
    assert [(row["layer"], row["batch"]) for row in rows] == [("conv2_1", "8"), ("conv2_2", "8")]


def test_a_log_becomes_a_suite_with_its_skips_on_standard_error(tmp_path):
    (tmp_path / "log").write_text('mb1ic4oc8ih9kh3ph1n"a*2" ic4oc8id3kd1')
    result = shapes(str(tmp_path / "log"), "--format", "yaml")
    assert result.stdout == (
        "name: log\nlayers:\n"
        "  - {name: a, in_channels: 4, out_channels: 8, size: 9, kernel: 3, padding: 1, count: 2}\n"
    )
    assert "skipped 1: 3-D convolution" in result.stderr


def test_layers_on_the_command_line():
    loose = "in_channels = 4, out_channels=8, size=[9, 9], kernel=3x3"
    first, second = resolve(None, [LAYER, loose])
    assert first.problem == second.problem
    assert (first.name, second.name) == ("4to8_9_k3", "4to8_9_k3#2")


def test_suites_of_one_name_stay_apart(tmp_path):
    (tmp_path / "copy.yaml").write_text(shapes("alexnet", "--format", "yaml").stdout)
    layers = resolve(["alexnet", str(tmp_path / "copy.yaml")])
    assert [layer.suite for layer in layers] == ["alexnet"] * 5 + ["alexnet#2"] * 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suites": None}, "give a file"),
        ({"filter": "("}, "not a regular expression"),
        ({"filter": "nothing"}, "matches no layer"),
        ({"format": "caffe", "suites": [__file__]}, "--from: must be one of"),
        ({"input_size": "big"}, "--input-size: must be a whole number"),
        ({"layer_specs": [f"{LAYER} strid=2"]}, "did you mean stride"),
        ({"layer_specs": ["size=3"]}, "in_channels, out_channels, kernel: required"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        resolve(**{"suites": ["alexnet"]} | options)


def test_a_bad_file_exits_with_2_and_no_traceback(tmp_path):
    (tmp_path / "bad.yaml").write_text("layers: []")
    command = [sys.executable, "-m", "kbench", "shapes", "bad.yaml"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert result.stderr == "kbench: bad.yaml:1: layers: the file has no layers\n"
