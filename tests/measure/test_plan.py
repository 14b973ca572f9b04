import pytest

from kbench.errors import InputError
from kbench.impls import registry
from kbench.measure import plan
from kbench.measure.plugins import Profile

PROFILES = {
    "a.direct": Profile("cpu"),
    "a.winograd": Profile("cpu", knobs=("tile",)),
    "b.direct-mma": Profile("cpu", absence="needs a card"),
    "peer.here": Profile("cpu"),
    "peer.missing": Profile("cpu", absence="not installed"),
}
LEFT_OUT = ["peer.missing is left out: not installed"]


@pytest.fixture(autouse=True)
def _names(monkeypatch):
    monkeypatch.setattr(registry, "names", lambda: list(PROFILES))


@pytest.mark.parametrize(
    ("globs", "peers", "chosen", "notes"),
    [
        ([], False, ["a.direct", "a.winograd"], []),
        (["*"], False, ["a.direct", "a.winograd"], []),
        (["*direct*"], True, ["a.direct", "peer.here"], LEFT_OUT),
        (["peer.*"], False, ["peer.here"], LEFT_OUT),
        (["peer.missing"], True, ["peer.here", "peer.missing"], []),
        (["*-mma", "a.direct"], False, ["a.direct", "b.direct-mma"], []),
    ],
)
def test_choosing(globs, peers, chosen, notes):
    said = []
    assert plan.choose(globs, peers, PROFILES.get, said.append) == chosen
    assert said == notes


def test_a_glob_must_match():
    with pytest.raises(InputError, match="no implementation matches 'c"):
        plan.choose(["a.*", "c.*"], False, PROFILES.get, print)


def test_a_knob_applies_where_it_exists():
    entries = plan.entries(
        ["a.direct", "a.winograd"], ["nchw"], ["fp32"], {"tile": [2, 4]}, PROFILES.get
    )
    assert [entry.pinned for entry in entries] == [{}, {"tile": 2}, {"tile": 4}]
    with pytest.raises(InputError, match="knob 'tile'"):
        plan.entries(["a.direct"], ["nchw"], ["fp32"], {"tile": [2]}, PROFILES.get)
