"""From a run's options to its jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product

from kbench.errors import InputError
from kbench.impls import registry
from kbench.impls.base import KnobValue
from kbench.impls.knobs import pins
from kbench.measure.job import Entry, Job
from kbench.measure.plugins import Profile
from kbench.results.row import Row, is_peer

Profiles = Callable[[str], Profile]


def choose(
    globs: Sequence[str],
    peers: bool,
    profile: Profiles,
    note: Callable[[str], object],
    *,
    also: str | None = None,
) -> list[str]:
    """The implementations to run, with the peers last.

    A glob takes peers, or implementations that are absent here, only if it matches nothing else.
    """
    if also:
        registry.check_name(also)
    chosen = {also} if also else set()
    wanted_peers = set(filter(is_peer, registry.names())) if peers else set()
    for glob in globs or ["*"]:
        matches = [name for name in registry.names() if fnmatchcase(name, glob)]
        if not matches:
            known = ", ".join(registry.names())
            raise InputError(f"no implementation matches {glob!r}; there are: {known}")
        matches = [name for name in matches if not is_peer(name)] or matches
        chosen.update([name for name in matches if not profile(name).absence] or matches)
        wanted_peers.update(filter(is_peer, matches))
    for name in sorted(wanted_peers - chosen):
        if absence := profile(name).absence:
            note(f"{name} is left out: {absence}")
        else:
            chosen.add(name)
    return sorted(chosen, key=lambda name: (is_peer(name), name))


def check_knobs(knobs: Iterable[str], names: Sequence[str], profile: Profiles) -> None:
    known = {knob for name in names for knob in profile(name).knobs}
    if (unknown := sorted(set(knobs) - known)) and not any(profile(n).failure for n in names):
        raise InputError(
            f"no chosen implementation has the knob {unknown[0]!r}; "
            f"they have: {', '.join(sorted(known)) or 'none'}"
        )


def entries(
    names: Sequence[str],
    layouts: Sequence[str],
    precisions: Sequence[str],
    knobs: Mapping[str, Sequence[KnobValue]],
    profile: Profiles,
) -> tuple[Entry, ...]:
    """Every layer's rivals. A pinned knob applies to the implementations that have it."""
    check_knobs(knobs, names, profile)
    found = []
    for precision, name, layout in product(precisions, names, layouts):
        own = {knob: values for knob, values in knobs.items() if knob in profile(name).knobs}
        found += [Entry(name, layout, precision, pinned) for pinned in pins(own)]
    return tuple(found)


def remaining(jobs: Sequence[Job], done: Iterable[Row]) -> list[Job]:
    """The jobs without the entries that have a row already."""
    have = {(row.layer, *_identity(row)) for row in done}
    rest = [
        replace(
            job, entries=tuple(e for e in job.entries if (job.layer, *_identity(e)) not in have)
        )
        for job in jobs
    ]
    return [job for job in rest if job.entries]


def _identity(rival: Entry | Row) -> tuple[object, ...]:
    return rival.impl, rival.layout, rival.precision, frozenset(rival.pinned.items())
