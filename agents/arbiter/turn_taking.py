"""Work `takes_floor` and `expects_reply` out from the acts, where no agent has learned them."""

from operator import itemgetter

from uptake.agents.text import words
from uptake.bus.values import History, Utterance
from uptake.grammars.acts import Acts

_NEEDED = ("backchannel", "filler", "thanks", "unclear", "accept", "suggestion")
_BARE, _SHORT = 2, 4  # words. A longer agreement, or a longer false start, is a turn of its own


class TurnTaking:
    """Turns the odds of the `conversation` hierarchy's acts into the two turn decisions."""

    def __init__(self, acts: Acts) -> None:
        place = acts.leaves.index
        self._odds = itemgetter(*map(place, _NEEDED))
        self._question_acts = frozenset(acts.under("question"))
        self._questions = itemgetter(*map(place, self._question_acts))

    @classmethod
    def of(cls, acts: Acts) -> "TurnTaking | None":
        """Make one, if the tag set has the acts that it needs."""
        fits = {*_NEEDED} <= {*acts.leaves} and len(acts.under("question")) > 1
        return cls(acts) if fits else None

    def probabilities(
        self, odds: list[float], total: float, utterance: Utterance, history: History
    ) -> tuple[float, float]:
        """Give the probabilities of taking the floor and of expecting a reply.

        After a question, a nod is an answer. After a statement, a bare yes is a nod.
        """
        nod, filler, thanks, unclear, accept, suggestion = self._odds(odds)
        length, last = len(words(utterance.text)), history[-1] if history else None
        passive = (filler + thanks + unclear) * (length <= _SHORT)
        if not last or (utterance.speaker and last.speaker == utterance.speaker):
            passive += nod
        elif not _has_question_mark(last):
            asked = last.act in self._question_acts
            if not (asked and last.given):
                passive += nod + accept * (length <= _BARE and not asked)
        asking = (sum(self._questions(odds)) + suggestion) / total
        return max(1 - passive / total, 0.0), 1.0 if _has_question_mark(utterance) else asking


def _has_question_mark(turn: Utterance) -> bool:
    return "?" in turn.text
