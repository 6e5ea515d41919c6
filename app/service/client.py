"""The client: a recogniser whose agents run in a server."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import monotonic
from typing import Self

from uptake.bus.errors import BusError
from uptake.bus.system import PerProcess
from uptake.bus.validation import checked_thresholds
from uptake.bus.values import FLOOR_THRESHOLD, REPLY_THRESHOLD, Thresholds, Utterance
from uptake.bus.waiting import wait_for_message
from uptake.recognition.dialogue import Dialogue
from uptake.service import access, protocol
from uptake.service.calling import ServerDriver
from uptake.service.connections import Connections
from uptake.service.subscription import subscribe

_STRAGGLERS_S = 0.2  # how long to wait for the other servers, once one has answered


class Client:
    """A connection to servers, made by `connect`, and used as a Recognizer is.

    It is safe across threads, and a forked child connects anew.
    """

    def __init__(
        self, addresses: Sequence[str], keys: access.Keys, timeout_s: float, thresholds: Thresholds
    ) -> None:
        connections, self._keys = Connections(addresses, keys), keys
        self._connections = PerProcess(connections, Connections.again)
        self._driver = ServerDriver(self._connections, thresholds)
        # Dialogues refer to the driver too, so the sockets last as long as any of them does.
        weakref.finalize(self._driver, self._connections.close)
        self._wait(lambda: any(each.info for each in connections.all), timeout_s)
        self._wait(
            lambda: all(each.info for each in connections.all), min(timeout_s, _STRAGGLERS_S)
        )
        infos = [each.info for each in connections.all if each.info]
        if not infos or len({info.model for info in infos}) > 1:
            self.close()
            listed = ", ".join(addresses)
            raise BusError(
                f"the servers at {listed} have different models"
                if infos
                else f"no server answered at {listed}; start `uptake serve`, or check the keys"
            )
        connections.info, self.missing = infos[0], ()

    @property
    def agents(self) -> tuple[str, ...]:
        """Name the agents of the server that the client last used."""
        return self._connections.last.info.agents

    def dialogue(self, history: Iterable[Utterance] = ()) -> Dialogue:
        """Begin a dialogue. Its history is kept here, so any server can take its next turn."""
        return Dialogue(self._driver, history)

    def status(self, timeout_s: float = 1.0) -> dict[str, protocol.StatusReport | None]:
        """Ask each server for its counts and times. One that doesn't answer has None."""
        connections = self._connections.get()
        for each in connections.all:
            each.report = None
        # In a forked child, the sockets may not have connected yet.
        self._wait(lambda: any(each.up for each in connections.all), min(timeout_s, _STRAGGLERS_S))
        asked = [each for each in connections.all if connections.post(each, protocol.Status())]
        self._wait(lambda: all(each.report for each in asked), timeout_s)
        return {each.address: each.report for each in connections.all}

    def health(self) -> dict[str, protocol.ActorReport]:
        """Report on each server, and on each of its workers."""
        health = {}
        for address, report in self.status().items():
            health[address] = protocol.ActorReport(report is not None, 0, None)
            for name, actor in report.actors.items() if report else ():
                health[f"{address} {name}"] = actor
        return health

    def watch(self) -> Iterator[protocol.Observed]:
        """Yield the decisions of the first server as they are made. A slow reader misses some."""
        address = self._connections.last.all[0].address
        for _, message in subscribe(address, self._keys, protocol.Subscribe()):
            if isinstance(message, protocol.Observed):
                yield message

    def settle(self, timeout_s: float = 0.1) -> None:
        """Do nothing: a server fills its caches in its own time."""

    def close(self) -> None:
        """Close this process's connections."""
        self._connections.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait(self, done: Callable[[], bool], seconds: float) -> None:
        connections, until = self._connections.get(), monotonic() + seconds
        while not (done() or connections.closed) and monotonic() < until:
            connections.greet()
            wait_for_message(connections, 0.005)


def connect(
    address: str | Sequence[str] | None = None,
    *,
    keys: access.Keys = None,
    timeout_s: float = 5.0,
    floor_threshold: float = FLOOR_THRESHOLD,
    reply_threshold: float = REPLY_THRESHOLD,
) -> Client:
    """Connect to `uptake serve`, or to several with one model. Raises BusError if none answers."""
    addresses = (
        [address] if isinstance(address, str) else list(address or [access.default_address()])
    )
    return Client(addresses, keys, timeout_s, checked_thresholds(floor_threshold, reply_threshold))
