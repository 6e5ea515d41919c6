"""A dialogue's recent turns, each with the act that a live tagger may know."""

import threading
from collections import deque

from msgspec.structs import replace

from uptake.agents.learner import HISTORY
from uptake.agents.model import Model
from uptake.bus.values import History, Utterance, Vote


class Context:
    """A turn's act is the given one or else TBL's, so it doesn't depend on load or deadline.

    Nor need anyone wait for it. A turn takes its place as soon as its call begins, and if the next
    call comes before TBL's vote does, that call asks TBL itself.
    """

    __slots__ = ("_lock", "_model", "_said", "_turns")

    def __init__(self, model: Model) -> None:
        self._model = model
        self._lock = threading.Lock()
        # Longer than a history, so that withdrawing a turn brings an older one back.
        self._turns: deque[Utterance] = deque(maxlen=2 * HISTORY)
        self._said: deque[Utterance] = deque(maxlen=2 * HISTORY)  # the same, as they came in

    def enter(self, utterance: Utterance | None = None) -> History:
        """Give the history so far, and then add an utterance to it."""
        with self._lock:
            turns = self._turns
            if turns and turns[-1].act is None:
                model = self._model
                scores = model.learner("tbl").scores(*model.features(turns[-1], tuple(turns)[:-1]))
                turns[-1] = replace(turns[-1], act=model.learner("tbl").act(scores))
            history = tuple(turns)[-HISTORY:]
            if utterance is not None:
                turns.append(utterance)
                self._said.append(utterance)
        return history

    def label(self, utterance: Utterance, votes: tuple[Vote, ...]) -> None:
        """Save the next call some work, with TBL's vote on the latest utterance."""
        for vote in votes:
            if vote.agent == "tbl":
                with self._lock:
                    if self._turns and self._turns[-1] is utterance:
                        self._turns[-1] = replace(utterance, act=vote.act)
                return

    def withdraw(self, utterance: Utterance) -> None:
        """Take back an utterance whose call failed or was cancelled."""
        with self._lock:
            for place, said in enumerate(self._said):
                if said is utterance:
                    del self._said[place], self._turns[place]
                    return
