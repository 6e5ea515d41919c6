"""The ZeroMQ calls that every hot loop makes, without the cost of pyzmq's conveniences."""

import zmq
import zmq.backend

Socket = zmq.Socket[bytes]

# Plain integers and the base class's methods: pyzmq's enums and wrappers cost a microsecond each.
DONTWAIT = int(zmq.DONTWAIT)
_EVENTS, _POLLIN, _MORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.DONTWAIT | zmq.SNDMORE)
_get, _send = zmq.backend.Socket.get, zmq.backend.Socket.send


def has_input(socket: Socket) -> bool:
    """Say whether a message is waiting. This also makes the socket's descriptor signal again."""
    return _get(socket, _EVENTS) & _POLLIN != 0  # type: ignore[operator]


def send(socket: Socket, frame: bytes) -> None:
    """Send a frame."""
    _send(socket, frame)


def send_to(router: Socket, peer: bytes, frame: bytes) -> None:
    """Send a frame without waiting. Raises ZMQError if the peer is gone or its queue is full."""
    _send(router, peer, _MORE)
    _send(router, frame, DONTWAIT)
