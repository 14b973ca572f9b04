"""Whether a peer's packages are installed, without importing them."""

from importlib.util import find_spec


def missing(extra: str, *packages: str) -> str | None:
    absent = [package for package in packages if find_spec(package) is None]
    if not absent:
        return None
    return f"{' and '.join(absent)} must be installed; kbench's extra `{extra}` has what is needed"
