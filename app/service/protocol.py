"""The messages between a server and its clients, agents and observers. See docs/protocol.md."""

from operator import attrgetter
from typing import Annotated, Any

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from uptake.agents.arbiter.arbiter import POLICIES
from uptake.bus import packing
from uptake.bus.messages import MAX_ITEMS, Decoder, Tagged
from uptake.bus.validation import checked_turn
from uptake.bus.values import (
    FLOOR_THRESHOLD,
    HISTORY,
    REPLY_THRESHOLD,
    Part,
    Segment,
    Text,
    Thresholds,
    Utterance,
    Vote,
)

MAX_FRAME_BYTES = 2 * 2**20
BEAT_S = 0.5
"""How often an agent or an observer repeats itself, and a client calls a server that is silent."""

Id = Annotated[int, Meta(ge=0, le=2**53)]
Name = Annotated[str, Meta(pattern=r"^\w[\w.-]{0,63}\Z")]
Turns = Annotated[tuple[Utterance, ...], Meta(max_length=HISTORY)]
Policy = Annotated[str, Meta(pattern=rf"^({'|'.join(POLICIES)})\Z")]

_nbest = attrgetter("nbest")


class _Numbered(Struct):
    id: Id


class Hello(Tagged, frozen=True):
    """A request for the server's Info."""


class Info(Tagged, frozen=True):
    """A description of the model that a server has."""

    model: str
    acts: tuple[str, ...]
    branches: dict[str, tuple[str, ...]]
    prior: list[float]
    agents: tuple[str, ...]
    turn_taking: bool


class Tag(Tagged, frozen=True, gc=False):
    """A request for a decision. The server keeps no dialogue, so the history comes along."""

    id: Id
    utterance: Utterance
    history: Turns = ()
    time_left: Annotated[float, Meta(gt=0, le=3600)] = 0.02
    model: str | None = None
    thresholds: Thresholds = Thresholds(FLOOR_THRESHOLD, REPLY_THRESHOLD)
    policy: Policy | None = None


class Decided(Tagged, frozen=True, gc=False, tag="decision"):
    """A decision. `tags` are the acts under which the history, and last the utterance, are kept."""

    id: int
    tags: list[str | None]
    act: str
    confidence: float
    candidates: tuple[str, ...]
    agent: str | None
    reason: str
    votes: tuple[Vote, ...]
    missed: tuple[str, ...]
    elapsed_ms: float
    slots: dict[str, str]
    odds: list[float]
    takes_floor: bool | None
    expects_reply: bool | None
    floor_probability: float | None
    reply_probability: float | None
    answer: str | None = None
    answer_confidence: float | None = None
    finished: bool | None = None
    finished_probability: float | None = None
    segments: tuple[Segment, ...] | None = None


OF_THE_DECISION = Decided.__struct_fields__[2:]


class Error(Tagged, frozen=True):
    """A refusal. Its `code` is overloaded, unreadable, invalid or wrong_model."""

    code: str
    message: str
    id: int | None = None


class Join(Tagged, frozen=True):
    """An agent's offer to vote, which it repeats to show that it is still there."""

    name: Name
    model: str | None = None


class Leave(Tagged, frozen=True):
    """Notice that an agent or an observer is leaving."""


class VoteRequest(Tagged, frozen=True, tag="ask"):
    """The server's request for a remote agent's vote."""

    id: int
    utterance: Utterance
    history: Turns
    time_left: float


class Answer(Tagged, frozen=True, tag="vote"):
    """An agent's vote. With no probabilities, it abstains.

    A stand-in for one of the model's networks also sends the `outputs` and `parts` of its RawVote.
    """

    id: Id
    probabilities: dict[str, float] = field(default_factory=dict)
    slots: Annotated[dict[Name, Text], Meta(max_length=32)] = field(default_factory=dict)
    distributions: Annotated[dict[Name, dict[Text, float]], Meta(max_length=32)] = field(
        default_factory=dict
    )
    outputs: bytes | None = None
    parts: tuple[Part, ...] | None = None


class Subscribe(Tagged, frozen=True):
    """An observer's request to be told of every decision, which it repeats to keep it open."""


class Observed(Tagged, frozen=True):
    """A decision, for observers. It has the words only if the server was told to share them."""

    decision: Decided
    text: str | None = None


class Status(Tagged, frozen=True):
    """A request for the server's StatusReport."""


class AgentReport(Struct, frozen=True):
    """One agent's counts and times. Times are from a request's arrival, over its latest votes."""

    replicas: int
    pooled: bool
    votes: int
    missed: int
    p50_ms: float | None
    p99_ms: float | None


class ActorReport(Struct, frozen=True):
    """How one of the server's own workers is doing."""

    ready: bool
    restarts: int
    pid: int | None


class StatusReport(Tagged, frozen=True, tag="report"):
    """A server's counts since it started, and its latest times."""

    uptime_s: float
    decisions: int
    errors: dict[str, int]
    reasons: dict[str, int]
    queued: int
    p50_ms: float | None
    p99_ms: float | None
    agents: dict[str, AgentReport]
    actors: dict[str, ActorReport]


ToServer = Hello | Tag | Join | Leave | Answer | Subscribe | Status
FromServer = Info | Decided | Error | VoteRequest | Observed | StatusReport

_requests = Decoder[ToServer](ToServer, MAX_FRAME_BYTES)
read_reply = Decoder[FromServer](FromServer, MAX_FRAME_BYTES).decode


def read_request(frame: bytes) -> ToServer:
    """Read a message to the server, and rank its n-best lists.

    Raises BusError if it is unreadable, and InputError if an n-best list can't be used.
    """
    message = _requests.message(fields := _requests.fields(frame))
    if type(message) is Tag and (message.utterance.nbest or any(map(_nbest, message.history))):
        history = tuple(map(_with_ranked, message.history, fields.get("history", ())))
        utterance = _with_ranked(message.utterance, fields["utterance"])
        return replace(message, utterance=utterance, history=history)
    return message


def _with_ranked(turn: Utterance, fields: dict[str, Any]) -> Utterance:
    """Rank the list as it was sent, since a typed Hypothesis has lost any key that it lacks."""
    return checked_turn(replace(turn, nbest=fields["nbest"])) if turn.nbest else turn


def id_in(frame: bytes) -> int | None:
    """Find the id of a message that is otherwise unreadable, so that its sender knows which."""
    try:
        plain = packing.unpack_plain(frame, MAX_FRAME_BYTES, MAX_ITEMS)
        return packing.typed(plain, tuple[Any, _Numbered])[1].id
    except ValueError:
        return None
