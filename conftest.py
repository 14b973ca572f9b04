"""Options of the benchmarks. They are here so that pytest knows them whatever path follows."""

import tempfile

import pytest


def pytest_addoption(parser):
    group = parser.getgroup("kbench", "what --benchmark-only times")
    group.addoption("--suite", action="append", help="a bundled name or a path (default: resnet)")
    group.addoption("--impl", action="append", default=[], help="a glob, as for `kbench run`")
    group.addoption("--peers", action="store_true", help="add the installed peers")
    group.addoption("--device", help="cpu, gpu, an index or a name")
    group.addoption("--tuning", help="the tuning database (default: the one in your data folder)")


def pytest_configure(config):
    """Tests get an empty data folder. Benchmarks use the user's tuning, as `kbench run` does."""
    if not config.getoption("--benchmark-only", False):
        folder, patch = tempfile.TemporaryDirectory(prefix="kbench-data-"), pytest.MonkeyPatch()
        patch.setenv("XDG_DATA_HOME", folder.name)
        config.add_cleanup(folder.cleanup)
        config.add_cleanup(patch.undo)
