"""What `run` and `tune` make of the options in `run_options`."""

import re
import shlex
import sys
from collections.abc import Sequence
from datetime import UTC, datetime

from kbench.errors import InputError
from kbench.layouts import DEFAULT_LAYOUTS
from kbench.measure.job import Limits, Settings


def layouts_and_precisions(
    layouts: Sequence[str] | None, precisions: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    """Those given, each once, or else the defaults."""
    layouts, precisions = layouts or DEFAULT_LAYOUTS, precisions or ["fp32"]
    return list(dict.fromkeys(layouts)), list(dict.fromkeys(precisions))


def settings(
    weights: str, cache: str, tolerance: float | None, limits: Limits = Settings.limits
) -> Settings:
    """Of a run that this process's command line starts now."""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return Settings(weights, cache, tolerance, limits, started, repeating_command(sys.argv[1:]))


def parse_knobs(options: Sequence[str] | None) -> dict[str, list[int | str]]:
    """Each knob's distinct values. Whole numbers become integers."""
    knobs: dict[str, list[int | str]] = {}
    for option in options or ():
        knob, _, values = (part.strip() for part in option.partition("="))
        texts = [text.strip() for text in values.split(",")]
        if not knob or not all(texts) or "=" in values:
            raise InputError(f"--param {option!r}: write one KNOB=V[,V...], such as tile=2,4")
        parsed = [int(text) if re.fullmatch(r"[-+]?\d{1,18}", text) else text for text in texts]
        knobs[knob] = list(dict.fromkeys([*knobs.get(knob, ()), *parsed]))
    return knobs


def repeating_command(arguments: Sequence[str]) -> str:
    """The command line without the options that tie it to one results file."""
    kept, words = ["kbench"], iter(arguments)
    for word in words:
        if word in ("--output", "-o"):
            next(words, None)
        elif word not in ("--resume", "--overwrite") and not word.startswith(("--output=", "-o")):
            kept.append(word)
    return shlex.join(kept)
