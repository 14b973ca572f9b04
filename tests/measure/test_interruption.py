import signal
import subprocess
import sys
import time

import psutil
import pytest

from kbench.results.csvfile import read_rows

pytestmark = pytest.mark.slow


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_run(plugins, tmp_path, monkeypatch, sent, status):
    marker, output = tmp_path / "pid", tmp_path / "rows.csv"
    monkeypatch.setenv("HANG_PID_FILE", str(marker))
    layer = "in_channels=2 out_channels=2 size=4 kernel=3"
    run = [sys.executable, "-m", "kbench", "run", "--layer", layer, "--layout=nchw", "-o", output]
    subprocess.run([*run, "--impl=test.Good"], check=True, capture_output=True)
    with subprocess.Popen(
        [*run, "--impl=test.Good", "--impl=test.Hang", "--resume"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        try:
            eventually(lambda: marker.exists() and marker.read_text())
            family = psutil.Process(parent.pid).children(recursive=True)
            assert int(marker.read_text()) in [process.pid for process in family]
            parent.send_signal(sent)
            assert parent.wait(60) == status
        finally:
            parent.kill()
    eventually(lambda: not any(map(alive, family)))
    assert [row.impl for row in read_rows(output)] == ["test.Good"]
