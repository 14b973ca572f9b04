"""Control groups, on invented files."""

from types import SimpleNamespace

import pytest

from kbench import host


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Makes a machine with 8 CPUs and 1000 free bytes, where this process is in the group a/b."""
    monkeypatch.setattr(host, "_GROUPS", tmp_path)
    monkeypatch.setattr(host, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(host, "allowed_cpus", lambda: tuple(range(8)))
    monkeypatch.setattr(host.psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))

    def make(files):
        for name, text in {"membership": "4:memory:/a/b\n0::/a/b", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return make


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"a/b/cpu.max": "400000 100000", "a/cpu.max": "150000 50000"}, 3),
        ({"other/cpu.max": "100000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": 400000, "cpu/cpu.cfs_period_us": 100000}, 4),
        ({"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 8),
    ],
)
def test_threads_keep_within_the_quota(machine, files, threads):
    machine(files)
    assert host.default_threads() == threads


@pytest.mark.parametrize(
    ("files", "free"),
    [
        ({}, 1000),
        ({"memory.max": "max", "memory.current": 100}, 1000),
        ({"memory.max": 5000, "memory.current": 100}, 1000),
        ({"memory.max": 500, "memory.current": 100}, 400),
        ({"memory.max": 500, "memory.current": 510}, 0),
        ({"a/b/memory.max": 500, "a/memory.max": 800, "a/memory.current": 700}, 100),
        (
            {
                "memory.max": 500,
                "memory.current": 490,
                "memory.stat": "anon 100\nfile 390\nshmem 90\nactive_file 100\ninactive_file 200",
            },
            310,
        ),
        ({"memory/memory.limit_in_bytes": 9223372036854771712}, 1000),
        (
            {
                "memory/a/b/memory.limit_in_bytes": 600,
                "memory/a/b/memory.usage_in_bytes": 500,
                "memory/a/b/memory.stat": "inactive_file 7\ntotal_inactive_file 50",
            },
            150,
        ),
    ],
)
def test_memory_keeps_within_the_limit_and_counts_cached_files_as_free(machine, files, free):
    machine(files)
    assert host.available_memory_bytes() == free
