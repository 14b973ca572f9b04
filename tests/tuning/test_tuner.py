import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import kbench
from kbench.measure.farm import Local
from kbench.measure.job import Entry, Job, Limits, Settings
from kbench.measure.journal import Journal
from kbench.measure.runner import complete
from kbench.measure.station import Station
from kbench.problem import Layer, Problem
from kbench.target import Target
from kbench.tuning import database
from kbench.tuning.advice import Adviser
from kbench.tuning.lookup import look_up
from kbench.tuning.schedule import Tuner
from kbench.tuning.search import PATIENCE

pytestmark = pytest.mark.usefixtures("plugins")
ENTRY, TARGET = Entry("test.Tunable", "nchw", "fp32"), Target(None, 1)


def job(size=10, kernel=3, count=1, entry=ENTRY):
    problem = Problem.create(in_channels=4, out_channels=4, size=size, kernel=kernel)
    layer = Layer("suite", f"{size} {kernel}", problem, count)
    return Job(layer, (entry,), Settings(limits=Limits(max_time_s=0.001)))


def tune(path, jobs, timeout_s=30, announce=lambda _: None, allowed=None):
    tuner = Tuner(jobs, path, allowed or {})
    with closing(Local(Station(TARGET, timeout_s))) as farm:
        tuner.search(farm, time.monotonic() + 60, announce)
    return tuner


def run(path, jobs, folder):
    journal, farm = Journal(folder / "out.csv"), Local(Station(TARGET))
    with closing(journal), closing(farm):
        complete(journal, jobs, farm, Adviser(database.read(path)))
    return journal.rows


@pytest.fixture(scope="module")
def tuned(plugins, tmp_path_factory):
    path = tmp_path_factory.mktemp("tuned") / "tuning.sqlite"
    tune(path, [job()])
    return path


def test_the_fastest_right_candidate_wins(tuned):
    [record] = database.read(tuned)
    assert (record.params, record.gain, record.finished) == ({"size": 4}, 2, True)
    assert ({"size": 8}, None) in record.trials


