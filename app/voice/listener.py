"""What the adapters share: follow one conversation, and say which transcripts are only nods."""

from typing import Protocol

from uptake.bus.errors import InputError, Overloaded
from uptake.bus.validation import DEADLINE_MS, checked_deadline
from uptake.bus.values import MAX_CHARACTERS, Decision
from uptake.recognition.dialogue import Dialogue


class Recognizing(Protocol):
    """A Recognizer, or what `connect` gives."""

    def dialogue(self) -> Dialogue:
        """Begin a dialogue."""


class Listener:
    """Follows one conversation for an adapter, and tags its transcripts.

    A pipeline must not stall or stop for want of a decision, so a transcript that is refused gets
    None.
    """

    def __init__(self, recognizer: Recognizing, deadline_ms: float = DEADLINE_MS) -> None:
        checked_deadline(deadline_ms)
        self._dialogue, self._deadline_ms = recognizer.dialogue(), deadline_ms
        self._told = ""
        self.speaking = False
        """Whether the system is talking."""

    def system_said(self, text: str) -> None:
        """Add what the system has said, unless that is known already."""
        if (text := text.strip()) and text != self._told:
            self._told = text
            self._dialogue.add(text[-MAX_CHARACTERS:])

    async def hear(self, text: str, final: bool) -> Decision | None:
        """Tag a transcript. A final one enters the history."""
        try:
            decision = await self._dialogue.atag(
                text[:MAX_CHARACTERS],
                deadline_ms=self._deadline_ms,
                final=final,
                system_speaking=self.speaking,
            )
        except (Overloaded, InputError):
            return None
        if final:
            self._told = ""
        return decision


def only_nods(decision: Decision | None) -> bool:
    """Say whether a transcript is only a nod, so that the system may talk on. In doubt it isn't."""
    return decision is not None and decision.takes_floor is False
