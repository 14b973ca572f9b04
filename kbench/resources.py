"""Where the bundled kernels and suites are."""

from pathlib import Path
from typing import Literal


def bundled(folder: Literal["kernels", "configs"]) -> Path:
    """A wheel has the folder inside the package, and a checkout has it beside the package."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
