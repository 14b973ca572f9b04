"""One device on this machine, which turns jobs into rows whatever the plugins do."""

import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kbench import __version__, host
from kbench.impls.base import Ceilings
from kbench.measure.job import DEFAULT_TIMEOUT_S, Entry, Job
from kbench.measure.plugins import Profile
from kbench.measure.precompile import Build, Compilers
from kbench.measure.pulse import NOBODY
from kbench.measure.worker import Fault, Worker
from kbench.results.row import Row, is_peer
from kbench.target import Target


class Station:
    """Loads no plugin or driver into its own process. Its owner closes it."""

    def __init__(self, target: Target, timeout_s: float = DEFAULT_TIMEOUT_S) -> None:
        self.target, self.timeout_s = target, timeout_s
        self._worker = Worker(timeout_s)
        self._compilers = Compilers(timeout_s)
        self._built: set[object] = set()
        self._profiles: dict[str, Profile] = {}
        self._roofs: dict[str, Ceilings] = {}
        self._asked_for_roofs: set[str] = set()

    def close(self) -> None:
        self._worker.close()
        self._compilers.close()

    def stop_at(self, deadline: float) -> None:
        """Work that is unfinished by then, by `time.monotonic`, raises OutOfTime."""
        self._worker.deadline = deadline

    def ask(self, function: str, *args: object) -> Any:
        """Call "module:function" where plugins may be loaded. Raises Fault."""
        return self._worker.call(function, *args)

    def compile(self, job: Job, ahead: Sequence[Entry] = ()) -> None:
        """Build a job's kernels on every core, and return when all is quiet again.

        If any has to be built, so are those `ahead`, which a later job may want.
        """

        def missing(entries: Sequence[Entry]) -> dict[object, Build]:
            builds = self.builds([replace(job, entries=tuple(entries))])
            keyed = {(*build[:2], frozenset(build[2].items())): build for build in builds}
            return {key: build for key, build in keyed.items() if key not in self._built}

        if missing(job.entries):
            wanted = missing([*job.entries, *ahead])
            self._compilers.build(list(wanted.values()), deadline=self._worker.deadline)
            self._built.update(wanted)

    def profile(self, name: str) -> Profile:
        if name not in self._profiles:
            try:
                profile = self._worker.call("kbench.measure.plugins:profile", name, self.target)
            except Fault as fault:
                profile = Profile("", failure=f"the plugin could not be loaded: {fault.cause}")
            chosen = self.target.device.name if self.target.device else host.cpu_name()
            self._profiles[name] = replace(profile, device=profile.device or chosen)
        return self._profiles[name]

    def builds(self, jobs: Iterable[Job]) -> list[Build]:
        """What the jobs will compile."""
        return [
            (entry.impl, job.case(entry, self.target), entry.knobs)
            for job in jobs
            for entry in job.entries
            if self.profile(entry.impl).compiles
        ]

    def measure(self, job: Job, *, roofs: bool = True) -> list[Row]:
        """A row for each entry, in order. After a fault, the other entries start afresh."""
        rows: dict[int, Row] = {}
        for index, entry in enumerate(job.entries):
            profile = self.profile(entry.impl)
            if profile.failure:
                rows[index] = job.row(entry, "failed", profile.failure)
            elif profile.absence:
                rows[index] = job.row(entry, "unsupported", profile.absence)
        while left := [index for index in range(len(job.entries)) if index not in rows]:
            rest = replace(job, entries=tuple(job.entries[index] for index in left))
            try:
                measured = self._worker.call("kbench.measure.contest:hold", rest, self.target)
                rows.update(zip(left, measured, strict=True))
            except Fault as fault:
                for index in left if fault.culprit == NOBODY else [left[fault.culprit]]:
                    rows[index] = job.row(job.entries[index], "failed", fault.cause)
        return [self._stamp(rows[index], roofs) for index in sorted(rows)]

    def _stamp(self, row: Row, with_roofs: bool) -> Row:
        profile = self.profile(row.impl)
        timed = with_roofs and row.status == "ok" and not is_peer(row.impl)
        roofs = self._roofs_of(profile.device) if timed else None
        return replace(
            row,
            device=profile.device,
            driver=profile.driver,
            host=socket.gethostname(),
            threads=self.target.threads,
            kbench_version=__version__,
            peak_gflops=roofs.gflops.get(row.unit) if roofs else None,
            peak_gbps=roofs.bandwidth_gbps if roofs else None,
        )

    def _roofs_of(self, device: str) -> Ceilings | None:
        """Ask the run's implementations on that device, once each, until one answers."""
        for name, profile in self._profiles.items():
            usable = profile.device == device and not (profile.absence or profile.failure)
            if usable and device not in self._roofs and name not in self._asked_for_roofs:
                self._asked_for_roofs.add(name)
                with suppress(Fault):
                    if roofs := self._worker.call(
                        "kbench.measure.plugins:ceilings", name, self.target
                    ):
                        self._roofs[device] = roofs
        return self._roofs.get(device)
