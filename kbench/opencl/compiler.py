"""Building a plan's programs for a device."""

import warnings
from functools import lru_cache
from typing import Any

import pyopencl as cl

from kbench.opencl import hopper
from kbench.opencl.driver import Connection
from kbench.opencl.plan import Program
from kbench.opencl.source import assemble


def build(connection: Connection, program: Program) -> Any:
    options = f"-w -cl-nv-maxrregcount={program.max_registers}" if program.max_registers else "-w"
    return _build(connection, assemble(program), options, program.hopper)


@lru_cache(maxsize=256)
def _build(connection: Connection, source: str, options: str, for_hopper: bool) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cl.CompilerWarning)  # some drivers log on every success
        built = cl.Program(connection.context, source).build(options, [connection.handle])
        if for_hopper:
            binary = hopper.retarget(built.binaries[0])
            built = cl.Program(connection.context, [connection.handle], [binary]).build(options)
    return built
