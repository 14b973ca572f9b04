"""The options that say what to measure and how, for every command that measures."""

import math
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

import typer

from kbench.layouts import LAYOUTS
from kbench.precision import PRECISIONS


def choice(name: str, choices: Collection[str], help: str) -> Any:
    """An option that takes one of `choices`, in any case."""

    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise typer.BadParameter(f"must be one of {', '.join(choices)}, not {text!r}")
        return text.lower()

    return typer.Option(name, metavar="|".join(choices), parser=parse, help=help)


def _number(name: str, metavar: str, help: str, valid: Callable[[float], bool], rule: str) -> Any:
    def check(value: float | None) -> float | None:
        if value is not None and not (math.isfinite(value) and valid(value)):
            raise typer.BadParameter(f"must be a number {rule}, not {value:g}")
        return value

    return typer.Option(name, metavar=metavar, callback=check, help=help)


def _positive(name: str, metavar: str, help: str) -> Any:
    return _number(name, metavar, help, lambda value: value > 0, "above 0")


Device = Annotated[
    str | None,
    typer.Option(
        "--device",
        metavar="cpu|gpu|INDEX|NAME",
        help="The OpenCL device; the peers follow it. Default: a GPU if one works, else the CPU.",
    ),
]
Threads = Annotated[
    int | None,
    typer.Option(
        "--threads", metavar="N", min=1, help="CPU threads. Default: all that this process may use."
    ),
]
Impls = Annotated[
    list[str] | None,
    typer.Option(
        "--impl",
        metavar="GLOB",
        help="Such as 'opencl.*' or '*.winograd'. Repeatable. Default: all but the peers.",
    ),
]
Peers = Annotated[bool, typer.Option("--peers", help="Add the installed vendor libraries.")]
Layouts = Annotated[
    list[str] | None, choice("--layout", LAYOUTS, "Repeatable. Default: nchw and nhwc.")
]
Precisions = Annotated[
    list[str] | None, choice("--precision", PRECISIONS, "Repeatable. Default: fp32.")
]
Knobs = Annotated[
    list[str] | None,
    typer.Option(
        "--param",
        metavar="KNOB=V[,V...]",
        help="Pin a knob of the implementations that have it; a row for each value. Repeatable.",
    ),
]
AllowedKnobs = Annotated[
    list[str] | None,
    typer.Option(
        "--param", metavar="KNOB=V[,V...]", help="Try only these values of a knob. Repeatable."
    ),
]
Weights = Annotated[
    str, choice("--weights", ("prepared", "included"), "Whether packing the weights is timed.")
]
Cache = Annotated[
    str, choice("--cache", ("warm", "cold"), "cold empties the caches before every sample.")
]
Tolerance = Annotated[
    float | None,
    _positive("--tolerance", "ERROR", "The limit on rel_error, in place of the precision's."),
]
Interval = Annotated[
    float,
    _number(
        "--interval",
        "PERCENT",
        "Stop sampling a row when its median is known to within ± this.",
        lambda value: value >= 0,
        "from 0 up",
    ),
]
MaxTime = Annotated[
    float, _positive("--max-time", "SECONDS", "Stop sampling a row after this long in any case.")
]
Timeout = Annotated[
    float, _positive("--timeout", "SECONDS", "Fail a row whose build or call takes this long.")
]
Budget = Annotated[float, _positive("--budget", "SECONDS", "The time for the whole search.")]
TrialTimeout = Annotated[
    float | None,
    _positive(
        "--timeout",
        "SECONDS",
        "Drop a candidate whose build or call takes this long. Default: a tenth of the budget, "
        "from 4 to 120.",
    ),
]
Tuning = Annotated[
    Path | None,
    typer.Option(
        "--tuning", metavar="FILE", help="The tuning database. Default: one in your data folder."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="Spread the layers over a Dask cluster's workers."
    ),
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Measure the rows that the output file lacks.")
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace the output file if it exists.")
]
Format = Annotated[
    str, choice("--format", ("table", "markdown", "csv", "json", "junit"), "For standard output.")
]
MaxError = Annotated[
    float | None,
    _positive("--max-error", "ERROR", "Choose among rows with at most this rel_error."),
]


def _parse_bytes(text: str) -> int:
    found = re.fullmatch(r"(\d+\.?\d*) *(?:([KMG])(I?))?B?", text.strip().upper())
    if not found:
        raise typer.BadParameter(f"write a size such as 65536, 500kB or 4MiB, not {text!r}")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " KMG".index(found[2] or " "))


MaxWorkspace = Annotated[
    int | None,
    typer.Option(
        "--max-workspace",
        metavar="SIZE",
        parser=_parse_bytes,
        help="Choose among rows with at most this much scratch memory, such as 4MiB.",
    ),
]
