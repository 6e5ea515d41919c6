"""The wire format: each message is one msgpack frame, `[version, {"type": ..., ...}]`.

Unknown fields are ignored, so a field may be added without a new version.
"""

from contextlib import suppress
from typing import Literal

import msgspec

from uptake.bus.errors import BusError
from uptake.bus.values import History, Utterance

VERSION = 1
MAX_FRAME_BYTES = 16 * 2**20


class _Message(msgspec.Struct, frozen=True, tag=str.lower, omit_defaults=True):
    pass


class Request(_Message, frozen=True):
    """Run these stages in order, and send back the annotations of those in `forward`.

    `sent` is by the sender's clock, and serves only to tell how long the request has queued.
    """

    id: int
    stages: tuple[str, ...]
    utterance: Utterance
    history: History
    time_left: float
    sent: float = 0.0
    forward: tuple[str, ...] = ()


class Warm(_Message, frozen=True):
    """Fill the caches for these utterances, since they will soon be somebody's history."""

    id: int
    utterances: History


class Reply(_Message, frozen=True):
    """The outcome of each stage that ran. A request that came too late gets an empty reply."""

    id: int
    votes: dict[str, bytes] = {}
    annotations: dict[str, tuple[Utterance, History]] = {}
    errors: dict[str, str] = {}


class Heartbeat(_Message, frozen=True):
    """The actor is ready and idle. The first one announces it."""


class Failure(_Message, frozen=True):
    """The actor could not load its stages."""

    reason: str


class Stop(_Message, frozen=True):
    """Leave."""


Message = Request | Warm | Reply | Heartbeat | Failure | Stop

_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(tuple[Literal[1], Message]).decode


def encode(message: Message) -> bytes:
    """Make a frame."""
    return _pack((VERSION, message))


def decode(frame: bytes) -> Message:
    """Validate a frame. Raises BusError if it is malformed or of another version."""
    try:
        message: Message = _unpack(frame)[1]
    except (ValueError, RecursionError) as error:
        problem = str(error)
        with suppress(ValueError, RecursionError):
            version, _ = msgspec.msgpack.decode(frame, type=tuple[int, msgspec.Raw])
            if version != VERSION:
                problem = f"it has version {version}, and this side speaks {VERSION}"
        raise BusError(f"unreadable message: {problem}") from None
    return message
