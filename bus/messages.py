"""The messages between a caller and its actors, and the frame that every message travels in.

A frame is the msgpack array `[version, {"type": ..., ...}]`. Unknown fields are ignored, so a field
may be added without a new version.
"""

from typing import Any, Generic, TypeVar, get_args

import msgspec

from uptake.bus import packing
from uptake.bus.errors import BusError
from uptake.bus.events import StageFailed
from uptake.bus.values import History, RawVote, Utterance

VERSION = 1
MAX_FRAME_BYTES = 16 * 2**20
MAX_ITEMS = 2**14
"""The most entries in one list or map of a message. The longest utterance has 7,500 features."""

M = TypeVar("M")


class Tagged(msgspec.Struct, frozen=True, tag=str.lower, omit_defaults=True):
    """The base of every message. Its `type` on the wire is its class's name in lower case."""


class Request(Tagged, frozen=True):
    """Asks an actor to run these stages in order, and to return the annotations in `forward`.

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
    """Asks an actor to cache these utterances, which will soon be in a request's history.

    With `afresh`, it empties its caches first.
    """

    id: int
    utterances: History
    afresh: bool = False


class Reply(Tagged, frozen=True):
    """An actor's results for one request. A request that came too late gets an empty reply."""

    id: int
    votes: dict[str, RawVote] = {}
    annotations: dict[str, tuple[Utterance, History]] = {}
    failures: tuple[StageFailed, ...] = ()


class Heartbeat(Tagged, frozen=True):
    """Says that an actor is ready and idle. The first one announces that it has started."""


class Failure(Tagged, frozen=True):
    """Says that an actor could not load its stages."""

    reason: str


class Stop(Tagged, frozen=True):
    """Asks an actor to stop."""


Message = Request | Warm | Reply | Heartbeat | Failure | Stop


def encode(message: Tagged) -> bytes:
    """Put a message in a frame."""
    return packing.pack((VERSION, message))


class Decoder(Generic[M]):
    """Reads frames as messages of one union of types. Its methods raise BusError for a bad one."""

    def __init__(self, kinds: Any, most_bytes: int) -> None:
        self._kinds = {kind.__struct_config__.tag: kind for kind in get_args(kinds)}
        self._most_bytes = most_bytes

    def decode(self, frame: bytes) -> M:
        """Unpack and validate a frame."""
        return self.message(self.fields(frame))

    def fields(self, frame: bytes) -> dict[str, Any]:
        """Unpack a frame into its map of fields, and check only its version."""
        try:
            plain = packing.unpack_plain(frame, self._most_bytes, MAX_ITEMS)
        except ValueError as error:
            problem = f"{type(error).__name__}: {error}"
            raise _unreadable(f"it isn't msgpack within the limits ({problem})") from None
        if not (type(plain) is list and len(plain) == 2 and type(plain[1]) is dict):
            raise _unreadable("it must be an array of the version and a map")
        if plain[0] != VERSION:
            raise _unreadable(f"it has version {plain[0]!r:.20}, and this side speaks {VERSION}")
        return plain[1]

    def message(self, fields: dict[str, Any]) -> M:
        """Validate a frame's fields as the message that they name."""
        name = fields.get("type")
        if not (type(name) is str and (kind := self._kinds.get(name))):
            raise _unreadable(f"its type is {name!r:.40}, and not one of {', '.join(self._kinds)}")
        try:
            message: M = packing.typed(fields, kind)
        except ValueError as error:
            raise _unreadable(str(error)) from None
        return message


def _unreadable(problem: str) -> BusError:
    return BusError(f"unreadable message: {problem}")


decode = Decoder[Message](Message, MAX_FRAME_BYTES).decode
