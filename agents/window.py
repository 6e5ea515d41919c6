"""What the two networks read of an utterance and the turns before it, in training and in use."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from uptake.agents.learner import shares
from uptake.agents.text import words
from uptake.bus.values import HISTORY, History, Utterance

WINDOW = HISTORY
"""How many earlier turns a network reads."""

ECHOES = 4
"""How many values `echo` has."""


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


def echo(utterance: Utterance, history: History) -> int:
    """Say how much of an utterance repeats the other side's last turn, word pair by word pair.

    It is 0 for under two thirds. Otherwise it is 1 for one word or up to two pairs, 2 for up to
    four, and 3 for more. A network encodes each turn apart, and so can't see this for itself.
    """
    speaker = utterance.speaker
    last = next((t for t in reversed(history) if not speaker or t.speaker != speaker), None)
    if last is None:
        return 0
    (said, pairs), (heard, earlier) = _wording(utterance.text), _wording(last.text)
    if not pairs:
        return int(not said.isdisjoint(heard))
    repeated = len(pairs & earlier)
    return min((repeated + 1) // 2, ECHOES - 1) if 3 * repeated >= 2 * len(pairs) else 0


@lru_cache(512)
def _wording(text: str) -> tuple[frozenset[str], frozenset[tuple[str, str]]]:
    return frozenset(said := words(text)), frozenset(pairwise(said))
