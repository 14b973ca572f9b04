"""One measurement, with all that is needed to plot, compare and repeat it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from kbench.problem import Layer

FORMAT_VERSION = 1

Status = Literal["ok", "unsupported", "wrong", "failed"]


def is_peer(impl: str) -> bool:
    """Whether an implementation is a vendor library that the others are measured against."""
    return impl.startswith("peer.")


@dataclass(frozen=True, kw_only=True)
class Row:
    """Each field but `layer` is the CSV column of the same name."""

    layer: Layer

    # What ran
    impl: str
    layout: str
    precision: str
    device: str
    params: Mapping[str, int | str] = field(default_factory=dict)
    #: The knobs that the user pinned, which tell a layer's rows of one implementation apart.
    pinned: Mapping[str, int | str] = field(default_factory=dict)
    #: Where the other knobs came from: `default`, `tuned` or `borrowed`.
    tuning: str = "default"

    # Outcome
    status: Status
    reason: str = ""
    rel_error: float | None = None

    # Cost: empty unless the status is `ok`
    ms: float | None = None
    ms_low: float | None = None
    ms_high: float | None = None
    wall_ms: float | None = None
    #: On a CPU, the time of a fixed matrix product in the same rounds: the machine's own speed.
    control_ms: float | None = None
    samples: int | None = None
    #: Why sampling ended: `tight` (the interval was) or `time` (the limit was reached).
    stopped: str = ""
    gflops: float | None = None
    executed_gflops: float | None = None
    workspace_bytes: int | None = None
    prepare_ms: float | None = None
    stage_ms: Mapping[str, float] = field(default_factory=dict)

    # The roofs of the row's device, measured in the same run
    unit: str = ""
    peak_gflops: float | None = None
    peak_gbps: float | None = None

    # Provenance
    format_version: int = FORMAT_VERSION
    kbench_version: str = ""
    driver: str = ""
    host: str = ""
    threads: int | None = None
    weights: str = "prepared"
    cache: str = "warm"
    tolerance: float | None = None
    started: str = ""  #: when the run began, in ISO 8601
    command: str = ""

    @property
    def is_faulty(self) -> bool:
        """An `unsupported` row is no fault."""
        return self.status in ("wrong", "failed")
