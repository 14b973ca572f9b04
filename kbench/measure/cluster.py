"""A farm on a Dask cluster. Workers on one host take turns, since they share its cores."""

import multiprocessing
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from kbench import __version__
from kbench.errors import InputError
from kbench.measure.farm import Farm, Local, Result, Site, Task, kind_of
from kbench.measure.station import Station

_POLL_S = 0.1
_CONNECT_S = 10
_WORKER_WAIT_S = 30

# On a worker:
_stations: dict[tuple[str, Site], Station] = {}
_turn = threading.Lock()


def open_farm(site: Site, scheduler: str | None) -> Farm:
    return Local(site.open()) if scheduler is None else Cluster(site, scheduler)


class Cluster(Farm):
    def __init__(self, site: Site, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'kbench-conv[dask]'") from None
        self._site, self._address = site, address
        if not address.strip():
            raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._hosts: dict[str, str] = {}  # by the worker's address; the next to work comes first
        self._kinds: dict[str, str] = {}  # by host

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone
            self._client.run(_leave, self._client.id)
        self._client.close()

    def ask_all(self, function: Callable[[Station], Result]) -> list[Result]:
        answers: dict[str, Result] = {}
        while not answers:
            for worker, host in self._workers().items():
                if host not in answers and (answer := self._ask(worker, function)):
                    answers[host] = answer[0]
        return list(answers.values())

    def work(
        self, function: Callable[[Station, Task], Result], supply: Callable[[str], Task | None]
    ) -> Iterator[tuple[Task, Result | None]]:
        busy: dict[str, tuple[str, Task, Any]] = {}  # by host
        while True:
            asked = False
            for worker, host in self._workers().items():
                if host in busy or not self._knows_kind(worker, host):
                    continue
                asked = True
                if (task := supply(self._kinds[host])) is not None:
                    busy[host] = worker, task, self._submit(worker, function, task)
                    self._hosts[worker] = self._hosts.pop(worker)
            if asked and not busy:
                return
            time.sleep(_POLL_S)
            for host, (worker, task, future) in list(busy.items()):
                if (outcome := self._outcome(worker, future)) is not None:
                    del busy[host]
                    yield task, outcome[0] if outcome else None

    def _knows_kind(self, worker: str, host: str) -> bool:
        if host not in self._kinds and (answer := self._ask(worker, kind_of)):
            self._kinds[host] = answer[0]
        return host in self._kinds

    def _submit(self, worker: str, function: Callable[..., object], *args: object) -> Any:
        call = _Call(self._client.id, self._site, function, args)
        return self._client.submit(call, workers=[worker], pure=False)

    def _ask(self, worker: str, function: Callable[[Station], Result]) -> list[Result]:
        future = self._submit(worker, function)
        while (outcome := self._outcome(worker, future)) is None:
            time.sleep(_POLL_S / 5)
        return outcome

    def _outcome(self, worker: str, future: Any) -> list[Any] | None:
        """The result in a list, an empty list if the worker was lost, or None if it is busy."""
        from distributed import KilledWorker

        if future.status in ("finished", "error"):
            with suppress(TimeoutError, KilledWorker):
                return [future.result(timeout=_CONNECT_S)]
        if worker in self._alive() and future.status != "cancelled":
            return None
        future.cancel()
        print(f"The worker {worker} was lost; its work will be done again.", file=sys.stderr)
        return []

    def _alive(self) -> list[str]:
        try:
            if self._client.status == "running":
                return list(self._client.nthreads())
        except OSError:
            pass
        raise InputError(f"the Dask scheduler at {self._address} is gone")

    def _workers(self) -> dict[str, str]:
        """Each live worker's host. It waits a while for there to be one."""
        deadline = time.monotonic() + _WORKER_WAIT_S
        while not (alive := self._alive()):
            if time.monotonic() > deadline:
                raise InputError(f"the Dask scheduler at {self._address} has no workers")
            time.sleep(_POLL_S)
        for worker in alive:
            if worker not in self._hosts:
                self._greet(worker)
        return {worker: host for worker, host in self._hosts.items() if worker in alive}

    def _greet(self, worker: str) -> None:
        try:
            host, version = self._client.run(_introduce, workers=[worker])[worker]
        except OSError:  # it is going, and the scheduler will soon know
            return
        except Exception as error:
            raise InputError(f"the worker {worker} cannot load kbench: {error}") from None
        if version != __version__:
            raise InputError(f"the worker {worker} has kbench {version}, not {__version__}")
        self._hosts[worker] = host


class _Call:
    """A task. It is one opaque object, since Dask looks inside arguments and rebuilds them."""

    def __init__(
        self, client: str, site: Site, function: Callable[..., object], args: tuple[object, ...]
    ) -> None:
        self._key, self._function, self._args = (client, site), function, args

    def __call__(self) -> object:
        multiprocessing.current_process().daemon = False  # else it may have no children
        with _turn:
            if self._key not in _stations:
                _stations[self._key] = self._key[1].open()
            return self._function(_stations[self._key], *self._args)


def _introduce() -> tuple[str, str]:
    return socket.gethostname(), __version__


def _leave(client: str) -> None:
    """Stop a client's work and end its processes, without holding up the worker's event loop."""

    def close(key: tuple[str, Site]) -> None:
        _stations[key].stop_at(0)
        with _turn:
            _stations.pop(key).close()

    for key in list(_stations):
        if key[0] == client:
            threading.Thread(target=close, args=(key,)).start()
