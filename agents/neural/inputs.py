"""What the network reads of an utterance and its history, the same in training and serving."""

from collections.abc import Sequence
from enum import IntEnum

from tokenizers import Tokenizer

from uptake.agents.learner import shares
from uptake.agents.text import tidy
from uptake.bus.values import HISTORY, Utterance

WINDOW = HISTORY
MAX_TOKENS = 64
_TAIL = 16


class Role(IntEnum):
    """The speaker of a place in the window, as seen from the utterance being tagged."""

    NOBODY = 0  # before the dialogue began
    UNSEEN = 1  # cut off by the edge of a training chunk
    SAME_SPEAKER = 2
    LAST_OTHER = 3
    THIRD_PARTY = 4


def roles(window: Sequence[Utterance]) -> list[int]:
    """Relate each utterance's speaker to that of the last one. Names themselves aren't read."""
    speaker = window[-1].speaker
    if not speaker:  # with no names to go by, two people are taken to alternate
        return [Role.SAME_SPEAKER + (back % 2) for back in reversed(range(len(window)))]
    other = next((turn.speaker for turn in reversed(window) if turn.speaker != speaker), None)
    known = {other: Role.LAST_OTHER, speaker: Role.SAME_SPEAKER}
    return [known.get(turn.speaker, Role.THIRD_PARTY) for turn in window]


def wordings(utterance: Utterance) -> list[tuple[str, float]]:
    """List the texts whose encodings are averaged, with their weights."""
    if not (nbest := utterance.nbest):
        return [(utterance.text, 1.0)]
    return [(each.text, share) for each, share in zip(nbest, shares(nbest), strict=True)]


def doubt(utterance: Utterance) -> float:
    """Say how unsure the speech recogniser was, from 0 to 1."""
    return max(1 - utterance.nbest[0].score, 0.0) if utterance.nbest else 0.0


def tokenise(tokenizer: Tokenizer, text: str) -> list[int]:
    """Tokenise. A long utterance loses its middle, since its edges say most about its act."""
    tokens: list[int] = tokenizer.encode(tidy(text)).ids
    return tokens if len(tokens) <= MAX_TOKENS else tokens[: MAX_TOKENS - _TAIL] + tokens[-_TAIL:]
