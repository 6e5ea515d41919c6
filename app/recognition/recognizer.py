"""The live recogniser: a model's agents on a bus, for any number of dialogues."""

import time
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from uptake.agents.model.lineup import Lineup, Placement
from uptake.bus.supervisor import Health
from uptake.bus.values import FLOOR_THRESHOLD, REPLY_THRESHOLD, Thresholds
from uptake.bus.waiting import wait_for_news
from uptake.recognition import catalogue
from uptake.recognition.context import Context
from uptake.recognition.dialogue import Dialogue
from uptake.recognition.referee import Referee


class Recognizer:
    """Starts the actors that it needs, and stops them on `close()` or at exit. Safe across threads.

    docs/api.md describes the options.
    """

    def __init__(
        self,
        model: str | Path = "conversation",
        *,
        agents: Sequence[str] | None = None,
        placement: Placement = "auto",
        policy: str = "cascade",
        parser: str | None = None,
        fallback: bool = True,
        patience_s: float = 2.0,
        floor_threshold: float = FLOOR_THRESHOLD,
        reply_threshold: float = REPLY_THRESHOLD,
    ) -> None:
        """Block until every agent is ready. Raises an UptakeError if one can't start."""
        self.model = catalogue.find(model)
        lineup = Lineup(self.model, agents, parser)
        self.agents, self.missing = lineup.agents, tuple(lineup.missing)
        arbiter, thresholds = (
            lineup.arbiter(policy, fallback),
            Thresholds(floor_threshold, reply_threshold),
        )
        self.referee = Referee(lineup, arbiter, placement, thresholds, patience_s)
        self.supervisor = self.referee.supervisor
        self._close = weakref.finalize(self, self.supervisor.close)
        self.referee.warm_up()

    def dialogue(self) -> Dialogue:
        """Begin a dialogue. It shares nothing with any other."""
        return Dialogue(self.referee, Context(self.model.tbl_act), self)

    def health(self) -> dict[str, Health]:
        """Report on each actor, by the stages that it hosts."""
        return self.supervisor.health()

    def settle(self, timeout_s: float = 0.1) -> None:
        """Let the agents cache the latest turns, as they do in the pause before the next one.

        Live speech leaves time for that. Call this between the turns of a replay, which doesn't.
        """
        hub, until = self.referee.hub, time.monotonic() + timeout_s
        while not (self.supervisor.warm_now() and not hub.warming()) and time.monotonic() < until:
            wait_for_news(hub, 0.002)

    def forget(self) -> None:
        """Empty the agents' caches, so that a text costs again what it did the first time."""
        self.settle()
        self.referee.forget()
        wait_for_news(self.referee.hub, 0.01)
        self.settle()

    def close(self) -> None:
        """Stop every actor, and block until they have gone."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
