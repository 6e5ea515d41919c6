"""Drive one race over the bus: the arbiter says what to do, and this does it, by a real clock."""

from functools import partial
from time import monotonic

from uptake.agents.arbiter.race import Arbiter, Ask, Race
from uptake.agents.model.lineup import Lineup, Placement
from uptake.agents.model.registry import FEATURES
from uptake.bus.hub import Hub
from uptake.bus.link import Ticket
from uptake.bus.messages import Request
from uptake.bus.pipeline import Pipeline
from uptake.bus.supervisor import Supervisor
from uptake.bus.values import Decision, History, Thresholds, Utterance
from uptake.bus.waiting import LoopWaiter, ThreadWaiter
from uptake.recognition.context import Call, Context

# After a pause in the speech, waking a thread can take half a millisecond. Under a tighter deadline
# than this, "auto" placement spares the fast agents that hop.
_TIGHT_S = 0.003


class Referee:
    """Runs in the caller's thread or task, so that a deadline hangs on nothing else."""

    def __init__(
        self,
        lineup: Lineup,
        arbiter: Arbiter,
        placement: Placement,
        thresholds: Thresholds,
        patience_s: float,
    ) -> None:
        """Start the actors, and block until they are ready."""
        self._turn_taking, self._thresholds = lineup.model.turn_taking, thresholds
        self._tight_s = _TIGHT_S if placement == "auto" else 0.0
        actors = lineup.actors("thread" if placement == "auto" else placement)
        self._direct = Pipeline(lineup.stages([*lineup.fast, "tbl"]))
        self.hub, self.arbiter = Hub(actors), arbiter
        self._threads, self._loops = ThreadWaiter(self.hub), LoopWaiter(self.hub)
        self.supervisor = Supervisor(self.hub, patience_s)

    @property
    def closed(self) -> bool:
        """Say whether the bus is closed."""
        return self.hub.closed

    def decide(self, call: Call) -> Decision:
        """Block until the decision."""
        race = Race(self.arbiter, call.started, call.seconds)
        return self._finish(call, self.run(race, call.utterance, call.history))

    async def adecide(self, call: Call) -> Decision:
        """Suspend until the decision."""
        race = Race(self.arbiter, call.started, call.seconds)
        return self._finish(call, await self.arun(race, call.utterance, call.history))

    def noted(self, context: Context, history: History) -> None:
        """Have idle agents cache a dialogue's history."""
        self.supervisor.warm_later(id(context), history)

    def warm_up(self) -> None:
        """Exercise the fast path, whose first runs are several times slower than the rest."""
        arbiter, utterance = self.arbiter, Utterance("this is only a test")
        fast = Arbiter(
            arbiter.acts, arbiter.pool, arbiter.opening.agents, {}, arbiter.fallback.agents
        )
        for seconds in (1.0, 0.0) * 8:  # over the bus, and by the fallback
            self.run(Race(fast, monotonic(), seconds), utterance, (utterance,))

    def forget(self) -> None:
        """Empty every cache of texts."""
        self._direct.forget()
        self.hub.forget()

    def run(self, race: Race, utterance: Utterance, history: History) -> Decision:
        """Block until the race is decided."""
        if silence := self.arbiter.for_silence(utterance):
            return silence
        waiter = self._threads
        ticket = Ticket(waiter.wake)
        eta = partial(self.hub.eta, utterance, history)
        action: Ask | Decision = race.start(eta)
        while isinstance(action, Ask):
            self.ask(action, race, ticket, utterance, history)
            if not ticket.outcomes and race.pending:
                waiter.wait(ticket, race.closes)
            action = race.step(ticket.take(), monotonic(), eta)
        return action

    async def arun(self, race: Race, utterance: Utterance, history: History) -> Decision:
        """Suspend until the race is decided."""
        if silence := self.arbiter.for_silence(utterance):
            return silence
        eta = partial(self.hub.eta, utterance, history)
        with self._loops.ticket() as (ticket, news):
            action: Ask | Decision = race.start(eta)
            while isinstance(action, Ask):
                self.ask(action, race, ticket, utterance, history)
                if not ticket.outcomes and race.pending:
                    await self._loops.wait(ticket, news, race.closes)
                action = race.step(ticket.take(), monotonic(), eta)
        return action

    def _finish(self, call: Call, decision: Decision) -> Decision:
        utterance, history = call.utterance, call.history
        if not utterance.interim:
            call.context.label([(utterance, v.act) for v in decision.votes if v.agent == "tbl"])
            self.noted(call.context, (*history, utterance))
        if self._turn_taking:
            return self._turn_taking(decision, utterance, history, self._thresholds)
        return decision

    def ask(
        self, ask: Ask, race: Race, ticket: Ticket, utterance: Utterance, history: History
    ) -> None:
        """Do what the arbiter asks for. The outcomes go on the ticket."""
        fast = self.arbiter.opening.agents
        tight = race.seconds < self._tight_s and ask.agents[: len(fast)] == fast
        here = ask.agents if ask.directly else fast if tight else ()
        if others := ask.agents[len(here) :]:
            self.hub.ask(ticket, others, utterance, history, race.expires)
        if here:
            votes = self._direct.run(Request(0, (FEATURES, *here), utterance, history, 0)).votes
            # They go first, since the bus may yet bring word that the same agents have failed.
            ticket.outcomes[:0] = [(agent, votes.get(agent)) for agent in here]
