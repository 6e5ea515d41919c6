"""The server's intake: its socket, and a queue for each client, so that none crowds out another."""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from time import monotonic

import zmq
from msgspec import Struct

from uptake.bus.errors import BusError, InputError
from uptake.bus.messages import Tagged, encode
from uptake.bus.sockets import DONTWAIT, Socket, has_input, send_to
from uptake.service.access import AllowedKeys, disconnect
from uptake.service.protocol import MAX_FRAME_BYTES, Error, Tag, ToServer, id_in, read_request

_AT_ONCE = 256  # messages read before some are served
_MOST_QUEUED, _MOST_BYTES = 2048, 8 * MAX_FRAME_BYTES  # for one client
_IGNORED_S = 1.0


class Queued(Struct, gc=False):
    """A request, whom it is from, and when it came."""

    peer: bytes
    request: Tag
    arrived: float
    size: int


class _KeyHolder(bytes):
    """A peer's routing id, with the key by which it connected."""

    key: str


class Intake:
    """Reads and queues requests, gives them out from each client in turn, and sends the replies.

    `cost` is the seconds that the server has lately spent on a request. With `allowed`, a peer
    whose key has been removed is disconnected, and is sent nothing more.
    """

    def __init__(self, socket: Socket, allowed: AllowedKeys | None) -> None:
        self._socket, self._allowed = socket, allowed
        socket.linger, socket.router_mandatory = 0, True
        socket.maxmsgsize, socket.rcvhwm, socket.sndhwm = MAX_FRAME_BYTES, 256, 2 * _MOST_QUEUED
        self._queues: OrderedDict[bytes, deque[Queued]] = OrderedDict()
        self._bytes: dict[bytes, int] = {}
        self._ignored: dict[bytes, float] = {}
        self.queued, self.cost = 0, 1e-4
        self.errors: Counter[str] = Counter()

    @property
    def has_input(self) -> bool:
        """Say whether a message is waiting to be read."""
        return has_input(self._socket)

    def read(self) -> Iterator[tuple[bytes, ToServer]]:
        """Queue or refuse the requests that have come, and yield any other messages."""
        now = monotonic()
        if self._ignored:
            self._ignored = {peer: until for peer, until in self._ignored.items() if until > now}
        for peer, frame, parts in self._receive():
            try:
                if parts > 1:
                    raise BusError("unreadable message: a message is one frame")
                message = read_request(frame)
            except (BusError, InputError) as error:
                code = "invalid" if isinstance(error, InputError) else "unreadable"
                self.refuse(peer, code, str(error)[:300], id_in(frame))
                continue
            if type(message) is Tag:
                self._admit(Queued(peer, message, now, len(frame)))
            else:
                yield peer, message

    def next(self, most: int) -> list[Queued]:
        """Take some requests, one from each client in turn."""
        queues = self._queues
        taken: list[Queued] = []
        while queues and len(taken) < most:
            peer = next(iter(queues))
            taken.append(queued := queues[peer].popleft())
            if queues[peer]:
                queues.move_to_end(peer)
                self._bytes[peer] -= queued.size
            else:
                del queues[peer]
                self._bytes.pop(peer)
        self.queued -= len(taken)
        return taken

    def send(self, peer: bytes, message: Tagged) -> bool:
        """Send without waiting, and say whether it went. A peer that doesn't read is ignored."""
        return self.send_frame(peer, encode(message))

    def send_frame(self, peer: bytes, frame: bytes) -> bool:
        """Do as `send` does, for a message that is already encoded."""
        if self._allowed and not (isinstance(peer, _KeyHolder) and self._allowed.has(peer.key)):
            return False
        try:
            send_to(self._socket, peer, frame)
        except zmq.ZMQError as error:
            if error.errno == zmq.EAGAIN:
                self._ignored[peer] = monotonic() + _IGNORED_S
            return False
        return True

    def refuse(self, peer: bytes, code: str, message: str, request: int | None = None) -> None:
        """Answer with an error."""
        self.errors[code] += 1
        self.send(peer, Error(code, message, request))

    def _receive(self) -> Iterator[tuple[bytes, bytes, int]]:
        """Yield each waiting message's sender, its last frame and its number of frames."""
        receive = self._socket.recv
        for _ in range(_AT_ONCE):
            try:
                peer = receive(DONTWAIT)
            except zmq.Again:
                return
            frame, parts = receive(copy=False), 1
            while frame.more:
                frame, parts = receive(copy=False), parts + 1
            if self._allowed:
                peer = _KeyHolder(peer)
                peer.key = str(frame.get("User-Id"))
                if not self._allowed.has(peer.key):
                    disconnect(self._socket, frame)
                    continue
            if peer not in self._ignored:
                yield peer, frame.bytes, parts

    def _admit(self, queued: Queued) -> None:
        peer = queued.peer
        own = len(queue) if (queue := self._queues.get(peer)) else 0
        ahead = min(self.queued, (own + 1) * len(self._queues))
        if (
            ahead * self.cost > queued.request.time_left / 2
            or own >= _MOST_QUEUED
            or self._bytes.get(peer, 0) > _MOST_BYTES
        ):
            self.refuse(peer, "overloaded", "the server has no time for it", queued.request.id)
            return
        if not queue:
            queue = self._queues[peer] = deque()
        queue.append(queued)
        self._bytes[peer] = self._bytes.get(peer, 0) + queued.size
        self.queued += 1
