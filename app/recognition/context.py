"""The context of one dialogue: its latest turns, with the acts that a live tagger may know."""

import threading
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
        self._turns = self._said = history  # `_said` has the same turns without the guessed acts
        self._model: str | None = None

    @property
    def history(self) -> History:
        """Give the latest turns as they stand. The newest may have no act yet."""
        return self._turns[-HISTORY:]

    def enter(self, utterance: Utterance, prepare: Prepare) -> tuple[Utterance, History]:
        """Prepare an utterance and its history, and add it as a turn unless it is interim."""
        with self._lock:
            recent = self._turns[-HISTORY:]
            utterance, history = prepare(utterance, recent)
            if history is not recent:
                self._turns = self._turns[:-HISTORY] + history
            if not utterance.interim:
                self._turns = (*self._turns[1 - _KEPT :], utterance)
                self._said = (*self._said[1 - _KEPT :], utterance)
        return utterance, history

    def label(self, utterance: Utterance, act: str | None) -> None:
        """Give a turn the act that TBL voted for, which saves a later call from asking again."""
        with self._lock:
            turns = self._turns
            for place in reversed(range(len(turns) if act else 0)):
                if turns[place] is utterance:
                    self._turns = (*turns[:place], replace(utterance, act=act), *turns[place + 1 :])
                    return

    def withdraw(self, utterance: Utterance) -> None:
        """Take back an utterance whose call failed or was cancelled."""
        with self._lock:
            place = self._place(utterance)
            self._turns = self._turns[:place] + self._turns[place + 1 :]
            self._said = self._said[:place] + self._said[place + 1 :]

    def history_for(self, model: str, utterance: Utterance) -> History:
        """Give the turns before an utterance, without any acts that another model guessed."""
        with self._lock:
            if model != self._model:
                self._model, self._turns = model, self._said
            return self._turns[: self._place(utterance)][-HISTORY:]

    def _place(self, utterance: Utterance) -> int:
        """Find a turn. An utterance that isn't among them counts as the next."""
        places = (place for place, said in enumerate(self._said) if said is utterance)
        return next(places, len(self._said))
