"""Where work runs: on this machine's station, or on those of a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from kbench import host
from kbench.measure.job import DEFAULT_TIMEOUT_S
from kbench.measure.plugins import Profile
from kbench.measure.station import Station
from kbench.opencl.discovery import choose_target

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Site:
    """The options from which any machine makes its own station."""

    device: str | None = None
    threads: int | None = None
    timeout_s: float = DEFAULT_TIMEOUT_S

    def open(self) -> Station:
        return Station(choose_target(self.device, self.threads), self.timeout_s)


def kind_of(station: Station) -> str:
    """The same for stations whose results can stand in for each other."""
    device = station.target.device
    return repr((device and (device.name, device.driver), host.cpu_name(), station.target.threads))


class Farm(ABC):
    """Stations, each doing one thing at a time. Its owner closes it."""

    @abstractmethod
    def work(
        self, function: Callable[[Station, Task], Result], supply: Callable[[str], Task | None]
    ) -> Iterator[tuple[Task, Result | None]]:
        """Each task with its result, or with None if its machine was lost.

        `supply` is asked for a task whenever a station of that kind is free. The work ends when
        it has none and no station is busy.
        """

    @abstractmethod
    def ask_all(self, function: Callable[[Station], Result]) -> list[Result]:
        """The answer of each machine."""

    @abstractmethod
    def close(self) -> None: ...

    def profiles(self, name: str) -> list[Profile]:
        return self.ask_all(partial(Station.profile, name=name))

    def profile(self, name: str) -> Profile:
        """From a machine that can run the implementation, if any can."""
        return min(self.profiles(name), key=lambda each: bool(each.absence or each.failure))


class Local(Farm):
    def __init__(self, station: Station) -> None:
        self.station = station

    def work(
        self, function: Callable[[Station, Task], Result], supply: Callable[[str], Task | None]
    ) -> Iterator[tuple[Task, Result | None]]:
        while (task := supply(kind_of(self.station))) is not None:
            yield task, function(self.station, task)

    def ask_all(self, function: Callable[[Station], Result]) -> list[Result]:
        return [function(self.station)]

    def close(self) -> None:
        self.station.close()
