"""Transports, which carry a race's questions to its agents, and the simplest of them.

The other two are the bus (`uptake.bus.hub`), and a server's, which adds the agents that have joined
it (`uptake.service.remote_agents`).
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from uptake.agents.model.lineup import Lineup
from uptake.bus.events import OnEvent, StageFailed
from uptake.bus.link import Ticket
from uptake.bus.pipeline import Outputs, Pipeline
from uptake.bus.values import History, Utterance


class Transport(Protocol):
    """A way of reaching agents."""

    def eta(self, utterance: Utterance, history: History, agent: str) -> float:
        """Estimate the seconds until an agent would vote. They are infinite if it isn't free."""

    def ask(
        self,
        ticket: Ticket,
        agents: tuple[str, ...],
        utterance: Utterance,
        history: History,
        expires: float,
    ) -> None:
        """Ask these agents without waiting. Each one's outcome is later put on the ticket."""


class Work(Protocol):
    """An utterance for `InlineAgents.run`: its stages' outputs so far, and its ticket."""

    @property
    def outputs(self) -> Outputs: ...

    @property
    def ticket(self) -> Ticket: ...


class InlineAgents:
    """Runs a line-up's agents in the calling thread, and loads each when it is first needed."""

    def __init__(self, lineup: Lineup, report: OnEvent) -> None:
        self._lineup, self._report, self._pipeline = lineup, report, Pipeline()
        self._stages: dict[tuple[str, ...], tuple[str, ...]] = {}

    def run(self, agents: tuple[str, ...], batch: Sequence[Work]) -> None:
        """Run these agents on each utterance, and put their outcomes on its ticket."""
        self.compute(agents, [work.outputs for work in batch])
        for work in batch:
            outputs, outcomes = work.outputs, []
            for agent in agents:
                if type(vote := outputs[agent]) is StageFailed:
                    self._report(vote)
                    vote = outputs[agent] = None
                outcomes.append((agent, vote))
            # They go first, since the bus may yet bring word that the same agents have failed.
            work.ticket.outcomes[:0] = outcomes

    def compute(self, agents: tuple[str, ...], batch: Sequence[Outputs]) -> None:
        """Run these agents on each utterance, and leave the results among its outputs."""
        self._pipeline.run(self._stages.get(agents) or self.load(agents), batch)

    def warm(self, utterances: Sequence[Utterance]) -> None:
        """Fill the loaded stages' caches."""
        self._pipeline.warm(utterances)

    def load(self, agents: tuple[str, ...]) -> tuple[str, ...]:
        """Load these agents, and list their stages. Raises BusError if one can't start."""
        specs = self._lineup.stages(agents)
        for spec in specs:
            self._pipeline.load(spec)
        self._stages[agents] = tuple(spec.name for spec in specs)
        return self._stages[agents]

    def forget(self) -> None:
        """Empty the stages' caches."""
        self._pipeline.forget()


class _Asked(NamedTuple):
    outputs: Outputs
    ticket: Ticket


class DirectTransport:
    """A transport for one thread, which gathers questions and then answers them in bulk."""

    def __init__(self, agents: InlineAgents) -> None:
        self._agents = agents
        self._asked: dict[tuple[str, ...], list[_Asked]] = {}

    def eta(self, utterance: Utterance, history: History, agent: str) -> float:
        """Give 0, since whoever uses this transport keeps no time."""
        return 0.0

    def ask(
        self,
        ticket: Ticket,
        agents: tuple[str, ...],
        utterance: Utterance,
        history: History,
        expires: float,
    ) -> None:
        """Keep a question for `answer_all`."""
        self._asked.setdefault(agents, []).append(_Asked({None: (utterance, history)}, ticket))

    def answer_all(self) -> None:
        """Answer the questions so far, taking together those that are for the same agents."""
        while self._asked:
            self._agents.run(*self._asked.popitem())
