import html
import json
import os
import re
import shutil
import subprocess

import pytest

from kbench.report.page import page
from kbench.report.verdict import Limits
from tests.report.invented import row

CHROMIUM = shutil.which("chromium")
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
USER = """<script>addEventListener("load", () => {
  const box = [...document.querySelectorAll(".table")].pop(), input = box.querySelector("input");
  const names = () => [...box.querySelector("tbody").rows].map(row => row.cells[0].textContent);
  [...box.querySelectorAll("th")].find(th => th.textContent == "ms").click();
  const sorted = names().slice(0, 3);
  input.value = "<b>";
  input.dispatchEvent(new Event("input"));
  const drawn = [...document.images].filter(image => image.naturalWidth).length;
  document.title = JSON.stringify([sorted, names(), drawn, document.querySelector("b")]);
})</script>"""


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
def test_a_browser_sorts_and_filters_all_rows(tmp_path):
    rows = [row("<b>first", ms=10.0), *(row(f"l{n}", ms=100.0 + n) for n in range(510))]
    rows += [row("</script><b>", ms=9.0), row("a|b", ms=0.5)]
    path = tmp_path / "report.html"
    path.write_text(page({"r.csv": rows}, Limits()) + USER, encoding="utf-8")
    flags = [*FLAGS.split(), "--disable-component-update", "--disable-sync"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path / 'user'}", "--dump-dom"]
    dom = subprocess.run([*command, path.as_uri()], capture_output=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom.stdout.decode())[1]))
    assert seen == [["a|b", "</script><b>", "<b>first"], ["</script><b>", "<b>first"], 5, None]
