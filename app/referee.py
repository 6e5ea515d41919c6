"""Drive one race over the bus: the arbiter says what to do, and this does it, by a real clock."""

from functools import partial
from time import monotonic

from uptake.agents.arbiter.race import Arbiter, Ask, Race
from uptake.agents.lineup import Lineup, Placement
from uptake.agents.roster import FEATURES
from uptake.bus.crew import Crew
from uptake.bus.hub import Hub
from uptake.bus.link import Ticket
from uptake.bus.messages import Request
from uptake.bus.values import Decision, History, Utterance
from uptake.bus.waiting import LoopWaiter, ThreadWaiter

# After a pause in the speech, waking a thread can take half a millisecond. Under a tighter deadline
# than this, "auto" placement spares the fast agents that hop.
_TIGHT_S = 0.003


class Referee:
    """Runs in the caller's thread or task, so that a deadline hangs on nothing else."""

    def __init__(self, lineup: Lineup, arbiter: Arbiter, placement: Placement) -> None:
        self._tight_s = _TIGHT_S if placement == "auto" else 0.0
        actors = lineup.actors("thread" if placement == "auto" else placement)
        self._direct = Crew(lineup.stages([*lineup.fast, "tbl"]))
        self.hub, self.arbiter = Hub(actors), arbiter
        self._threads, self._loops = ThreadWaiter(self.hub), LoopWaiter(self.hub)

    def warm_up(self) -> None:
        """Exercise the fast path, whose first runs are several times slower than the rest."""
        arbiter, utterance = self.arbiter, Utterance("this is only a test")
        fast = Arbiter(
            arbiter.acts, arbiter.pool, arbiter.opening.agents, {}, arbiter.fallback.agents
        )
        for seconds in (1.0, 0.0) * 8:  # over the bus, and by the fallback
            self.run(Race(fast, monotonic(), seconds), utterance, (utterance,))

    def run(self, race: Race, utterance: Utterance, history: History) -> Decision:
        """Block until the race is decided."""
        if silence := self.arbiter.for_silence(utterance):
            return silence
        waiter = self._threads
        ticket = Ticket(waiter.wake)
        eta = partial(self.hub.eta, utterance, history)
        action: Ask | Decision = race.start(eta)
        while isinstance(action, Ask):
            self._ask(action, race, ticket, utterance, history)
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
                self._ask(action, race, ticket, utterance, history)
                if not ticket.outcomes and race.pending:
                    await self._loops.wait(ticket, news, race.closes)
                action = race.step(ticket.take(), monotonic(), eta)
        return action

    def _ask(
        self, ask: Ask, race: Race, ticket: Ticket, utterance: Utterance, history: History
    ) -> None:
        if ask.directly or (
            race.seconds < self._tight_s and ask is self.arbiter.opening and ask.agents
        ):
            votes = self._direct.run(
                Request(0, (FEATURES, *ask.agents), utterance, history, 0)
            ).votes
            # They go first, since the bus may yet bring word that the same agents have failed.
            ticket.outcomes[:0] = [(agent, votes.get(agent)) for agent in ask.agents]
        elif ask.agents:
            self.hub.ask(ticket, ask.agents, utterance, history, race.expires)
