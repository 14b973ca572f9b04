"""Defaults beside tuned knobs, and two searches beside each other.

    python benchmarks/tuning_defaults.py SUITE --budget 120 --impl 'opencl.*' --layout nhwc

It runs `kbench tune` twice, each time into a new database, and passes on the options that it does
not know. Then it times every default and both winners afresh, interleaved, so that no figure comes
from the samples that chose a winner. Give it shapes that were not used to make the default rules.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import geometric_mean

from kbench.cli.suite_options import resolve
from kbench.measure.farm import Site
from kbench.measure.job import Entry, Job, Limits, Settings
from kbench.report.text import figure, table
from kbench.tuning import database


def search(options, passed_on, path):
    command = [sys.executable, "-m", "kbench", "tune", options.suite, "--tuning", path, *passed_on]
    command += ["--budget", str(options.budget)]
    for name in ("device", "threads", "filter", "batch"):
        if value := getattr(options, name):
            command += [f"--{name}", str(value)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return {record.key: record for record in database.read(path)}


def rematch(station, layer, key, winners):
    """The times of the default and of each winner. The same knobs are timed only once."""
    distinct = [knobs for at, knobs in enumerate(winners) if knobs and knobs not in winners[:at]]
    rivals = [{}, *distinct]
    entries = tuple(Entry(key.impl, key.layout, key.precision, knobs) for knobs in rivals)
    settings = Settings(key.weights, key.cache, key.error_limit, Limits(0.5, 0.3))
    rows = station.measure(Job(layer, entries, settings), roofs=False)
    if faults := [row.reason for row in rows if row.status != "ok"]:
        sys.exit(f"{layer.name}, {key.impl}: {faults[0]}")
    return [rows[rivals.index(knobs)].ms for knobs in ({}, *winners)]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite")
    parser.add_argument("--budget", type=float, default=120, help="seconds for each search")
    parser.add_argument("--device")
    parser.add_argument("--filter")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--batch", type=int)
    options, passed_on = parser.parse_known_args()
    layers = resolve([options.suite], filter=options.filter, batch=options.batch)
    with tempfile.TemporaryDirectory() as folder:
        searches = [search(options, passed_on, Path(folder, name)) for name in "ab"]

    lines, ratios, times_by_layer = [], [], defaultdict(list)
    with closing(Site(options.device, options.threads).open()) as station:
        for layer in layers:
            for key in (key for key in searches[0] | searches[1] if key.problem == layer.problem):
                records = [found.get(key) for found in searches]
                winners = [r.params if r and r.params != r.default else {} for r in records]
                times = rematch(station, layer, key, winners)
                times_by_layer[layer].append(times)
                trials = [len(record.trials) if record else 0 for record in records]
                ratios += [times[0] / ms for ms, n in zip(times[1:], trials, strict=True) if n]
                lines.append([layer.name, key.impl, key.layout, *map(figure, times), *trials])
    if not ratios:
        sys.exit("The budget was too short for any search.")
    headers = ["layer", "impl", "layout", "default ms", "first ms", "second ms", "trials", "trials"]
    print(table(headers, lines))

    fastest = {layer: list(map(min, zip(*t, strict=True))) for layer, t in times_by_layer.items()}
    by_layer = geometric_mean(times[0] / ms for times in fastest.values() for ms in times[1:])
    first, second = (sum(layer.count * t[n] for layer, t in fastest.items()) for n in (1, 2))
    print(f"\n{len(fastest)} of {len(layers)} layers were reached, in {len(ratios)} searches.")
    print(f"Default over tuned, geometric mean of searches: {geometric_mean(ratios) - 1:+.1%}")
    print(f"The same, for each layer's fastest:             {by_layer - 1:+.1%}")
    print(f"Tuned over default, at worst:                   {1 / min(ratios) - 1:+.1%}")
    print(f"Second search's total over the first's:         {second / first - 1:+.1%}")


if __name__ == "__main__":
    main()
