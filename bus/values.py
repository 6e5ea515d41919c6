"""The values that travel: an utterance on the way in, votes and a decision on the way out.

They form no cycles, so the garbage collector is told to pass over them.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct, convert

from uptake.bus.errors import InputError, unknown

MAX_CHARACTERS = 5000
MAX_HYPOTHESES = 50
FLOOR_THRESHOLD, REPLY_THRESHOLD = 0.25, 0.5  # to talk over someone is worse than to stop for a nod
HISTORY = 8
"""How many earlier utterances a dialogue keeps, and so the most that any agent can read."""

_KEPT_HYPOTHESES, _LEAST_OF_BEST = 5, 0.05

Text = Annotated[str, Meta(max_length=MAX_CHARACTERS)]


class Token(Struct, frozen=True, array_like=True, gc=False):
    """A parsed word, in Universal Dependencies terms. `head` counts from 1, and 0 is the root."""

    form: str
    lemma: str
    pos: str
    morph: str
    head: int
    dep: str


class Hypothesis(Struct, frozen=True, omit_defaults=True, gc=False):
    """One entry of a speech recogniser's n-best list. Scores are weights, not logarithms."""

    text: Text
    score: float = 1.0
    features: tuple[str, ...] = ()


class Utterance(Struct, frozen=True, omit_defaults=True, gc=False):
    """Something said.

    In a corpus, `act` is the true act. In a history it is the given act or else the TBL tagger's,
    and on the utterance being tagged it is None. `features` and `parse` are filled in on the way
    to the agents that need them. `nbest` is sorted, best first.
    """

    text: Text
    speaker: Text = ""
    act: Text | None = None
    given: bool = False
    nbest: tuple[Hypothesis, ...] = ()
    state: Text | None = None
    system_speaking: bool = False
    features: tuple[str, ...] = ()
    parse: tuple[Token, ...] = ()
    interim: bool = False


History = tuple[Utterance, ...]
"""The utterances before this one, oldest first."""


class Vote(Struct, frozen=True, gc=False):
    """What one agent said, and how long after the call began its vote came in."""

    agent: str
    act: str
    confidence: float
    elapsed_ms: float


class Decision(Struct, frozen=True, gc=False):
    """The arbiter's answer. docs/api.md describes each field."""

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
    leaves: tuple[str, ...]
    branches: Mapping[str, tuple[str, ...]]
    takes_floor: bool | None = None
    expects_reply: bool | None = None
    floor_probability: float | None = None
    reply_probability: float | None = None

    @property
    def probabilities(self) -> dict[str, float]:
        """Give the probability of every act."""
        total = sum(self.odds)
        return {act: odds / total for act, odds in zip(self.leaves, self.odds, strict=True)}

    def probability(self, act: str) -> float:
        """Give the probability of an act, or of a whole branch such as "request"."""
        if act not in self.leaves and act not in self.branches:
            raise unknown("act", act, [*self.branches, *self.leaves])
        return sum(map(self.probabilities.__getitem__, self.branches.get(act, (act,))))

    def __repr__(self) -> str:
        return (
            f"Decision(act={self.act!r}, confidence={self.confidence:.2f}, "
            f"candidates={self.candidates}, agent={self.agent!r}, reason={self.reason!r}, "
            f"elapsed_ms={self.elapsed_ms:.2f})"
        )


class Thresholds(Struct, frozen=True):
    """The probabilities from which `takes_floor` and `expects_reply` are true."""

    floor: float = FLOOR_THRESHOLD
    reply: float = REPLY_THRESHOLD

    def __post_init__(self) -> None:
        for value in (self.floor, self.reply):
            if not (isinstance(value, int | float) and 0 <= value <= 1):
                raise InputError(f"a threshold must be from 0 to 1, not {value!r}")


def check_text(text: object, what: str = "the utterance") -> None:
    """Raise InputError unless this is a string within the limit that can go on the wire."""
    if not isinstance(text, str):
        raise InputError(f"{what} must be a string, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{what} has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}; split it up"
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{what} is not valid Unicode at character {error.start + 1}") from None


def ranked(listed: object) -> tuple[Hypothesis, ...]:
    """Check an n-best list of Hypothesis, {"text", "score"} or (text, score), and sort it.

    Only the few that could sway an answer are kept, since each costs as much as the best.
    """
    try:
        entries = convert(listed, list[Any])
        nbest = [
            Hypothesis(*convert(entry, tuple[str, float]))
            if isinstance(entry, tuple | list)
            else convert(entry, Hypothesis)
            for entry in entries
        ]
    except ValueError as error:
        raise InputError(f"nbest must list texts with their scores ({error})") from None
    if len(nbest) > MAX_HYPOTHESES:
        raise InputError(f"nbest has {len(nbest)} hypotheses and the limit is {MAX_HYPOTHESES}")
    for hypothesis in nbest:
        check_text(hypothesis.text, "a hypothesis")
        if not 0 <= hypothesis.score < math.inf:
            raise InputError(
                f"the hypothesis {hypothesis.text[:40]!r} has the score {hypothesis.score}; "
                "scores are weights from 0 up, so take the exponent of a log probability"
            )
    nbest.sort(key=lambda hypothesis: -hypothesis.score)
    return tuple(
        Hypothesis(hypothesis.text, hypothesis.score)
        for hypothesis in nbest[:_KEPT_HYPOTHESES]
        if hypothesis.score >= _LEAST_OF_BEST * nbest[0].score
    )
