"""What the two networks share as agents: how their scores become a vote with segments."""

import re
from abc import abstractmethod
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from uptake.agents.learner import Array, Learner, Scores, Turns
from uptake.bus.values import HISTORY, OUTPUT_VALUES, History, Part, RawVote, Utterance

_words = re.compile(r"\S+").finditer
# The log odds of 0.3. A cut that is missed hides an act, and a spare one does little harm.
_CUT_ABOVE = -0.85


class NetworkLearner(Learner):
    """A learner that reads the words of the last few turns, and may have learned more than acts.

    Its scores for the acts are then followed by those for every value of the OUTPUTS. If it
    `cuts_turns`, it also finds a turn's segments, and scores each as a turn that follows the last.
    """

    cuts_turns: bool

    @abstractmethod
    def score_turns(self, turns: Turns) -> Array:
        """Score the acts, and then any further outputs, with a row for each utterance."""

    @abstractmethod
    def score_cuts(self, text: str) -> Array | None:
        """Give the log odds that a segment starts at each word but the first, if it can tell."""

    def scores(self, utterance: Utterance, history: History) -> Scores:
        """Score the acts."""
        scores: Scores = self.score_turns([(utterance, history)])[0, : len(self.acts)]
        return scores

    def __call__(self, utterance: Utterance, history: History) -> RawVote:
        """Vote, as a stage of a pipeline."""
        return self.many([(utterance, history)])[0]

    def many(self, turns: Turns) -> list[RawVote]:
        """Vote on many utterances at once."""
        segments = [self._segments(*turn) for turn in turns] if self.cuts_turns else []
        table = self.score_turns([*turns, *(part for each in segments for part in each or ())])
        rows, size = list(map(np.ndarray.tobytes, table)), len(self.acts) * table.itemsize
        if not segments and table.shape[1] == len(self.acts):
            return list(map(RawVote, rows))
        later = iter(rows[len(turns) :])
        parts = [
            None if each is None else tuple(Part(u.text, next(later)[:size]) for u, _ in each)
            for each in segments or [None] * len(turns)
        ]
        return [
            RawVote(row[:size], None, None, row[size:] or None, cut)
            for row, cut in zip(rows, parts, strict=False)
        ]

    def check(self, table: Array) -> None:
        """Raise ValueError unless a loaded network's scores fit the acts."""
        if (
            table.shape[1] - len(self.acts) not in (0, OUTPUT_VALUES)
            or not np.isfinite(table).all()
        ):
            raise ValueError(f"its {table.shape[1]} scores don't fit {len(self.acts)} acts")

    def _segments(self, utterance: Utterance, history: History) -> Turns | None:
        """Cut a turn, and give each segment with its history. A turn of one gives none."""
        text = utterance.text
        if len(text.split(None, 1)) < 2:
            return []
        if (odds := self.score_cuts(text)) is None:
            return None
        if not (cuts := np.flatnonzero(odds > _CUT_ABOVE).tolist()):
            return []
        starts = [word.start() for word in _words(text)]
        if not utterance.speaker:  # name the two who alternate, or the segments would do so too
            named = enumerate((*history, utterance), -len(history))
            *earlier, utterance = (replace(turn, speaker="ab"[back % 2]) for back, turn in named)
            history = tuple(earlier)
        parts = []
        for start, end in pairwise([0, *(starts[cut + 1] for cut in cuts), len(text)]):
            part = replace(utterance, text=text[start:end].strip(), nbest=())
            parts.append((part, history))
            history = (*history[1 - HISTORY :], part)
        return parts
