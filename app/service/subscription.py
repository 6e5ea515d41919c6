"""Stay subscribed to a server, as a remote agent or an observer does."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic

import zmq

from uptake.bus.errors import BusError
from uptake.bus.events import logger
from uptake.bus.messages import Tagged, encode
from uptake.bus.sockets import Socket
from uptake.service import access, protocol

_PATIENCE_S = 5.0

Send = Callable[[Tagged], None]


def subscribe(
    address: str, keys: access.Keys, offer: Tagged
) -> Iterator[tuple[Send, protocol.FromServer]]:
    """Yield what the server sends, each with a function that sends a reply.

    The offer is repeated, so the subscription outlasts a restart of the server.
    """
    context: zmq.Context[Socket]
    with zmq.Context() as context, access.dial(context, address, keys) as socket:

        def send(message: Tagged) -> None:
            with suppress(zmq.Again):
                socket.send(encode(message), zmq.DONTWAIT)

        if not socket.poll(int(_PATIENCE_S * 1000), zmq.POLLOUT):
            logger.warning("no server at %s yet; waiting for one", address)
            socket.poll(None, zmq.POLLOUT)
        due = 0.0
        try:
            while True:
                if monotonic() >= due:
                    send(offer)
                    due = monotonic() + protocol.BEAT_S
                if socket.poll(max(int((due - monotonic()) * 1000), 1)):
                    message = protocol.read_reply(socket.recv())
                    if isinstance(message, protocol.Error) and message.id is None:
                        raise BusError(f"the server refused: {message.message}")
                    yield send, message
        finally:
            socket.linger = 200
            send(protocol.Leave())