def test_a_search_keeps_to_allowed_values_and_leaves_the_rest_for_later(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNABLE", "extra")
    path = tmp_path / "tuning.sqlite"
    assert tune(path, [job()], allowed={"size": [2], "foreign": [1]}).finished
    [record] = database.read(path)
    tried = [(trial.params["size"], trial.params["extra"]) for trial in record.trials]
    assert (tried, record.params, record.finished) == (
        [(1, 1), (2, 1), (2, 2)],
        record.default,
        False,
    )
    tune(path, [job()])
    [record] = database.read(path)
    assert (record.params["size"], record.finished) == (4, True)


@pytest.mark.slow
def test_a_long_search_among_allowed_values_does_not_end_the_whole_search(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNABLE", "extra")
    path = tmp_path / "tuning.sqlite"
    [(_, record)] = tune(path, [job()], allowed={"size": [1], "extra": range(1, 70)}).results()
    assert len(record.trials) > PATIENCE
    [(_, record)] = tune(path, [job()]).results()
    assert record.params["size"] == 4


def test_allowed_values_that_do_not_fit_are_named(tmp_path):
    jobs = [job(entry=replace(ENTRY, impl="numpy.im2col"))]
    tuner = tune(tmp_path / "tuning.sqlite", jobs, allowed={"threading": ["foo"]})
    assert tuner.refusals == ["numpy.im2col: threading must be one of blas, blocks, not foo"]
    assert not tuner.results()


def test_a_disturbed_default_is_timed_again(tmp_path):
    class Disturbed(Station):
        rematches = 0

        def measure(self, job, **options):
            default, *rows = super().measure(job, **options)
            if job.settings.limits.hopeless is None:
                self.rematches += 1
                default = replace(default, ms=1000.0) if self.rematches == 1 else default
            return [default, *rows]

    tuner = Tuner([job()], tmp_path / "tuning.sqlite")
    with closing(Local(Disturbed(TARGET))) as farm:
        tuner.search(farm, time.monotonic() + 60)
    assert tuner.results()[0][1].gain == 2


def test_a_run_uses_tuned_borrowed_default_and_pinned_knobs(tuned, tmp_path):
    pinned = job(entry=replace(ENTRY, pinned={"size": 2}))
    rows = run(tuned, [job(), job(11), job(20), job(kernel=1), pinned], tmp_path)
    assert [row.tuning for row in rows] == ["tuned", "borrowed", "default", "default", "default"]
    assert [row.ms for row in rows] == [5, 5, 10, 10, 12]


@pytest.mark.parametrize(
    "change", [{"tolerance": 0.1}, {"weights_included": True}, {"target": Target(None, 2)}]
)
def test_a_winner_stays_in_its_own_mode(tuned, change):
    records, case = database.read(tuned), job().case(ENTRY, TARGET)
    assert look_up(records, ENTRY.impl, case).tuning == "tuned"
    assert look_up(records, ENTRY.impl, replace(case, **change)).tuning == "default"
    assert look_up(records, ENTRY.impl, case, "cold").tuning == "default"


@pytest.mark.parametrize(("edit", "cause"), [("edited", "changed"), ("tight", "too large")])
def test_a_row_says_why_it_fell_back(tuned, tmp_path, monkeypatch, edit, cause):
    monkeypatch.setenv("TUNABLE", edit)
    [row] = run(tuned, [job()], tmp_path)
    assert (row.status, row.tuning, row.ms) == ("ok", "default", 10)
    assert cause in row.reason


def test_prepare_uses_the_database_unless_knobs_are_pinned(tuned):
    arrays = np.ones((1, 4, 10, 10)), np.ones((4, 4, 3, 3)), np.ones(4)
    options = {"impl": ENTRY.impl, "layout": "nchw", "threads": 1, "tuning": tuned}
    with kbench.prepare(*arrays, **options) as conv:
        assert (conv.tuning, conv.params) == ("tuned", {"size": 4})
    with kbench.prepare(*arrays, **options, params={"size": 2}) as conv:
        assert (conv.tuning, conv.params) == ("default", {"size": 2})


def test_an_old_winner_is_the_first_trial_after_a_knob_is_added(tuned, tmp_path, monkeypatch):
    monkeypatch.setenv("TUNABLE", "extra")
    database.merge(tmp_path / "db", database.read(tuned))
    [(_, record)] = tune(tmp_path / "db", [job()]).results()
    assert record.trials[1].params == {"size": 4, "extra": 1}
    assert len(database.read(tmp_path / "db")) == 2


def test_the_heaviest_layer_comes_first_and_an_interrupted_search_resumes(tmp_path):
    jobs, order = [job(12), job(8, count=50)], []

    def interrupt(layer):
        order.append(layer)
        if len(order) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(tmp_path / "db", jobs, announce=interrupt)
    assert order[0] == jobs[1].layer
    [saved] = database.read(tmp_path / "db")
    assert len(saved.trials) == 2
    resumed = dict(tune(tmp_path / "db", jobs).results())
    trials = resumed[jobs[1].layer].trials
    assert (trials[:2], len(trials)) == (saved.trials, 4)
    assert [record.gain for record in resumed.values()] == [2, 2]


def test_a_winner_found_before_an_interruption_is_kept(tmp_path):
    path = tmp_path / "db"

    def interrupt(layer):
        if any(record.gain > 1 for record in database.read(path)):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(path, [job()], announce=interrupt)
    [saved] = database.read(path)
    assert saved.params == {"size": 4}
    [(_, resumed)] = tune(path, [job()]).results()
    assert resumed == replace(saved, trials=resumed.trials, finished=True)


@pytest.mark.slow
def test_a_crash_or_a_hang_costs_one_candidate(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNABLE", "fatal")
    tuner = tune(tmp_path / "db", [job()], timeout_s=2)
    assert sorted(row.params["size"] for row in tuner.rejected) == [8, 16, 32]
    assert tuner.results()[0][1].params == {"size": 4}
    assert not tuner.faults


@pytest.mark.slow
def test_the_deadline_ends_even_a_hung_call(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNABLE", "fatal")
    tuner = Tuner([job()], tmp_path / "db")
    with closing(Local(Station(TARGET, 500))) as farm:
        tuner.search(farm, time.monotonic() + 4)
    assert not any(record.finished for _, record in tuner.results())
