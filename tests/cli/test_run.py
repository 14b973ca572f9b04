import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from kbench.cli.measuring import parse_knobs, repeating_command
from kbench.results.csvfile import read_rows

SUITE = """
defaults: {in_channels: 4, out_channels: 4, size: 8}
layers: [{name: wide, kernel: 3}, {name: point, kernel: 1}]
"""
QUICK = "tiny.yaml --device cpu --max-time 0.001 --layout nhwc"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "tiny.yaml").write_text(SUITE)

    def run(arguments):
        command = [sys.executable, "-m", "kbench", "run", *shlex.split(f"{QUICK} {arguments}")]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_run_prints_tables_and_writes_a_new_file(run, tmp_path):
    done = run("--impl numpy.winograd --param tile=2,4 --baseline numpy.direct --threads 1")
    assert done.returncode == 0, done.stderr
    assert "GFLOPS" in done.stdout
    assert "Against the baseline" in done.stdout
    [path] = (tmp_path / "results").iterdir()
    assert path.name in done.stderr
    rows = read_rows(path)
    assert [row.status for row in rows] == ["ok"] * 4 + ["unsupported"] * 2
    assert [row.pinned for row in rows[:3]] == [{}, {"tile": 2}, {"tile": 4}]
    assert rows[0].threads == 1
    assert rows[0].command.startswith(f"kbench run {QUICK} --impl")


@pytest.mark.slow
def test_resuming_keeps_rows_and_refuses_other_modes(run, tmp_path):
    path, arguments = tmp_path / "rows.csv", "--impl numpy.im2col --output rows.csv"
    assert run(arguments).returncode == 0
    first = read_rows(path)[0]
    path.write_bytes(path.read_bytes()[:-20])
    assert "--resume" in run(arguments).stderr
    assert "it has cache 'warm'" in run(f"{arguments} --resume --cache cold").stderr
    done = run(f"{arguments} --resume --format csv")
    assert done.stdout == path.read_text()
    kept, added = read_rows(path)
    assert (kept, added.layer.name) == (first, "point")


@pytest.mark.slow
def test_a_wrong_row_gives_status_1(run):
    done = run("--impl numpy.im2col --tolerance 1e-12 --format json")
    assert done.returncode == 1
    assert "wrong" in json.dumps(json.loads(done.stdout))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--impl nope", "no implementation matches"),
        ("--impl numpy.direct --param nope=1", "knob 'nope'"),
        ("--param tile", "KNOB=V"),
        ("--layout chwn", "must be one of"),
        ("--max-time nan", "above 0"),
        ("--resume", "needs --output"),
    ],
)
def test_bad_usage_gives_status_2_and_no_file(run, tmp_path, arguments, message):
    done = run(arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not (tmp_path / "results").exists()


def test_knobs_are_merged_and_typed():
    knobs = parse_knobs(["tile=2, 4", "family=gpu", "tile=4,6"])
    assert knobs == {"tile": [2, 4, 6], "family": ["gpu"]}


def test_the_recorded_command_can_be_repeated():
    words = ["run", "a b.yaml", "--output", "x.csv", "--resume", "--impl", "*"]
    assert repeating_command(words) == "kbench run 'a b.yaml' --impl '*'"


@pytest.mark.slow
def test_pytest_benchmark_times_the_same_cases(tmp_path):
    suite, result = tmp_path / "tiny.yaml", tmp_path / "result.json"
    suite.write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "tests/benchmarks", "--benchmark-only"]
    command += [f"--suite={suite}", "--impl=numpy.winograd", f"--benchmark-json={result}"]
    root = Path(__file__).resolve().parents[2]
    subprocess.run([*command, "--benchmark-max-time=0.001"], cwd=root, check=True)
    cases = json.loads(result.read_text())["benchmarks"]
    assert [case["group"] for case in cases] == ["tiny: wide"] * 2
    for case in cases:
        assert case["extra_info"]["gflops"] == pytest.approx(18432e-9 / case["stats"]["median"])
