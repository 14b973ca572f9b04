"""The unit of work, as plain data that can be sent to any process or machine."""

from dataclasses import dataclass, field
from typing import Any

from kbench.impls.base import Case, Params
from kbench.problem import Layer
from kbench.results.row import Row, Status
from kbench.target import Target

#: How long one build or call may take before it counts as a hang.
DEFAULT_TIMEOUT_S = 120.0


@dataclass(frozen=True)
class Limits:
    """When a row has been sampled enough."""

    interval_percent: float = 1.0  #: half the width of the median's interval
    max_time_s: float = 0.1
    #: For a search: stop timing a rival that is this many times slower than the fastest.
    hopeless: float | None = None


@dataclass(frozen=True)
class Settings:
    """What is the same for every row of a run."""

    weights: str = "prepared"
    cache: str = "warm"
    tolerance: float | None = None
    limits: Limits = Limits()
    started: str = ""
    command: str = ""


@dataclass(frozen=True)
class Entry:
    """One of a layer's rivals. It becomes one row."""

    impl: str
    layout: str
    precision: str
    pinned: Params = field(default_factory=dict)  #: by the user
    suggested: Params = field(default_factory=dict)  #: in place of the implementation's defaults
    tuning: str = "default"  #: where `suggested` came from
    note: str = ""  #: why stored knobs were not used; an `ok` row's reason

    @property
    def knobs(self) -> Params:
        return {**self.suggested, **self.pinned}


@dataclass(frozen=True)
class Job:
    """A layer with all its rivals, which are timed together."""

    layer: Layer
    entries: tuple[Entry, ...]
    settings: Settings = Settings()

    def case(self, entry: Entry, target: Target) -> Case:
        problem, tolerance = self.layer.problem, self.settings.tolerance
        included = self.settings.weights == "included"
        return Case(problem, entry.layout, entry.precision, target, tolerance, included)

    def row(self, entry: Entry, status: Status, reason: str = "", **figures: Any) -> Row:
        """An entry's row. The station adds the columns that describe the machine."""
        return Row(
            layer=self.layer,
            impl=entry.impl,
            layout=entry.layout,
            precision=entry.precision,
            device="",
            pinned=entry.pinned,
            tuning=entry.tuning,
            status=status,
            reason=" ".join((reason or entry.note).split())[:1000],  # a build log can run to pages
            weights=self.settings.weights,
            cache=self.settings.cache,
            tolerance=self.settings.tolerance,
            started=self.settings.started,
            command=self.settings.command,
            **{"params": entry.knobs, **figures},
        )
