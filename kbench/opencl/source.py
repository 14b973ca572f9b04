"""Turning a kernel file and its defines into one self-contained source text."""

import re
from functools import cache

from kbench.opencl.plan import Program
from kbench.resources import bundled

_INCLUDE = re.compile(r'#include "(.+)"')


@cache
def expanded(file: str) -> str:
    """The file with its includes in place, each once. `#line` keeps compiler messages true.

    Drivers key their caches by the text that they are given, so they must be given all of it.
    An `#if` is not looked at, so what two branches both include must be included before them.
    """
    return "\n".join(_lines(file, set()))


def _lines(file: str, seen: set[str]) -> list[str]:
    if file in seen:
        return []
    seen.add(file)
    lines = [f'#line 1 "{file}"']
    text = (bundled("kernels") / file).read_text(encoding="utf-8")
    for number, line in enumerate(text.splitlines(), 1):
        if include := _INCLUDE.fullmatch(line):
            lines += [*_lines(include[1], seen), f'#line {number + 1} "{file}"']
        else:
            lines.append(line)
    return lines


def assemble(program: Program) -> str:
    """Only numbers reach the source, so no text of a user's ever does."""
    defines = (f"#define {name} {_literal(value)}" for name, value in program.defines.items())
    return "\n".join((*defines, expanded(program.file), ""))


def _literal(value: int | tuple[float, ...]) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(f"{float(item)!r}f" for item in value) + "}"
    return str(int(value))
