"""The messages between a server and its clients, agents and observers. See docs/protocol.md."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct, field

from uptake.bus.messages import Tagged, decoder
from uptake.bus.values import (
    FLOOR_THRESHOLD,
    HISTORY,
    REPLY_THRESHOLD,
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


class Hello(Tagged, frozen=True):
    """Ask for an Info."""


class Info(Tagged, frozen=True):
    """What a server serves."""

    model: str
    acts: tuple[str, ...]
    branches: dict[str, tuple[str, ...]]
    prior: list[float]
    agents: tuple[str, ...]
    turn_taking: bool


class Tag(Tagged, frozen=True, gc=False):
    """Ask for a decision. The server keeps no dialogue, so the history comes along."""

    id: Id
    utterance: Utterance
    history: Turns = ()
    time_left: Annotated[float, Meta(gt=0, le=3600)] = 0.02
    model: str | None = None
    thresholds: Thresholds = Thresholds(FLOOR_THRESHOLD, REPLY_THRESHOLD)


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


OF_THE_DECISION = Decided.__struct_fields__[2:]


class Error(Tagged, frozen=True):
    """`code` is overloaded, unreadable, invalid or wrong_model."""

    code: str
    message: str
    id: int | None = None


class Join(Tagged, frozen=True):
    """Offer an agent, or say that it is still there."""

    name: Name
    model: str | None = None


class Leave(Tagged, frozen=True):
    """Withdraw an agent or an observer."""


class VoteRequest(Tagged, frozen=True, tag="ask"):
    """Ask an agent for its vote."""

    id: int
    utterance: Utterance
    history: Turns
    time_left: float


class Answer(Tagged, frozen=True, tag="vote"):
    """An agent's vote. With no probabilities, it abstains."""

    id: Id
    probabilities: dict[str, float] = field(default_factory=dict)
    slots: Annotated[dict[Name, Text], Meta(max_length=32)] = field(default_factory=dict)


class Subscribe(Tagged, frozen=True):
    """Ask to be told of every decision, or say that one still wants to be."""


class Observed(Tagged, frozen=True):
    """A decision, for observers. It has the words only if the server was told to share them."""

    decision: Decided
    text: str | None = None


class Status(Tagged, frozen=True):
    """Ask for a StatusReport."""


class AgentReport(Struct, frozen=True):
    """Times are from a request's arrival, over the agent's latest votes."""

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
    """Counts since the server started."""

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

read_request: Callable[[bytes], ToServer] = decoder(ToServer)
read_reply: Callable[[bytes], FromServer] = decoder(FromServer)
