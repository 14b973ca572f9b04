"""Questions for an implementation. They import its plugin, so they are asked in a worker."""

from dataclasses import dataclass

from kbench.impls import registry
from kbench.impls.base import Case, Ceilings, Implementation, Params
from kbench.measure import pulse
from kbench.target import Target


@dataclass(frozen=True)
class Profile:
    """What the parent process needs to know of an implementation."""

    device: str
    driver: str = ""
    knobs: tuple[str, ...] = ()
    absence: str | None = None
    failure: str | None = None  #: why its plugin could not be loaded
    compiles: bool = False


def profile(name: str, target: Target) -> Profile:
    implementation = _load(name)
    knobs = tuple(implementation.knobs)
    if absence := implementation.absence(target):
        return Profile("", knobs=knobs, absence=absence)
    compiles = type(implementation).precompile is not Implementation.precompile
    device, driver = implementation.device_name(target), implementation.driver(target)
    return Profile(device, driver, knobs, compiles=compiles)


def ceilings(name: str, target: Target) -> Ceilings | None:
    return _load(name).ceilings(target)


def precompile(name: str, case: Case, knobs: Params) -> None:
    implementation = _load(name)
    try:
        implementation.precompile(case, registry.configure(name, case, knobs))
    except Exception:  # the row meets it again, and reports it
        return


def _load(name: str) -> Implementation:
    pulse.blame(0, "loading")
    return registry.load(name)
