"""The events that Uptake reports to an `on_event` function: faults, votes and training times."""

import logging
from collections.abc import Callable

from msgspec import Struct

from uptake.bus.values import RawVote

logger = logging.getLogger("uptake")


class StageFailed(Struct, frozen=True):
    """An agent or an annotator raised, or answered nonsense, on one utterance."""

    stage: str
    reason: str

    def __str__(self) -> str:
        return f"{self.stage} failed: {self.reason!r}"


class ActorFailed(Struct, frozen=True):
    """An actor died, hung or could not start. It is started again after `pause_s`."""

    stages: tuple[str, ...]
    reason: str
    pause_s: float

    def __str__(self) -> str:
        return self.reason


class Voted(Struct, frozen=True):
    """An agent's vote was counted, `elapsed_ms` after the call began."""

    agent: str
    vote: RawVote
    elapsed_ms: float


class Trained(Struct, frozen=True):
    """An agent was trained. `seconds` includes the features and parses that it needs."""

    agent: str
    seconds: float


Event = StageFailed | ActorFailed | Voted | Trained
OnEvent = Callable[[Event], object]


class Reporter:
    """Passes events to a user's function. With no function, it logs the faults."""

    def __init__(self, on_event: OnEvent | None = None) -> None:
        self.on_event = on_event
        self._logged: set[str] = set()

    def __call__(self, event: Event) -> None:
        """Report an event, in the calling thread. An error in the user's function is logged."""
        if self.on_event:
            try:
                self.on_event(event)
            except Exception:
                logger.exception("on_event raised")
        elif isinstance(event, ActorFailed):
            logger.warning("%s; restarting it in %.1f s", event, event.pause_s)
        elif isinstance(event, StageFailed) and event.stage not in self._logged:
            self._logged.add(event.stage)
            logger.warning("%s (its later failures aren't logged)", event)
