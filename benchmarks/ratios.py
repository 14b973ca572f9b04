"""Speed beside the peers on layers that nothing was tuned to.

    python benchmarks/ratios.py draw MODEL_OR_LOG... --layers 40 --seed 1 > drawn.yaml
    kbench run drawn.yaml --impl 'opencl.*' --peers --output drawn.csv
    python benchmarks/ratios.py show drawn.csv

`draw` picks distinct layers at random, at batch 1 and with bias and ReLU. `show` lists each layer's
fastest row beside its fastest peer, the worst ratio first.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import astuple, replace
from pathlib import Path
from statistics import geometric_mean

from kbench import suites
from kbench.problem import Layer
from kbench.report.sections import ms, shape
from kbench.report.text import figure, table
from kbench.results.csvfile import read_rows
from kbench.results.row import is_peer


def draw(files: list[Path], count: int, seed: int, most_flops: float) -> str:
    layers = (layer for file in files for layer in suites.load(file, batch=1))
    problems = {replace(layer.problem, bias=True, activation="relu") for layer in layers}
    pool = sorted((problem for problem in problems if problem.flops <= most_flops), key=astuple)
    drawn = random.Random(seed).sample(pool, min(count, len(pool)))
    return suites.to_yaml([Layer("drawn", f"drawn_{i}", p) for i, p in enumerate(drawn)])


def show(files: list[Path]) -> str:
    rivals = defaultdict(lambda: ([], []))
    for row in (row for file in files for row in read_rows(file) if row.status == "ok"):
        rivals[row.layer.problem, row.device, row.precision][is_peer(row.impl)].append(row)
    pairs = [(min(a, key=ms), min(b, key=ms)) for a, b in rivals.values() if a and b]
    pairs.sort(key=lambda pair: ms(pair[1]) / ms(pair[0]))
    ratios = [ms(peer) / ms(ours) for ours, peer in pairs]
    cells = [
        [shape(ours.layer.problem), ours.impl, figure(ours.ms), figure(peer.ms), f"{ratio:.2f}×"]
        for (ours, peer), ratio in zip(pairs, ratios, strict=True)
    ]
    return (
        f"{table(['layer', 'fastest', 'ms', 'peer ms', 'ratio'], cells)}\n\n{len(pairs)} layers: "
        f"geometric mean {geometric_mean(ratios):.2f}×, worst {ratios[0]:.2f}×"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=("draw", "show"))
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--layers", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--most-gflop", type=float, default=4, help="leave out larger layers")
    options = parser.parse_args()
    if options.action == "draw":
        print(draw(options.files, options.layers, options.seed, 1e9 * options.most_gflop), end="")
    else:
        print(show(options.files))


if __name__ == "__main__":
    main()
