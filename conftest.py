"""Options of the benchmarks. They are here so that pytest knows them whatever path follows."""


def pytest_addoption(parser):
    group = parser.getgroup("kbench", "what --benchmark-only times")
    group.addoption("--suite", action="append", help="a bundled name or a path (default: resnet)")
    group.addoption("--impl", action="append", default=[], help="a glob, as for `kbench run`")
    group.addoption("--peers", action="store_true", help="add the installed peers")
    group.addoption("--device", help="cpu, gpu, an index or a name")
