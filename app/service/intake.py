"""The server's socket, and the requests that wait their turn. No client can crowd out another."""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from time import monotonic
from typing import Any

import zmq
from msgspec import Struct, msgpack

from uptake.bus.errors import BusError
from uptake.bus.messages import Tagged, encode
from uptake.service.access import Socket
from uptake.service.protocol import MAX_FRAME_BYTES, Error, Id, Tag, ToServer, read_request

_EVENTS, _POLLIN = int(zmq.EVENTS), int(zmq.POLLIN)
_DONTWAIT, _MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)

_AT_ONCE = 256  # messages taken in before some are served
_MOST_QUEUED, _MOST_BYTES = 2048, 8 * MAX_FRAME_BYTES  # for one client
_DEAF_S = 1.0


class Waiting(Struct, gc=False):
    """A request, whom it is from, and when it came."""

    peer: bytes
    request: Tag
    arrived: float
    size: int


class _Numbered(Struct):
    id: Id


def _id_of(frame: bytes) -> int | None:
    """Find the id of a message that is otherwise unreadable, so that its sender knows which."""
    try:
        return msgpack.decode(frame, type=tuple[Any, _Numbered])[1].id
    except (ValueError, RecursionError):
        return None


class Intake:
    """Clients are served in turn. `cost` is what the server has lately spent on a request."""

    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        socket.linger, socket.router_mandatory = 0, True
        socket.maxmsgsize, socket.rcvhwm, socket.sndhwm = MAX_FRAME_BYTES, 256, 2 * _MOST_QUEUED
        self._queues: OrderedDict[bytes, deque[Waiting]] = OrderedDict()
        self._bytes: Counter[bytes] = Counter()
        self._deaf: dict[bytes, float] = {}
        self.queued, self.cost = 0, 1e-4
        self.errors: Counter[str] = Counter()

    @property
    def has_mail(self) -> bool:
        """Say whether a message is there to be taken in."""
        return bool(self._socket.get(_EVENTS) & _POLLIN)  # type: ignore[operator]

    def take_in(self) -> Iterator[tuple[bytes, ToServer]]:
        """Queue or refuse the requests that have come, and yield any other messages."""
        receive, now = self._socket.recv, monotonic()
        if self._deaf:
            self._deaf = {peer: until for peer, until in self._deaf.items() if until > now}
        for _ in range(_AT_ONCE):
            try:
                peer = receive(_DONTWAIT)
            except zmq.Again:
                return
            frame = receive(copy=False)
            parts = 1
            while frame.more:
                frame, parts = receive(copy=False), parts + 1
            if peer in self._deaf:
                continue
            try:
                if parts > 1:
                    raise BusError("unreadable message: a message is one frame")
                message = read_request(frame)  # type: ignore[arg-type]
            except BusError as error:
                self.refuse(peer, "unreadable", str(error)[:300], _id_of(frame.bytes))
                continue
            if type(message) is Tag:
                self._admit(Waiting(peer, message, now, len(frame)))
            else:
                yield peer, message

    def next(self, most: int) -> list[Waiting]:
        """Take some requests, one from each client in turn."""
        queues, taken = self._queues, list[Waiting]()
        while queues and len(taken) < most:
            peer = next(iter(queues))
            taken.append(waiting := queues[peer].popleft())
            if queues[peer]:
                queues.move_to_end(peer)
                self._bytes[peer] -= waiting.size
            else:
                del queues[peer]
                self._bytes.pop(peer)
        self.queued -= len(taken)
        return taken

    def send(self, peer: bytes, message: Tagged) -> bool:
        """Send without waiting. A peer that doesn't read is then ignored for a while."""
        frame = encode(message)
        try:
            self._socket.send(peer, _MORE)
            self._socket.send(frame, _DONTWAIT)
        except zmq.ZMQError as error:
            if error.errno == zmq.EAGAIN:
                self._deaf[peer] = monotonic() + _DEAF_S
            return False
        return True

    def refuse(self, peer: bytes, code: str, message: str, request: int | None = None) -> None:
        """Answer with an error."""
        self.errors[code] += 1
        self.send(peer, Error(code, message, request))

    def _admit(self, waiting: Waiting) -> None:
        peer = waiting.peer
        own = len(queue) if (queue := self._queues.get(peer)) else 0
        ahead = min(self.queued, (own + 1) * len(self._queues))
        if (
            ahead * self.cost > waiting.request.time_left / 2
            or own >= _MOST_QUEUED
            or self._bytes[peer] > _MOST_BYTES
        ):
            self.refuse(peer, "overloaded", "the server has no time for it", waiting.request.id)
            return
        if not queue:
            queue = self._queues[peer] = deque()
        queue.append(waiting)
        self._bytes[peer] += waiting.size
        self.queued += 1
