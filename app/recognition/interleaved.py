"""Keep the dialogues of one transcript apart, however many there are and however they alternate."""

import sqlite3
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from uptake.bus import packing
from uptake.bus.errors import InputError
from uptake.bus.values import History, Utterance

IN_MEMORY = 10_000

NamedTurn = tuple[str, Utterance]
"""An utterance, with the name of its dialogue."""


class _HasHistory(Protocol):
    @property
    def history(self) -> History: ...


T = TypeVar("T", bound=_HasHistory)


class InterleavedDialogues(Generic[T]):
    """Gives the dialogue of each name. `resume` makes one from its history so far.

    Only the dialogues that spoke most recently stay in memory. The histories of the rest wait in a
    temporary SQLite database, which has no name on disk and vanishes when it is closed.
    """

    def __init__(self, resume: Callable[[History], T]) -> None:
        self._resume = resume
        self._recent: OrderedDict[str, T] = OrderedDict()
        self._older: sqlite3.Connection | None = None

    def __getitem__(self, name: str) -> T:
        if name in self._recent:
            self._recent.move_to_end(name)
            return self._recent[name]
        try:
            dialogue = self._recent[name] = self._resume(self._fetch(name))
            if len(self._recent) > IN_MEMORY:
                self._store(*self._recent.popitem(last=False))
        except sqlite3.Error as error:
            raise InputError(
                f"over {IN_MEMORY:,} dialogues need a temporary file, and that failed: {error}"
            ) from None
        return dialogue

    def close(self) -> None:
        """Delete the temporary database."""
        if self._older:
            self._older.close()

    def _fetch(self, name: str) -> History:
        query = "SELECT history FROM dialogues WHERE name = ?"
        row = self._older and self._older.execute(query, (ascii(name),)).fetchone()
        return packing.unpack(row[0], History) if row else ()

    def _store(self, name: str, dialogue: T) -> None:
        if not self._older:
            self._older = sqlite3.connect("", check_same_thread=False)
            self._older.execute("CREATE TABLE dialogues (name TEXT PRIMARY KEY, history BLOB)")
        row = ascii(name), packing.pack(dialogue.history)
        self._older.execute("REPLACE INTO dialogues VALUES (?, ?)", row)
