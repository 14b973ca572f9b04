from math import log2

from kbench.tuning.records import Trial
from kbench.tuning.search import Space, identity, propose

VALUES = {"rows": (1, 2, 4, 8, 16), "columns": (1, 2, 4, 8), "depth": (16, 64, 256), "way": "ab"}
DEFAULT = {"rows": 2, "columns": 8, "depth": 16, "way": "a"}


def complete(pinned):
    params = DEFAULT | dict(pinned)
    return params if params["rows"] * params["columns"] <= 32 else None


def cost(p):
    """A ridge along which no single knob can improve much, and a corner that crashes."""
    if p["columns"] == 1:
        return None
    ridge = 0.3 * abs(log2(p["rows"] * p["columns"] / 16)) + 0.1 * abs(log2(p["rows"] / 8))
    return 1 + ridge + 0.05 * abs(log2(p["depth"] / 64)) + 0.1 * (p["way"] == "a")


def search(batch, estimate=lambda _: None, **options):
    trials = [Trial(DEFAULT, cost(DEFAULT))]
    while chosen := propose(Space(VALUES, complete, estimate), trials, batch, **options):
        trials += [Trial(params, cost(params)) for params in chosen]
    return trials


def test_it_finds_the_best_early_and_repeats_nothing():
    trials = search(4, patience=20)
    assert 1 in [trial.cost for trial in trials[:25]]
    assert len({identity(trial.params) for trial in trials}) == len(trials) < 50
    assert all(complete(trial.params) for trial in trials)
    assert trials == search(4, patience=20)


def test_rough_estimates_shorten_a_search_and_wrong_ones_do_not_defeat_it():
    def trials_to_the_best(estimate):
        return [trial.cost for trial in search(1, estimate)].index(1)

    def rough(p):
        return (cost(p | {"way": "a"}) or 2) ** 2

    assert trials_to_the_best(rough) <= trials_to_the_best(lambda _: None) / 2
    assert trials_to_the_best(lambda p: 1 / rough(p)) < 40


def test_starts_come_first_with_missing_knobs_at_their_defaults():
    starts = [{"rows": 16}, {"rows": 8, "columns": 2}]
    chosen = propose(Space(VALUES, complete), [Trial(DEFAULT, 1)], 3, starts)
    assert chosen[0] == DEFAULT | starts[1]
    assert len(chosen) == 3
