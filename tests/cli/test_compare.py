import pytest
from typer.testing import CliRunner

from kbench.cli.main import app
from kbench.errors import InputError
from kbench.problem import Layer, Problem
from kbench.results.csvfile import write_rows
from kbench.results.row import Row


@pytest.fixture
def compare(tmp_path):
    layer = Layer("s", "stem", Problem.create(in_channels=1, out_channels=1, size=4, kernel=1))
    ran = {"impl": "a", "layout": "nchw", "precision": "fp32", "device": "cpu", "status": "ok"}

    def compare(old_ms, new_ms, *options):
        files = {tmp_path / "old.csv": old_ms, tmp_path / "new.csv": new_ms}
        for path, ms in files.items():
            with path.open("w", newline="") as stream:
                write_rows(
                    [Row(layer=layer, ms=ms, ms_low=ms, ms_high=ms, gflops=1, **ran)], stream
                )
        return CliRunner().invoke(app, ["compare", *map(str, files), *options])

    return compare


@pytest.mark.parametrize(("ms", "status", "word"), [(2, 1, "0.50×"), (0.5, 0, "2.00×"), (1, 0, "")])
def test_exit_status(compare, ms, status, word):
    done = compare(1, ms, "--format", "markdown")
    assert (done.exit_code, "Regression" in done.stdout) == (status, bool(status))
    assert word in done.stdout
    assert ("| stem" in done.stdout) == bool(word)


def test_all_shows_ties(compare):
    assert "stem" in compare(1, 1, "--all").stdout


@pytest.mark.parametrize("threshold", ["40", "40%", "0.4"])
def test_threshold_spellings(compare, threshold):
    assert compare(1, 1.35, "--threshold", threshold).exit_code == 0
    assert "Regression" in compare(1, 1.45, "--threshold", threshold).stdout


@pytest.mark.parametrize("threshold", ["-1", "nan", "much"])
def test_a_bad_threshold_is_refused(compare, threshold):
    assert isinstance(compare(1, 1, "--threshold", threshold).exception, InputError)
