"""The core values: an utterance on the way in, and votes and a decision on the way out.

They form no cycles, so the garbage collector is told to pass over them.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from uptake.bus.errors import InputError, unknown

MAX_CHARACTERS = 5000
FLOOR_THRESHOLD, REPLY_THRESHOLD = 0.5, 0.5
HISTORY = 8
"""How many earlier utterances a dialogue keeps, and so the most that any agent can read."""

Answer = Literal["none", "yes", "no", "conditional", "unsure"]
OUTPUTS: dict[str, tuple[Any, ...]] = {
    "answer": get_args(Answer),
    "finished": (False, True),
    "takes_floor": (False, True),
    "expects_reply": (False, True),
}
"""The questions about a whole turn that a network can learn beside the act, with their values."""
OUTPUT_VALUES = sum(map(len, OUTPUTS.values()))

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


class TurnLabels(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """What a corpus says of a turn beside its act. A None isn't known.

    `answer` may list several values that count as right. `segments` are the turn's parts.
    """

    answer: Answer | tuple[Answer, ...] | None = None
    finished: bool | None = None
    takes_floor: bool | None = None
    expects_reply: bool | None = None
    segments: tuple[Text, ...] | None = None

    def allowed(self, output: str) -> tuple[object, ...]:
        """List the values of one of the OUTPUTS that count as right."""
        label = getattr(self, output)
        if label is None or label == ():
            return OUTPUTS[output]
        return label if type(label) is tuple else (label,)


class Utterance(Struct, frozen=True, omit_defaults=True, gc=False):
    """One thing that a speaker said.

    In a corpus, `act` is the true act. In a history it is the given act or else the TBL tagger's,
    which is marked as `guessed`. On the utterance being tagged it is None. `features` and `parse`
    are filled in on the way to the agents that need them. `nbest` is sorted, best first. Only a
    corpus has `turn_labels`.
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
    guessed: bool = False
    turn_labels: TurnLabels | None = None


History = tuple[Utterance, ...]
"""The utterances before this one, oldest first."""


class Part(Struct, frozen=True, array_like=True, gc=False):
    """One segment of a turn as an agent cut it, with the agent's scores for its act."""

    text: str
    scores: bytes


class RawVote(Struct, frozen=True, array_like=True, gc=False):
    """An agent's vote as it gave it, before the arbiter has calibrated it.

    `scores` has a little-endian float32 for each of the model's acts: its log probability, give or
    take a constant. `slots` are values that the agent found in the words. `distributions` holds its
    opinions on other questions than the act, each as a probability for every possible answer.
    A network that has learned them also gives `outputs`, which scores each value of the OUTPUTS in
    the same way, and the turn's `parts`, of which there are none unless it has several.
    `cuts_in_doubt` says that it was unsure where to cut.
    """

    scores: bytes
    slots: dict[str, str] | None = None
    distributions: dict[str, dict[str, float]] | None = None
    outputs: bytes | None = None
    parts: tuple[Part, ...] | None = None
    cuts_in_doubt: bool = False


class Vote(Struct, frozen=True, gc=False):
    """One agent's calibrated vote in a Decision, and how long after the call began it came."""

    agent: str
    act: str
    confidence: float
    elapsed_ms: float


class Segment(Struct, frozen=True, gc=False):
    """One part of a turn, with its act."""

    text: str
    act: str
    confidence: float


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
    answer: str | None = None
    answer_confidence: float | None = None
    finished: bool | None = None
    finished_probability: float | None = None
    segments: tuple[Segment, ...] | None = None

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
            if not 0 <= value <= 1:
                raise InputError(f"a threshold must be a number from 0 to 1, not {value}")
