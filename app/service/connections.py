"""A client's connections to its servers, shared under a lock by all who wait on them."""

import itertools
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

import zmq

from uptake.bus.errors import BusError
from uptake.bus.link import Ticket
from uptake.bus.messages import Tagged, encode
from uptake.bus.sockets import DONTWAIT, Socket, has_input
from uptake.bus.waiting import LoopWaiter, ThreadWaiter
from uptake.service import access, protocol


@dataclass(eq=False)
class Connection:
    """The socket to one server, and what is known of that server.

    It is `up` from any message of the server's until a call goes unanswered. Its `info` is `stale`
    from when the server says that it has another model until it has described that model.
    """

    address: str
    socket: Socket
    info: protocol.Info | None = None
    report: protocol.StatusReport | None = None
    up: bool = False
    stale: bool = False
    greeted: float = -protocol.BEAT_S


class SentRequest(NamedTuple):
    """A request as it went to one server, with the Info of the model that it named."""

    connection: Connection
    info: protocol.Info
    request: protocol.Tag


@dataclass
class Pending:
    """The replies to one request so far, by the server that sent each."""

    ticket: Ticket
    replies: dict[Connection, protocol.Decided | protocol.Error] = field(default_factory=dict)


class Connections:
    """The sockets of one client in one process. As on the bus, whoever waits or sends reads them.

    `info` describes the model that the client is using.
    """

    info: protocol.Info

    def __init__(self, addresses: Sequence[str], keys: access.Keys) -> None:
        self._context: zmq.Context[Socket] = zmq.Context()
        self._keys = keys
        self.all: list[Connection] = []
        self.pending: dict[int, Pending] = {}
        self.closed = False
        self._lock, self._turn = threading.RLock(), itertools.count()
        try:
            for address in addresses:
                self.all.append(Connection(address, access.dial(self._context, address, keys)))
        except BaseException:
            self.close()
            raise
        self.descriptors = [each.socket.fileno() for each in self.all]
        self.threads, self.loops = ThreadWaiter(self), LoopWaiter(self)

    def again(self) -> "Connections":
        """Connect to the same servers for a forked child, without waiting for them."""
        made = Connections([each.address for each in self.all], self._keys)
        made.info = self.info
        for new, old in zip(made.all, self.all, strict=True):
            new.info = old.info
        return made

    def offer(
        self, write: Callable[[protocol.Info], protocol.Tag], tried: Collection[Connection]
    ) -> SentRequest | None:
        """Send a request to the next server in turn that takes it, and hasn't had it.

        The client keeps to its model while a server with that model is up. When none is, it takes
        up the model of the server that it uses.
        """
        with self._lock:
            if not all(each.up and not each.stale for each in self.all):
                self.greet()
            start = next(self._turn) % len(self.all)
            known = [
                (c, c.info) for c in self.all[start:] + self.all[:start] if c.info and not c.stale
            ]
            up = [(c, info) for c, info in known if c.up]
            same = [(c, info) for c, info in up if info.model == self.info.model]
            # A server that is silent is tried only for want of any other.
            for connection, info in same or up or ([] if tried else known):
                if connection not in tried and self.post(connection, request := write(info)):
                    self.info = info
                    return SentRequest(connection, info, request)
        return None

    def greet(self) -> None:
        """Ask for the Info of the servers that are silent or have changed, but not too often."""
        self.drain()
        now = monotonic()
        for each in self.all:
            due = (each.stale or not each.up) and now - each.greeted > protocol.BEAT_S
            if due and self.post(each, protocol.Hello()):
                each.greeted = now

    def post(self, connection: Connection, message: Tagged) -> bool:
        """Send without waiting. Says whether the server was there to take it."""
        with self._lock:
            try:
                connection.socket.send(encode(message), DONTWAIT)
            except zmq.ZMQError:
                connection.up = connection.stale = False
                return False
            self.drain()
        return True

    def drain(self, own: Ticket | None = None) -> None:
        """Read whatever has arrived, and wake each caller that got a reply, except `own`."""
        with self._lock:
            for connection in self.all:
                while not self.closed and has_input(connection.socket):
                    self._receive(connection, connection.socket.recv(), own)

    def close(self) -> None:
        """Close the sockets."""
        with self._lock:
            self.closed = True
            self._context.destroy(0)

    def _receive(self, connection: Connection, frame: bytes, own: Ticket | None) -> None:
        try:
            message = protocol.read_reply(frame)
        except BusError:
            return
        connection.up = True
        if isinstance(message, protocol.Info):
            connection.info, connection.stale = message, False
        elif isinstance(message, protocol.StatusReport):
            connection.report = message
        elif isinstance(message, protocol.Decided | protocol.Error):
            if isinstance(message, protocol.Error) and message.code == "wrong_model":
                connection.stale, connection.greeted = True, -protocol.BEAT_S
            if pending := self.pending.get(message.id or 0):
                pending.replies[connection] = message
                pending.ticket.outcomes.append((connection.address, None))
                if pending.ticket is not own:
                    pending.ticket.wake()
