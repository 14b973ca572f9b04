"""Turning a kernel file and its defines into one self-contained source text."""

import re
from functools import cache

from kbench.opencl.plan import Program
from kbench.resources import bundled

_INCLUDE = re.compile(r'#include "(.+)"')


@cache
def expanded(file: str) -> str:
    """The file with its includes in place, each under a guard. `#line` keeps messages true.

    Drivers key their caches by the text that they are given, so they must be given all of it.
    """
    guard = "INCLUDED_" + re.sub(r"\W", "_", file)
    lines = [f"#ifndef {guard}", f"#define {guard}", f'#line 1 "{file}"']
    text = (bundled("kernels") / file).read_text(encoding="utf-8")
    for number, line in enumerate(text.splitlines(), 1):
        include = _INCLUDE.fullmatch(line)
        lines.append(expanded(include[1]) if include else line)
        if include or line.startswith(("#el", "#endif")):  # a skipped branch hides its own `#line`
            lines.append(f'#line {number + 1} "{file}"')
    return "\n".join((*lines, "#endif"))


def assemble(program: Program) -> str:
    """Only numbers reach the source, so no text of a user's ever does."""
    defines = (f"#define {name} {_literal(value)}" for name, value in program.defines.items())
    return "\n".join((*defines, expanded(program.file), ""))


def _literal(value: int | tuple[float, ...]) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(f"{float(item)!r}f" for item in value) + "}"
    return str(int(value))
