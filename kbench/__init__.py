"""Find the fastest convolution algorithm for your layers on your device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kbench.errors import Unsupported

if TYPE_CHECKING:
    from kbench.api import PreparedConvolution, implementations, prepare
    from kbench.suites import from_torch
    from kbench.suites import load as load_suite

__version__ = "0.1.0"
__all__ = [
    "PreparedConvolution",
    "Unsupported",
    "from_torch",
    "implementations",
    "load_suite",
    "prepare",
]

#: Imported on first use, so that the command line starts without numpy.
_LAZY = {
    "PreparedConvolution": ("kbench.api", "PreparedConvolution"),
    "implementations": ("kbench.api", "implementations"),
    "prepare": ("kbench.api", "prepare"),
    "from_torch": ("kbench.suites", "from_torch"),
    "load_suite": ("kbench.suites", "load"),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'kbench' has no attribute {name!r}")
    module, attribute = _LAZY[name]
    return getattr(import_module(module), attribute)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
