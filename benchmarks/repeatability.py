"""How well runs repeat, how often `kbench compare` is right, and what pytest-benchmark needs.

    python benchmarks/repeatability.py --keep results/repeatability

Run it on a quiet machine. Runs that the folder holds already are not repeated, so the same
command resumes, and `--analyse` only reads.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import entry_points
from itertools import pairwise
from pathlib import Path
from statistics import median

from kbench.impls.registry import GROUP
from kbench.report.text import table
from kbench.results.csvfile import read_rows

ROOT = Path(__file__).resolve().parents[1]
KBENCH = (sys.executable, "-m", "kbench")

Times = dict[tuple[str, str, str], float]

SLOWED_PLUGIN = """
from time import perf_counter

from {module} import {attr} as Original


class Slowed(Original):
    def prepare(self, *arguments):
        conv = super().prepare(*arguments)
        run = conv.run

        def run_and_spin():
            started = perf_counter()
            run()
            until = started + 1.1 * (perf_counter() - started)
            while perf_counter() < until:
                pass

        conv.run = run_and_spin
        return conv
"""


def slowed_environment(impl: str, folder: Path) -> dict[str, str]:
    """One in which `impl` takes 10% longer: a copy of kbench's entry points comes first."""
    points = entry_points(group=GROUP)
    plugin = SLOWED_PLUGIN.format(module=points[impl].module, attr=points[impl].attr)
    (folder / "slowed.py").write_text(plugin)
    values = {point.name: point.value for point in points} | {impl: "slowed:Slowed"}
    metadata = folder / "kbench_conv-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: kbench-conv\nVersion: 0\n")
    lines = [f"[{GROUP}]", *(f"{name} = {value}" for name, value in values.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}


def execute(result: Path, command: list[str], env: dict[str, str] | None = None) -> None:
    """Run a command that ends in the option for its result, and note its seconds beside that."""
    seconds = result.with_suffix(".seconds")
    if seconds.exists():
        return
    started = time.perf_counter()
    line = [*command[:-1], f"{command[-1]}={result}"]
    done = subprocess.run(line, cwd=ROOT, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(line)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    seconds.write_text(f"{time.perf_counter() - started:.2f}\n")
    print(f"{result.name}: {seconds.read_text().strip()} s", file=sys.stderr)


def measure(options: argparse.Namespace, folder: Path, scratch: Path) -> None:
    shared = ["--device=cpu", *(f"--impl={glob}" for glob in options.impl)]
    run = [*KBENCH, "run", options.suite, *shared, "--overwrite", "--output"]
    pytest = [sys.executable, "-m", "pytest", "tests/benchmarks", "--benchmark-only", *shared]
    slowed = slowed_environment(options.slow, scratch)
    execute(scratch / "compile.csv", [*run[:-1], "--max-time=0.001", "--output"])
    for number in range(max(options.runs, options.pytest_runs)):
        if number < options.runs:
            execute(folder / f"same-{number:03}.csv", run)
        if number < min(options.runs, options.slowed_runs):
            execute(folder / f"slowed-{number:03}.csv", run, slowed)
        if number < options.pytest_runs:
            command = [*pytest, f"--suite={options.suite}", "--benchmark-json"]
            execute(folder / f"pytest-{number:03}.json", command)


def times(path: Path) -> Times:
    if path.suffix == ".csv":
        return {(row.layer.name, row.impl, row.layout): row.ms for row in read_rows(path) if row.ms}
    cases = [
        (case["extra_info"], case["stats"]) for case in json.loads(path.read_text())["benchmarks"]
    ]
    return {(i["layer"], i["impl"], i["layout"]): 1e3 * stats["median"] for i, stats in cases}


def ratios(old: Path, new: Path) -> Times:
    before, after = times(old), times(new)
    return {key: after[key] / before[key] for key in before.keys() & after.keys()}


def median_change(runs: list[Path]) -> str:
    changes = [abs(ratio - 1) for pair in pairwise(runs) for ratio in ratios(*pair).values()]
    return f"{median(changes):.2%}" if changes else "needs two runs"


def alarms(pairs: list[tuple[Path, Path]]) -> str:
    """On how many pairs `kbench compare` exits with 1."""
    count = 0
    for pair in pairs:
        done = subprocess.run([*KBENCH, "compare", *pair], capture_output=True, text=True)
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            sys.exit(done.stderr)
        count += done.returncode
    return f"{count} of {len(pairs)}"


def analyse(folder: Path, slow: str) -> str:
    same, slowed, pytest = (
        [path.with_suffix(suffix) for path in sorted(folder.glob(f"{kind}-*.seconds"))]
        for kind, suffix in (("same", ".csv"), ("slowed", ".csv"), ("pytest", ".json"))
    )
    if not same:
        sys.exit(f"{folder} holds no finished run")
    ours, theirs = (
        median([float(run.with_suffix(".seconds").read_text()) for run in runs] or [0])
        for runs in (same, pytest)
    )
    lines = [
        ["Median change of ms between unchanged runs", median_change(same), "2% at most"],
        ["Unchanged runs on which compare exits 1", alarms(list(pairwise(same))), "1 in 20"],
        ["Seconds for the suite", f"{ours:.1f}", ""],
    ]
    if pairs := list(zip(same, slowed, strict=False)):
        seen = median(r for pair in pairs for key, r in ratios(*pair).items() if key[1] == slow)
        lines.append([f"{slow} made 10% slower: caught", alarms(pairs), "9 in 10"])
        lines.append(["Its median slow-down, as measured", f"{seen - 1:.1%}", ""])
    if pytest:
        lines.append(["pytest-benchmark: seconds for the suite", f"{theirs:.1f}", ""])
        lines.append(["kbench's time as a share of that", f"{ours / theirs:.2f}", "0.2 at most"])
        lines.append(["pytest-benchmark: median change", median_change(pytest), "kbench's or more"])
    return table(["figure", "measured", "target"], lines, markdown=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--suite", default="resnet18", help="a bundled name or an absolute path")
    parser.add_argument("--impl", action="append", default=[], help="a glob, as for `kbench run`")
    parser.add_argument("--slow", default="opencl.im2col", help="the implementation to slow down")
    parser.add_argument("--runs", type=int, default=21, help="unchanged runs (21, for 20 pairs)")
    parser.add_argument("--slowed-runs", type=int, default=10, help="runs with the slow-down (10)")
    parser.add_argument("--pytest-runs", type=int, default=2, help="runs of pytest-benchmark (2)")
    parser.add_argument("--keep", type=Path, help="the folder for the runs' files")
    parser.add_argument("--analyse", action="store_true", help="only read the --keep folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        if not options.analyse:
            folder.mkdir(parents=True, exist_ok=True)
            measure(options, folder, Path(scratch))
        print(analyse(folder, options.slow))


if __name__ == "__main__":
    main()
