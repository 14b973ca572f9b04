import os
import re
from contextlib import closing
from pathlib import Path

import pytest

from kbench.impls import registry
from kbench.measure.station import Station
from kbench.target import Target

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    """Installs each class of faulty_plugins.py as `test.<its name>`, here and in subprocesses."""
    folder = tmp_path_factory.mktemp("plugins")
    classes = re.findall(r"^class ([A-Z]\w+)", (HERE / "faulty_plugins.py").read_text(), re.M)
    points = [f"test.{name} = faulty_plugins:{name}" for name in classes]
    metadata = folder / "faulty-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "\n".join([f"[{registry.GROUP}]", "test.Missing = no_such_module:Plugin", *points])
    )
    with pytest.MonkeyPatch.context() as patch:
        for path in (folder, HERE):
            patch.syspath_prepend(path)
            patch.setenv("PYTHONPATH", str(path), prepend=os.pathsep)
        registry._entry_points.cache_clear()
        yield
    registry._entry_points.cache_clear()


@pytest.fixture(scope="module")
def station(plugins):
    with closing(Station(Target(None, 1))) as station:
        yield station
