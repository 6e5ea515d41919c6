"""The pykka actor that puts a pipeline of stages on the bus."""

import math
from collections.abc import Callable, Sequence
from time import monotonic

import pykka
import zmq

from uptake.bus import sockets
from uptake.bus.errors import BusError
from uptake.bus.messages import (
    Failure,
    Heartbeat,
    Message,
    Reply,
    Request,
    Stop,
    Warm,
    decode,
    encode,
)
from uptake.bus.pipeline import Pipeline, StageSpec

HEARTBEAT_S = 0.5
QUEUE_LIMIT = 64
"""The most requests that may wait for one actor."""


class StageActor(pykka.ThreadingActor):
    """A pykka actor that serves a pipeline's requests from its own ZeroMQ socket.

    Only the actor's thread touches the socket. It reads the socket itself, because a second thread
    that fed the pykka inbox would double the cost of a round trip. The inbox gets a turn whenever
    the socket has been idle for a heartbeat. Heartbeats come from the serving loop, so a stage that
    hangs stops them.
    """

    use_daemon_thread = True  # or a hung stage would hang the interpreter's exit

    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        endpoint: str,
        identity: bytes,
        specs: Sequence[StageSpec],
        on_connected: Callable[[], object] = lambda: None,
        on_ready: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__()
        self._context, self._endpoint, self._identity = context, endpoint, identity
        self._specs, self._on_connected, self._on_ready = specs, on_connected, on_ready
        self._least_lag = math.inf

    def on_start(self) -> None:
        """Connect and load the stages. Then send a Failure, or begin the heartbeats."""
        self._socket = self._context.socket(zmq.DEALER)
        self._socket.routing_id = self._identity
        self._socket.linger = 0
        self._socket.rcvtimeo = int(HEARTBEAT_S * 1000)
        self._socket.immediate = True  # so that it is writable only once it has connected
        self._socket.connect(self._endpoint)
        self._socket.poll(None, zmq.POLLOUT)
        self._on_connected()
        try:
            self._pipeline = Pipeline(self._specs)
        except BusError as error:
            self._pipeline = Pipeline()
            self._send(Failure(str(error)))
        else:
            self._on_ready()
        self.actor_ref.tell(Heartbeat())

    def on_receive(self, message: Heartbeat) -> None:
        """Send the heartbeat, then serve until the socket falls idle."""
        self._send(message)
        receive = self._socket.recv
        try:
            while not isinstance(incoming := decode(receive()), Stop):
                if isinstance(incoming, Request):
                    self._send(self._serve(incoming))
                elif isinstance(incoming, Warm):
                    if incoming.afresh:
                        self._pipeline.forget()
                    self._pipeline.warm(incoming.utterances)
                    self._send(Reply(incoming.id))
        except zmq.Again:
            self.actor_ref.tell(message)
        else:
            self.stop()

    def on_stop(self) -> None:
        """Close the socket, without which the context could never end."""
        self._socket.close()

    def on_failure(self, *_: object) -> None:
        """Close the socket. The supervisor sees that the actor is gone, and starts another."""
        self._socket.close()

    def _serve(self, request: Request) -> Reply:
        # The least lag seen is the offset between the two clocks. The rest was spent in a queue.
        lag = monotonic() - request.sent
        if lag < self._least_lag:
            self._least_lag = lag
        if lag - self._least_lag > request.time_left:
            return Reply(request.id)
        return self._pipeline.serve(request)

    def _send(self, message: Message) -> None:
        sockets.send(self._socket, encode(message))
