"""The context of one dialogue: its latest turns, with the acts that a live tagger may know."""

import threading
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from uptake.bus.values import HISTORY, History, Utterance

Prepare = Callable[[Utterance, History], tuple[Utterance, History]]
"""Checks an utterance, and fills in what it can of the acts in its history."""

NOTHING = Utterance("", interim=True)
"""An utterance that leaves no turn. Entering it only brings the history up to date."""

_KEPT = 2 * HISTORY  # more than a history, so that withdrawing a turn brings an older one back


class Context:
    """Keeps a dialogue's latest turns. It is safe across threads.

    A turn takes its place as soon as its call begins, and gets its act when TBL has voted. If the
    next call comes sooner, preparing that call tags the turn, so no call waits for another.
    """

    __slots__ = ("_lock", "_model", "_said", "_turns")

    def __init__(self, history: History = ()) -> None:
        self._lock = threading.Lock()
        self._turns = deque(history, _KEPT)
        self._said = deque(history, _KEPT)  # the same turns, without the acts that were guessed
        self._model: str | None = None

    @property
    def history(self) -> History:
        """Give the latest turns as they stand. The newest may have no act yet."""
        return tuple(self._turns)[-HISTORY:]

    def enter(self, utterance: Utterance, prepare: Prepare) -> tuple[Utterance, History]:
        """Prepare an utterance and its history, and add it as a turn unless it is interim."""
        with self._lock:
            recent = self.history
            utterance, history = prepare(utterance, recent)
            if history is not recent:
                for place, turn in enumerate(history, -len(history)):
                    self._turns[place] = turn
            if not utterance.interim:
                self._turns.append(utterance)
                self._said.append(utterance)
        return utterance, history

    def label(self, utterance: Utterance, act: str | None) -> None:
        """Give a turn the act that TBL voted for, which saves a later call from asking again."""
        with self._lock:
            if act and (place := _place(utterance, self._turns)) is not None:
                self._turns[place] = replace(utterance, act=act, guessed=True)

    def withdraw(self, utterance: Utterance) -> None:
        """Take back an utterance whose call failed or was cancelled."""
        with self._lock:
            if (place := _place(utterance, self._said)) is not None:
                del self._turns[place], self._said[place]

    def history_for(self, model: str, utterance: Utterance) -> History:
        """Give the turns before an utterance, without any acts that another model guessed."""
        with self._lock:
            if model != self._model:
                self._model, self._turns = model, self._said.copy()
            return tuple(self._turns)[: _place(utterance, self._said)][-HISTORY:]


def _place(utterance: Utterance, turns: deque[Utterance]) -> int | None:
    """Find this very utterance, which is usually the last."""
    place = len(turns) - 1
    while place >= 0 and turns[place] is not utterance:
        place -= 1
    return place if place >= 0 else None
