"""The turn decisions: whether an utterance takes the floor, and whether it expects a reply."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import itemgetter

from uptake.agents.text import tidy, words
from uptake.bus.costs import CACHE_SIZE
from uptake.bus.values import History, Utterance
from uptake.grammars.acts import Acts
from uptake.grammars.turns import TurnCues

_NEEDED = ("backchannel", "filler", "thanks", "unclear", "accept", "suggestion", "command")
_BARE, _SHORT = 2, 4  # words. A longer agreement, or a longer false start, is a turn of its own
_NEGLIGIBLE = 0.01  # an act less likely than this isn't worth reading the words for


class TurnTaking:
    """Works the turn decisions out from the acts' odds and a language's cue phrases.

    It needs the acts of the `conversation` hierarchy.
    """

    def __init__(self, acts: Acts, cues: TurnCues) -> None:
        place = acts.leaves.index
        self._odds = itemgetter(*map(place, _NEEDED))
        self._question_acts = frozenset(acts.under("question"))
        self._questions = itemgetter(*map(place, self._question_acts))
        self._interrupts, self._invitation = _finder(cues.interruptions), _finder(cues.invitations)
        self._verbs = frozenset(cues.speech_verbs)
        self._nods = {tuple(phrase.split()) for phrase in cues.nods}
        self._beginnings = {nod[:end] for nod in self._nods for end in range(1, len(nod))}

    @classmethod
    def of(cls, acts: Acts, language: str) -> "TurnTaking | None":
        """Make one, if the tag set has the acts that it needs."""
        fits = {*_NEEDED} <= {*acts.leaves} and len(acts.under("question")) > 1
        return cls(acts, TurnCues.load(language)) if fits else None

    def probabilities(
        self, odds: list[float], total: float, utterance: Utterance, history: History
    ) -> tuple[float, float]:
        """Give the probabilities of taking the floor and of expecting a reply."""
        text = utterance.text
        nod, filler, thanks, unclear, accept, suggestion, command = self._odds(odds)
        noise, floor, asking = (
            filler + thanks + unclear,
            1.0,
            sum(self._questions(odds)) + suggestion,
        )
        if utterance.interim and tuple(words(text)) in self._beginnings:
            floor = 0.0
        elif nod + noise + accept > _NEGLIGIBLE * total and not self._interrupts(text):
            passive = self._passive(nod / total, noise / total, accept / total, utterance, history)
            floor = max(1 - passive, 0.0)
        if command > _NEGLIGIBLE * total and not self._verbs.isdisjoint(words(text)[:3]):
            asking += command
        return floor, 1.0 if self._invites(text) else asking / total

    def _passive(
        self, nod: float, noise: float, accept: float, utterance: Utterance, history: History
    ) -> float:
        """Add up the probability that the speaker is only listening.

        After a question, a nod is an answer. After a statement, a bare yes is a nod.
        """
        said, last = tuple(words(utterance.text)), history[-1] if history else None
        length, listed = len(said), said in self._nods
        passive = noise * (length <= _SHORT)
        if not last or (utterance.speaker and last.speaker == utterance.speaker):
            return 1.0 if listed else passive + nod
        asked = last.act in self._question_acts
        if (asked and last.given) or self._invites(last.text):
            return passive
        if listed and not asked:
            return 1.0
        return passive + nod + accept * (length <= _BARE and not asked)

    def _invites(self, text: str) -> bool:
        return text.rstrip().endswith("?") or self._invitation(text)


def _finder(phrases: Iterable[str]) -> Callable[[str], bool]:
    """Make a function that says whether a text has one of these phrases, as whole words."""
    search = re.compile(f" (?:{'|'.join(map(re.escape, phrases)) or '$^'})(?![\\w'])").search
    return lru_cache(CACHE_SIZE)(lambda text: search(f" {tidy(text).lower()}") is not None)
