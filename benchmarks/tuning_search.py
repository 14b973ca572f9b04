"""How many trials a search needs to come within 3% of the best, replayed on recorded spaces.

    python benchmarks/tuning_search.py record --layer SPEC --impl opencl.direct SPACE.jsonl
    python benchmarks/tuning_search.py replay SPACE.jsonl...

A space is a grid of candidates that includes the default. Its file has a line that describes it,
and then a line for each point that ran, with its time and its estimate, both over the default's.
`replay` adds Kernel Tuner's strategies if that package is installed.

kbench's search starts from the implementation's default, and asks its rules to complete one pinned
knob (here, to the nearest point of the grid). So everything is replayed twice: from a random point,
where kbench has only the estimates, and from the default, which Kernel Tuner's strategies get as
`x0` if they take one. The second leaves out spaces whose default is good enough, since every search
ends there at once. A batch of ours counts whole.
"""

import argparse
import io
import json
import math
import random
import sys
import tempfile
import time
import warnings
from contextlib import closing, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from statistics import geometric_mean, mean
from unittest.mock import patch

import numpy as np

from kbench.report.text import table
from kbench.tuning.records import Trial
from kbench.tuning.search import Space, propose
from kbench.tuning.step import batch_size

WITHIN = 1.03
GROUP = 24  # points timed together, beside the default
RESTARTS = 10  # of a Kernel Tuner strategy that ends early; points seen before cost nothing


def thinned(space, default, most):
    """A grid of about `most` valid points. Values are dropped at random, but never a default."""
    rng = random.Random(0)
    values = {k: sorted({*each, default[k]}) for k, each in space.values.items() if k in default}
    while True:
        size = math.prod(map(len, values.values()))
        if size <= 20 * most:
            sample = [{k: rng.choice(each) for k, each in values.items()} for _ in range(100)]
            if size * mean(space.complete(point) is not None for point in sample) <= most:
                return values
        knob = max(values, key=lambda knob: len(values[knob]))
        values[knob].remove(rng.choice([v for v in values[knob] if v != default[knob]]))


def snapped(params, values):
    def nearest(value, among):
        if isinstance(value, str):
            return value if value in among else among[0]
        return min(among, key=lambda other: abs(math.log((other or 0.5) / (value or 0.5))))

    return [nearest(params.get(knob, among[0]), among) for knob, among in values.items()]


def record(options):
    from kbench.cli.suite_options import resolve
    from kbench.impls import registry
    from kbench.measure.farm import Site
    from kbench.measure.job import Entry, Job, Limits, Settings
    from kbench.measure.precompile import precompile
    from kbench.tuning import questions

    [layer] = resolve(options.suite, options.layer, filter=options.filter)
    entry = Entry(options.impl, options.layout, options.precision)
    with closing(Site(options.device, timeout_s=20).open()) as station:
        case = Job(layer, ()).case(entry, station.target)
        default = registry.configure(entry.impl, case, {})
        space = questions.space(entry.impl, case, {})
        values = thinned(space, default, options.points)
        points = [p for p in product(*values.values()) if space.complete(named(p, values))]

        def job(group, limits):
            rivals = [
                Entry(entry.impl, entry.layout, entry.precision, named(p, values)) for p in group
            ]
            return Job(layer, (entry, *rivals), Settings(limits=limits))

        def costs_of(group, limits):
            base, *rows = station.measure(job(group, limits), roofs=False)
            return {p: row.ms and row.ms / base.ms for p, row in zip(group, rows, strict=True)}

        started, costs = time.monotonic(), {}
        print(f"compiling {len(points)} points", file=sys.stderr)
        precompile(station.builds([job(points, Limits())]), 60)
        print(f"timing them, after {time.monotonic() - started:.0f} s", file=sys.stderr)
        random.Random(0).shuffle(points)
        for at in range(0, len(points), GROUP):
            costs |= costs_of(points[at : at + GROUP], Limits(1, 0.05, hopeless=1.25))
        # The best of many noisy times is partly luck, so the leaders are timed again.
        leaders = sorted(filter(costs.get, costs), key=costs.get)[:GROUP]
        costs |= costs_of(leaders, Limits(0.5, 0.15))
        ruled = [
            [knob, value, snapped(params, values)]
            for knob, among in values.items()
            for value in among
            if (params := space.complete({knob: value}))
        ]
        header = {
            "device": station.profile(entry.impl).device,
            "case": f"{entry.impl} {layer.name} {entry.layout} {entry.precision}",
            "values": values,
            "default": snapped(default, values),
            "ruled": ruled,
        }
    lines, guess = [header], space.estimate(default)
    for point in sorted(filter(costs.get, costs)):
        estimate = guess and space.estimate(space.complete(named(point, values)))
        lines.append([point, round(costs[point], 4), estimate and round(estimate / guess, 4)])
    options.file.parent.mkdir(parents=True, exist_ok=True)
    options.file.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    print(f"{len(lines) - 1} of {len(points)} points ran, in {time.monotonic() - started:.0f} s")


def named(point, values):
    return dict(zip(values, point, strict=True))


class Recording:
    def __init__(self, path):
        header, *lines = map(json.loads, path.read_text().splitlines())
        self.name, self.values = path.stem, header["values"]
        self.default = tuple(header["default"])
        self.ruled = {(knob, value): tuple(point) for knob, value, point in header["ruled"]}
        self.costs = {tuple(point): cost for point, cost, _ in lines}
        self.estimates = {tuple(point): estimate for point, _, estimate in lines}
        self.goal = WITHIN * min(self.costs.values())

    def point(self, params):
        return tuple(params[knob] for knob in self.values)


