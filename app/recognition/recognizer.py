"""The live recogniser: a model's agents on a bus, for any number of dialogues."""

import math
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from time import monotonic
from typing import Self

from uptake.agents.arbiter.arbiter import checked_policy
from uptake.agents.model.lineup import Lineup, Placement
from uptake.agents.model.model import Model
from uptake.bus.events import OnEvent, Reporter
from uptake.bus.supervisor import Health
from uptake.bus.system import PerProcess
from uptake.bus.validation import checked_thresholds
from uptake.bus.values import FLOOR_THRESHOLD, REPLY_THRESHOLD, Decision, Utterance
from uptake.bus.waiting import wait_for_message
from uptake.recognition import catalogue
from uptake.recognition.actors import PATIENCE_S, Actors
from uptake.recognition.context import NOTHING, Context
from uptake.recognition.dialogue import Dialogue
from uptake.recognition.engine import Call, Engine, history_act

# After a pause in the speech, waking a thread can take half a millisecond. Under a tighter deadline
# than 3 ms, "auto" placement spares the fast agents that hop.
_INLINE_BELOW_S = {"auto": math.nextafter(0.003, 0), "inline": math.inf}


class _BusDriver:
    """Drives the engine over the bus, in the caller's own thread or task."""

    def __init__(self, engine: Engine, actors: PerProcess[Actors]) -> None:
        self.engine, self.actors, self.prepare = engine, actors, engine.prepare

    def decide(self, call: Call, context: Context) -> Decision:
        actors, engine = self._actors_for(call), self.engine
        (opened,) = engine.open((call,), actors.hub, actors.threads.wake)
        while (decision := engine.advance(opened, actors.hub)) is None:
            actors.threads.wait(opened.ticket, opened.race.closes)
        return self._finish(call, context, actors, decision)

    async def adecide(self, call: Call, context: Context) -> Decision:
        actors, engine = self._actors_for(call), self.engine
        with actors.loops.waiting() as task:
            (opened,) = engine.open((call,), actors.hub, task.wake)
            while (decision := engine.advance(opened, actors.hub)) is None:
                await task.wait(opened.ticket, opened.race.closes)
        return self._finish(call, context, actors, decision)

    def added(self, context: Context) -> None:
        history = context.enter(NOTHING, self.prepare)[1]  # tags it now, outside any deadline
        self.engine.inline.warm(history[-1:])
        if not self.actors.closed:
            self.actors.get().supervisor.warm_later(id(context), history)

    def _actors_for(self, call: Call) -> Actors:
        actors = self.actors.get()
        if call.policy:
            actors.start_for(call.policy)
        return actors

    def _finish(self, call: Call, context: Context, actors: Actors, decision: Decision) -> Decision:
        if not call.utterance.interim:
            context.label(call.utterance, history_act(decision))
            actors.supervisor.warm_later(id(context), (*call.history, call.utterance))
        return decision


class Recognizer:
    """Tags utterances against deadlines, with agents that race on a bus.

    It starts the actors that it needs, and stops them on `close()` or at exit. It is safe across
    threads, and a forked child starts actors of its own. docs/api.md describes the options.
    """

    def __init__(
        self,
        model: str | Path | Model = "conversation",
        *,
        agents: Sequence[str] | None = None,
        placement: Placement = "auto",
        policy: str = "cascade",
        parser: str | None = None,
        fallback: bool = True,
        patience_s: float = PATIENCE_S,
        floor_threshold: float = FLOOR_THRESHOLD,
        reply_threshold: float = REPLY_THRESHOLD,
        on_event: OnEvent | None = None,
        wait: bool = True,
    ) -> None:
        """Block until the agents, or without `wait` the fast ones, are ready.

        Raises an UptakeError if one of those can't start.
        """
        self.model, report = catalogue.find(model), Reporter(on_event)
        lineup = Lineup(self.model, agents, parser)
        self.agents, self.missing = lineup.agents, lineup.missing
        thresholds = checked_thresholds(floor_threshold, reply_threshold)
        below = _INLINE_BELOW_S.get(placement, 0.0) if isinstance(placement, str) else 0.0
        places = "thread" if placement == "auto" else placement
        self._actors = PerProcess(
            Actors.start(lineup, places, policy, report, patience_s, wait), Actors.again
        )
        try:
            engine = Engine(
                lineup, report, policy, thresholds, fallback=fallback, inline_below_s=below
            )
            self._driver = _BusDriver(engine, self._actors)
            # Dialogues refer to the driver too, so the actors last as long as any of them does.
            weakref.finalize(self._driver, self._actors.close)
            self._warm_up(lineup, below)
        except BaseException:
            self.close()
            raise

    @property
    def standby(self) -> tuple[str, ...]:
        """List the agents whose actors haven't been started, since nothing has needed them."""
        return self._actors.last.standby

    def dialogue(self, history: Iterable[Utterance] = ()) -> Dialogue:
        """Begin a dialogue, or go on from another's `history`. It shares nothing with any other."""
        return Dialogue(self._driver, history)

    def health(self) -> dict[str, Health]:
        """Report on each actor that has been started, by the stages that it hosts."""
        actors = self._actors.last if self._actors.closed else self._actors.get()
        return actors.supervisor.health()

    def wait_until_ready(self, timeout_s: float = 60.0, policy: str = "cascade") -> bool:
        """Start what a policy needs, and wait until every actor is up and owes no reply.

        Says whether that happened in time. Calls needn't wait for this: they go on without any
        agent that isn't ready.
        """
        actors = self._actors.get()
        actors.start_for(checked_policy(policy))
        return actors.wait_until_idle(timeout_s)

    def settle(self, timeout_s: float = 0.1) -> None:
        """Let the agents cache the latest turns, as they do in the pause before the next one.

        Live speech leaves time for that. Call this between the turns of a replay, which doesn't.
        """
        self._actors.get().settle(timeout_s)

    def forget(self) -> None:
        """Empty the agents' caches, so that a text costs again what it did the first time."""
        self.settle()
        self._driver.engine.inline.forget()
        (hub := self._actors.get().hub).forget()
        wait_for_message(hub, 0.01)
        self.settle()

    def close(self) -> None:
        """Stop every actor of this process, and block until they have gone."""
        self._actors.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _warm_up(self, lineup: Lineup, inline_below_s: float) -> None:
        """Exercise the fast agents, whose first runs are several times slower than the rest."""
        if lineup.fast:
            engine = Engine(
                Lineup(self.model, lineup.fast), Reporter(), inline_below_s=inline_below_s
            )
            driver, said = _BusDriver(engine, self._actors), Utterance("a test", interim=True)
            for seconds in (1.0, 0.0) * 8:  # as they are placed, and then directly
                driver.decide(Call(said, (said,), monotonic(), seconds), Context())
