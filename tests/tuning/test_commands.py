import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from kbench.results.csvfile import read_rows

pytestmark = pytest.mark.usefixtures("plugins")
SUITE = """
defaults: {in_channels: 4, out_channels: 4, kernel: 3}
layers: [{name: a, size: 6}, {name: b, size: 12}, {name: c, size: 24}]
"""
TINY = "tiny.yaml --device cpu --layout nchw"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "tiny.yaml").write_text(SUITE)
    with ExitStack() as stack:

        def start(arguments):
            command, pipe = [sys.executable, "-m", *shlex.split(arguments)], subprocess.PIPE
            process = subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def finish(process, status=0):
    output, errors = process.communicate(timeout=60)
    assert process.returncode == status, errors
    return output + errors if status else output


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.mark.slow
def test_tune_export_import_and_run(start, tmp_path):
    assert "2.00×" in finish(start(f"kbench tune {TINY} --impl test.Tunable --tuning one"))
    (tmp_path / "all.jsonl").write_text(finish(start("kbench tuning export --tuning one")))
    assert finish(start("kbench tuning import all.jsonl --tuning two")).endswith(": 3\n")
    for more, tuning in (("", "tuned"), ("--no-tuning", "default")):
        finish(start(f"kbench run {TINY} --impl test.Tunable --tuning two -o {tuning}.csv {more}"))
        assert {row.tuning for row in read_rows(tmp_path / f"{tuning}.csv")} == {tuning}
    assert "left as it is" in finish(start("kbench tuning export --tuning tiny.yaml"), 2)


@pytest.mark.slow
def test_tune_writes_the_winners_rows_as_run_does(start, tmp_path):
    tune = f"kbench tune {TINY} --impl test.Tunable --tuning one --output out.csv"
    assert finish(start(f"{tune} --filter a --format csv")) == (tmp_path / "out.csv").read_text()
    assert "out.csv exists" in finish(start(tune), 2)
    assert finish(start(f"{tune} --resume --format junit")).count("<testcase") == 3
    rows = read_rows(tmp_path / "out.csv")
    assert [(row.layer.name, row.tuning, row.params) for row in rows] == [
        (name, "tuned", {"size": 4}) for name in "abc"
    ]


@pytest.mark.slow
def test_a_cluster_outlives_a_killed_worker(start, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    gate, card = tmp_path / "gate", tmp_path / "scheduler.json"
    gate.touch()
    monkeypatch.setenv("GATE", str(gate))
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    start(f"distributed.cli.dask_scheduler {local} --port 0 --scheduler-file {card.name}")
    address = json.loads(wait_for(lambda: card.exists() and card.read_text()))["address"]
    worker = f"distributed.cli.dask_worker {address} {local} --no-nanny --local-directory ."
    workers = [start(worker).pid for _ in range(2)]

    run = start(f"kbench run {TINY} --impl test.Gated --scheduler {address} -o out.csv")
    mark = gate.with_suffix(".parent")
    victim = int(wait_for(lambda: mark.exists() and mark.read_text()))
    assert victim in workers
    os.kill(victim, signal.SIGKILL)
    gate.unlink()
    finish(run)
    rows = read_rows(tmp_path / "out.csv")
    assert sorted((row.layer.name, row.status) for row in rows) == [(n, "ok") for n in "abc"]
    assert all(row.host for row in rows)

    shared = f"{TINY} --impl test.Tunable --scheduler {address} --tuning db --format json"
    assert [each["gain"] for each in json.loads(finish(start(f"kbench tune {shared}")))] == [2] * 3
    finish(start(f"kbench run {shared} -o tuned.csv"))
    assert {row.tuning for row in read_rows(tmp_path / "tuned.csv")} == {"tuned"}
