import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kbench.cli.main import app
from kbench.errors import InputError

CSV = Path(__file__).parents[1] / "results" / "format_1.csv"


def kbench(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_choices_are_exported(tmp_path):
    assert "Verdict" in kbench("report", CSV, "--choices", tmp_path / "c.json").stdout
    first, second = json.loads((tmp_path / "c.json").read_text())["verdicts"][0]["layers"]
    assert (first["choice"]["any"]["impl"], second["choice"]["any"]) == ("opencl.winograd", None)


def test_two_files_are_compared(tmp_path):
    (tmp_path / "new.csv").write_text(CSV.read_text().replace(",2.0,", ",1.0,"))
    assert "2.00×" in kbench("report", CSV, tmp_path / "new.csv").stdout


@pytest.mark.parametrize(("name", "magic"), [("p.png", b"\x89PNG"), ("p.pdf", b"%PDF")])
def test_the_extension_sets_a_plots_format(tmp_path, name, magic):
    kbench("plot", CSV, "--metric", "ms", "--output", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(magic)


def test_a_plot_says_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match="differ in one dimension"):
        kbench("plot", CSV, "--kind", "sweep", "--output", tmp_path / "p.png")
