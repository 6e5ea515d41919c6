"""A dialogue's recent turns, each with the act that a live tagger may know."""

import threading
from collections import deque
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from uptake.bus.values import HISTORY, History, Utterance


class Context:
    """A turn's act is the given one or else TBL's, so it doesn't depend on load or deadline.

    Nor need anyone wait for it. A turn takes its place as soon as its call begins, and if the next
    call comes before TBL's vote does, that call asks TBL itself. A client has no TBL, and leaves
    that to the server.
    """

    __slots__ = ("_lock", "_said", "_tagger", "_turns")

    def __init__(self, tagger: Callable[[Utterance, History], str] | None) -> None:
        self._tagger = tagger
        self._lock = threading.Lock()
        # Longer than a history, so that withdrawing a turn brings an older one back.
        self._turns: deque[Utterance] = deque(maxlen=2 * HISTORY)
        self._said: deque[Utterance] = deque(maxlen=2 * HISTORY)  # the same, as they came in

    def enter(self, utterance: Utterance | None = None) -> History:
        """Give the history so far, and then add an utterance to it."""
        with self._lock:
            turns = self._turns
            if self._tagger and turns and turns[-1].act is None:
                turns[-1] = replace(turns[-1], act=self._tagger(turns[-1], tuple(turns)[:-1]))
            history = tuple(turns)[-HISTORY:]
            if utterance is not None:
                turns.append(utterance)
                self._said.append(utterance)
        return history

    def label(self, acts: Iterable[tuple[Utterance, str]]) -> None:
        """Save a later call some work, with TBL's acts for turns that have none."""
        with self._lock:
            turns = self._turns
            for utterance, act in acts:
                for place in range(len(turns) - 1, -1, -1):
                    if turns[place] is utterance:
                        turns[place] = replace(utterance, act=act)
                        break

    def withdraw(self, utterance: Utterance) -> None:
        """Take back an utterance whose call failed or was cancelled."""
        with self._lock:
            for place, said in enumerate(self._said):
                if said is utterance:
                    del self._said[place], self._turns[place]
                    return


class Call(Struct, gc=False):
    """One call of `tag`, which began at `started` on the monotonic clock and may take `seconds`."""

    utterance: Utterance
    history: History
    context: Context
    started: float
    seconds: float
