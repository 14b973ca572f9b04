"""The examples of each page, in order, in an empty folder.

A `console` block's commands and a `python` block are run. A block with a title is that file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FENCE = re.compile(r'^( *)```(\w*)(?: title="(.+?)")?\n((?s:.*?))^\1```$', re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)


def run_examples(page, folder):
    """A page's Python blocks continue one another, so they run last, as one program."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    homes = {f"XDG_{kind}_HOME": str(folder / ".home") for kind in ("DATA", "CONFIG", "STATE")}
    env = os.environ | homes | {"PATH": path}

    def run(*command):
        done = subprocess.run(
            command, cwd=folder, env=env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"

    program = ""
    for indent, language, title, block in FENCE.findall(page):
        text = re.sub(f"(?m)^{indent}", "", block)
        if title:
            (folder / title).write_text(text, encoding="utf-8")
        elif language == "console":
            for command in COMMAND.findall(text):
                run("bash", "-o", "pipefail", "-c", command)
        elif language == "python":
            program += text
    if program:
        (folder / "example.py").write_text(program, encoding="utf-8")
        run(sys.executable, "example.py")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    run_examples(page.read_text(encoding="utf-8"), tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "```console\n$ true\noutput\n$ echo $((6 * 7)); false\n```",
        '```text title="n"\n42\n```\n\n```python\nraise SystemExit(open("n").read())\n```',
    ],
)
def test_a_broken_example_is_noticed(page, tmp_path):
    with pytest.raises(AssertionError, match=r"\n *42\n"):
        run_examples(page, tmp_path)
