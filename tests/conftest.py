from pathlib import Path

import pytest

from kbench.errors import InputError
from kbench.opencl.discovery import choose_target

pytest.register_assert_rewrite("tests.impls.checks")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="needs --slow"))


@pytest.fixture(scope="session")
def target():
    """The CPU, even where there is a GPU."""
    return choose_target("cpu")


@pytest.fixture(scope="session")
def nvidia():
    """The GPU of the tests marked `nvidia`."""
    try:
        target = choose_target("gpu")
    except InputError as error:
        pytest.skip(str(error))
    if target.device.compute_capability < 80:
        pytest.skip("needs an NVIDIA GPU from Ampere on")
    return target


@pytest.fixture(scope="session")
def samples():
    """The folder of public sample files, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("no folder of samples beside the checkout")
    return folder
