"""What the two networks share as agents: how their scores become a vote with segments."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from uptake.agents.learner import Array, Learner, Scores, Turns
from uptake.bus.values import HISTORY, OUTPUT_VALUES, History, Part, RawVote, Utterance

_words = re.compile(r"\S+").finditer
_MOST_SEGMENTS = 16

POSSIBLE, _CUT, _SURE = -2.5, -0.85, 2.2
"""Log odds of a cut. One is made from a probability of 0.3, since a missed cut hides an act."""

Cuts = list[tuple[int, float]]
"""The words, counted from 0, at which a cut is more than POSSIBLE, each with its log odds."""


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
    def find_cuts(self, texts: Sequence[str]) -> list[Cuts | None]:
        """Find where each text's later segments may start. A text that it can't cut gives None."""

    def scores(self, utterance: Utterance, history: History) -> Scores:
        """Score the acts."""
        scores: Scores = self.score_turns([(utterance, history)])[0, : len(self.acts)]
        return scores

    def __call__(self, utterance: Utterance, history: History) -> RawVote:
        """Vote, as a stage of a pipeline."""
        return self.many([(utterance, history)])[0]

    def many(self, turns: Turns) -> list[RawVote]:
        """Vote on many utterances at once."""
        found = self.find_cuts([said.text for said, _ in turns]) if self.cuts_turns else []
        segments = [
            _segments(cuts, *turn) if cuts else () for cuts, turn in zip(found, turns, strict=False)
        ]
        table = self.score_turns([*turns, *(part for each in segments for part in each)])
        rows, size = list(map(np.ndarray.tobytes, table)), len(self.acts) * table.itemsize
        if not found:
            if table.shape[1] == len(self.acts):
                return list(map(RawVote, rows))
            return [RawVote(row[:size], None, None, row[size:]) for row in rows]
        later, votes = iter(rows[len(turns) :]), []
        for row, cuts, each in zip(rows, found, segments, strict=False):
            parts = (
                None if cuts is None else tuple([Part(u.text, next(later)[:size]) for u, _ in each])
            )
            doubt = bool(cuts and min([odds for _, odds in cuts]) < _SURE)
            votes.append(RawVote(row[:size], None, None, row[size:] or None, parts, doubt))
        return votes

    def check(self, table: Array) -> None:
        """Raise ValueError unless a loaded network's scores fit the acts."""
        if (
            table.shape[1] - len(self.acts) not in (0, OUTPUT_VALUES)
            or not np.isfinite(table).all()
        ):
            raise ValueError(f"its {table.shape[1]} scores don't fit {len(self.acts)} acts")


def _segments(found: Cuts, utterance: Utterance, history: History) -> Turns:
    """Cut a turn, and give each segment with its history. A turn that stays whole gives none."""
    if not (cuts := [word for word, odds in found if odds > _CUT]):
        return ()
    text = utterance.text
    if len(cuts) >= _MOST_SEGMENTS:  # each costs as much as a turn, so the middle stays whole
        cuts = cuts[: _MOST_SEGMENTS // 2] + cuts[1 - _MOST_SEGMENTS // 2 :]
    starts = [word.start() for word in _words(text)]
    if not utterance.speaker:  # name the two who alternate, or the segments would do so too
        named = enumerate((*history, utterance), -len(history))
        *earlier, utterance = (replace(turn, speaker="ab"[back % 2]) for back, turn in named)
        history = tuple(earlier)
    parts = []
    for start, end in pairwise([0, *(starts[cut] for cut in cuts), len(text)]):
        parts.append((part := replace(utterance, text=text[start:end].strip(), nbest=()), history))
        history = (*history[1 - HISTORY :], part)
    return parts
