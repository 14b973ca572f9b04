import pytest

from kbench.suites import read


@pytest.fixture
def reading(tmp_path):
    """Read text or bytes as a file. With no suffix, the format is recognised by content."""

    def read_content(content, name="net", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **options)

    return read_content
