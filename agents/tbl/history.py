"""The history tagger, which gives each earlier turn of a dialogue the act that agents then read.

That act is the given one, or else TBL's. It never depends on the deadline, the load or the line-up,
so training, batch tagging, live tagging and the server all see the same histories.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from uptake.agents.learner import Learner
from uptake.agents.model.registry import FEATURES
from uptake.bus.costs import CACHE_SIZE
from uptake.bus.events import OnEvent, StageFailed
from uptake.bus.pipeline import Outputs, Pipeline, Stage
from uptake.bus.values import HISTORY, History, Utterance

_STAGES = (FEATURES, "tbl")
_UNKNOWN = "unknown"


class HistoryTagger:
    """Tags turns with TBL. If that fails on one, it is reported and the turn's act is "unknown"."""

    def __init__(self, features: Stage, tbl: Learner, report: OnEvent) -> None:
        self._pipeline, self._report = Pipeline(), report
        self._act = lru_cache(CACHE_SIZE)(lambda scores: tbl.act(np.frombuffer(scores, "<f4")))
        self._pipeline.add(FEATURES, features)
        self._pipeline.add("tbl", tbl, after=FEATURES)

    def act(self, outputs: Outputs) -> str:
        """Tag the utterance in `outputs`, and leave its features and TBL's vote there for reuse."""
        self._pipeline.run(_STAGES, (outputs,))
        if type(vote := outputs["tbl"]) is StageFailed:
            self._report(vote)
            return _UNKNOWN
        return self._act(vote.scores)

    def complete(self, turns: Sequence[Utterance]) -> History:
        """Tag the turns that have no act, from left to right."""
        tagged = list(turns)
        for place, turn in enumerate(turns):
            if not turn.act:
                history = tuple(tagged[max(place - HISTORY, 0) : place])
                tagged[place] = replace(turn, act=self.act({None: (turn, history)}), guessed=True)
        return tuple(tagged)
