"""A client's connections to its servers, shared under a lock by all who wait on them."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic

import zmq

from uptake.bus.errors import BusError
from uptake.bus.link import Ticket
from uptake.bus.messages import Tagged, encode
from uptake.service import access, protocol

_EVENTS, _POLLIN, _DONTWAIT = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.DONTWAIT)


@dataclass(eq=False)
class Line:
    """One server. It is `up` from any message of its own until it leaves a call unanswered."""

    address: str
    socket: access.Socket
    info: protocol.Info | None = None
    report: protocol.StatusReport | None = None
    up: bool = False
    called: float = -protocol.BEAT_S


@dataclass
class Pending:
    """A request's replies so far."""

    ticket: Ticket
    replies: list[protocol.Decided | protocol.Error] = field(default_factory=list)


class Lines:
    """As on the hub, whoever waits drains the sockets, and whoever sends drains them too."""

    def __init__(self, addresses: Sequence[str], keys: access.Keys) -> None:
        self.context: zmq.Context[access.Socket] = zmq.Context()
        self.lines: list[Line] = []
        self.pending: dict[int, Pending] = {}
        self.closed = False
        self._lock, self._turn = threading.RLock(), itertools.count()
        try:
            for address in addresses:
                self.lines.append(Line(address, access.dial(self.context, address, keys)))
        except BaseException:
            self.close()
            raise
        self.descriptors = [line.socket.fileno() for line in self.lines]

    def offer(self, request: protocol.Tag, tried: Sequence[Line]) -> Line | None:
        """Send a request to the next server in turn that will take it, and hasn't had it."""
        start, lines = next(self._turn) % len(self.lines), self.lines
        with self._lock:
            if not all(line.up for line in lines):
                self.greet()
            fitting = [
                line
                for line in (*lines[start:], *lines[:start])
                if line.info and line.info.model == request.model and line not in tried
            ]
            # A server that is silent is tried only for want of any other.
            for line in [each for each in fitting if each.up] or ([] if tried else fitting):
                if self.post(line, request):
                    return line
        return None

    def greet(self) -> None:
        """Call the servers that aren't up, but not too often."""
        self.drain()
        now = monotonic()
        for line in self.lines:
            if (
                not line.up
                and now - line.called > protocol.BEAT_S
                and self.post(line, protocol.Hello())
            ):
                line.called = now

    def post(self, line: Line, message: Tagged) -> bool:
        """Send without waiting. Says whether the server was there to take it."""
        with self._lock:
            try:
                line.socket.send(encode(message), _DONTWAIT)
            except zmq.ZMQError:
                line.up = False
                return False
            self.drain()
        return True

    def drain(self, own: Ticket | None = None) -> None:
        """Take in whatever has arrived, and wake every caller with news, but for `own`."""
        with self._lock:
            for line in self.lines:
                while not self.closed and line.socket.get(_EVENTS) & _POLLIN:  # type: ignore[operator]
                    self._receive(line, line.socket.recv(), own)

    def close(self) -> None:
        """Hang up."""
        with self._lock:
            self.closed = True
            self.context.destroy(0)

    def _receive(self, line: Line, frame: bytes, own: Ticket | None) -> None:
        try:
            message = protocol.read_reply(frame)
        except BusError:
            return
        line.up = True
        if isinstance(message, protocol.Info):
            line.info = message
        elif isinstance(message, protocol.StatusReport):
            line.report = message
        elif isinstance(message, protocol.Decided | protocol.Error):
            if isinstance(message, protocol.Error) and message.code == "wrong_model":
                line.info, line.up = None, False
            if pending := self.pending.get(message.id or 0):
                pending.replies.append(message)
                pending.ticket.outcomes.append((line.address, None))
                if pending.ticket is not own:
                    pending.ticket.wake()
