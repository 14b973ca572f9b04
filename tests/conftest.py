from pathlib import Path

import pytest

from kbench.opencl.discovery import choose_target


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="needs --slow"))


@pytest.fixture(scope="session")
def target():
    """The best working device."""
    return choose_target()


@pytest.fixture(scope="session")
def samples():
    """The folder of public sample files, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("no folder of samples beside the checkout")
    return folder