def ours(recording, seed, from_default, most):
    values, costs = recording.values, recording.costs

    def complete(pinned):
        if len(pinned) == len(values):
            point = recording.point(pinned)
        else:
            point = recording.ruled.get(next(iter(pinned.items()))) if from_default else None
        return named(point, values) if point in costs else None

    def estimate(params):
        return recording.estimates[recording.point(params)]

    start = recording.default if from_default else random.Random(seed).choice(list(costs))
    trials = [Trial(named(start, values), costs[start])]
    while all(trial.cost > recording.goal for trial in trials):
        size = batch_size(len(trials), most)
        chosen = propose(Space(values, complete, estimate), trials, size, seed=seed)
        if not chosen:
            return len(costs)
        trials += [Trial(params, costs[recording.point(params)]) for params in chosen]
    return len(trials)


class Reached(BaseException):
    """Ends a simulation. Strategies catch `Exception`."""


def theirs(recording, seed, from_default, strategy, cache):
    """Distinct points that the strategy asks Kernel Tuner's simulation to run."""
    from kernel_tuner import tune_kernel
    from kernel_tuner.runners.simulation import SimulationRunner

    values, costs, simulate = recording.values, recording.costs, SimulationRunner.run
    seen = {recording.default} if from_default else set()

    def run(runner, points, options):
        points = list(points)
        for point in filter(costs.__contains__, map(tuple, points)):
            seen.add(point)
            if costs[point] <= recording.goal:
                raise Reached
        return simulate(runner, points, options)

    def valid(*point, **params):
        given = params or (point[0] if isinstance(point[0], dict) else None)
        return (recording.point(given) if given else point) in costs

    random.seed(seed)
    np.random.seed(seed)
    quiet = io.StringIO()
    with patch.object(SimulationRunner, "run", run), redirect_stdout(quiet), redirect_stderr(quiet):
        for attempt in range(RESTARTS):
            settings = {"max_fevals": len(costs)}
            if from_default and not attempt:
                settings["x0"] = list(recording.default)
            try:
                tune_kernel(
                    "k",
                    "__kernel void k() {}",
                    1,
                    [],
                    values,
                    lang="OpenCL",
                    restrictions=valid,
                    strategy=strategy,
                    strategy_options=settings,
                    cache=cache,
                    simulation_mode=True,
                    quiet=True,
                )
            except Reached:
                return len(seen)
            except ValueError as error:
                if "x0" not in str(error):
                    raise
                seen.clear()  # it takes no starting point, so it is not charged for one
    return len(costs)


def write_cache(recording, path):
    entries = {
        ",".join(map(str, point)): named(point, recording.values) | {"time": cost}
        for point, cost in recording.costs.items()
    }
    header = {"device_name": "replay", "kernel_name": "k", "objective": "time"}
    header |= {"tune_params_keys": list(recording.values), "tune_params": recording.values}
    path.write_text(json.dumps(header | {"cache": entries}, indent=""))
    return str(path)


def replay(options):
    warnings.simplefilter("ignore")
    recordings = list(map(Recording, options.files))
    for each in recordings:
        good = sum(cost <= each.goal for cost in each.costs.values())
        behind = each.costs[each.default] / min(each.costs.values()) - 1
        print(f"{each.name}: {len(each.costs)} points, {good} within 3%; default {behind:+.1%}")
    searches = {f"kbench, batches up to {most}": (ours, lambda _, m=most: [m]) for most in (4, 8)}
    with tempfile.TemporaryDirectory() as folder:
        if find_spec("kernel_tuner"):
            from kernel_tuner.interface import strategy_map

            for name in options.strategy or sorted(set(strategy_map) - {"brute_force"}):
                cache = Path(folder, "cache.json")
                searches[name] = theirs, lambda each, n=name, c=cache: [n, write_cache(each, c)]
        else:
            print("Kernel Tuner is not installed, so kbench's search is replayed alone.")
        open_ones = [each for each in recordings if each.costs[each.default] > each.goal]
        for from_default, spaces in ((False, recordings), (True, open_ones)):
            if not spaces:
                continue
            rows = []
            for name, (search, arguments_for) in searches.items():
                try:
                    means = [
                        mean(search(each, s, from_default, *more) for s in range(options.seeds))
                        for each in spaces
                        for more in [arguments_for(each)]
                    ]
                except Exception as error:
                    if search is ours:
                        raise
                    print(f"{name} did not run: {error!r:.120}", flush=True)
                else:
                    rows.append([name, *(f"{n:.1f}" for n in (*means, geometric_mean(means)))])
            start = "the default" if from_default else "a random point"
            print(
                f"\nMean trials from {start}, over {options.seeds} seeds. A miss costs the space."
            )
            rows.sort(key=lambda row: float(row[-1]))
            headers = ["search", *(each.name for each in spaces), "geometric mean"]
            print(table(headers, rows), flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    recorder = commands.add_parser("record", help="time a whole grid for one layer")
    recorder.set_defaults(command=record)
    recorder.add_argument("file", type=Path)
    recorder.add_argument("--suite", action="append")
    recorder.add_argument("--filter", help="picks one layer of the suite")
    recorder.add_argument("--layer", action="append")
    recorder.add_argument("--impl", required=True)
    recorder.add_argument("--layout", default="nhwc")
    recorder.add_argument("--precision", default="fp32")
    recorder.add_argument("--device")
    recorder.add_argument("--points", type=int, default=300, help="about the most to time")
    replayer = commands.add_parser("replay", help="count trials on recorded spaces")
    replayer.set_defaults(command=replay)
    replayer.add_argument("files", type=Path, nargs="+")
    replayer.add_argument("--seeds", type=int, default=20)
    replayer.add_argument("--strategy", action="append", help="Kernel Tuner's; default: all")
    options = parser.parse_args()
    options.command(options)


if __name__ == "__main__":
    main()
