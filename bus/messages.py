"""The wire format: each message is one msgpack frame, `[version, {"type": ..., ...}]`.

Unknown fields are ignored, so a field may be added without a new version.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import msgspec

from uptake.bus.errors import BusError
from uptake.bus.values import History, Utterance

VERSION = 1
MAX_FRAME_BYTES = 16 * 2**20


class Tagged(msgspec.Struct, frozen=True, tag=str.lower, omit_defaults=True):
    """A message, whose `type` is its class's name in lower case."""


class Request(Tagged, frozen=True):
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


class Warm(Tagged, frozen=True):
    """Fill the caches for these utterances, since they will soon be somebody's history.

    With `afresh`, empty the caches first.
    """

    id: int
    utterances: History
    afresh: bool = False


class Reply(Tagged, frozen=True):
    """The outcome of each stage that ran. A request that came too late gets an empty reply."""

    id: int
    votes: dict[str, bytes] = {}
    annotations: dict[str, tuple[Utterance, History]] = {}
    errors: dict[str, str] = {}


class Heartbeat(Tagged, frozen=True):
    """The actor is ready and idle. The first one announces it."""


class Failure(Tagged, frozen=True):
    """The actor could not load its stages."""

    reason: str


class Stop(Tagged, frozen=True):
    """Leave."""


Message = Request | Warm | Reply | Heartbeat | Failure | Stop

_pack = msgspec.msgpack.Encoder().encode


def encode(message: Tagged) -> bytes:
    """Make a frame."""
    return _pack((VERSION, message))


def decoder(kinds: Any) -> Callable[[bytes], Any]:
    """Make a function that validates a frame as one of these messages.

    It raises BusError if the frame is malformed or of another version.
    """
    unpack = msgspec.msgpack.Decoder(tuple[Literal[1], kinds]).decode

    def decode(frame: bytes) -> Any:
        try:
            return unpack(frame)[1]
        except (ValueError, RecursionError) as error:
            problem = str(error)
            with suppress(ValueError, RecursionError):
                version, _ = msgspec.msgpack.decode(frame, type=tuple[int, msgspec.Raw])
                if version != VERSION:
                    problem = f"it has version {version}, and this side speaks {VERSION}"
            raise BusError(f"unreadable message: {problem}") from None

    return decode


decode: Callable[[bytes], Message] = decoder(Message)
