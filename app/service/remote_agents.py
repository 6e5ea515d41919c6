"""Remote agents, which have joined a server from other processes, and the server's transport."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from time import monotonic

import numpy as np
from msgspec.structs import replace

from uptake.agents.model.lineup import Lineup
from uptake.agents.plugin import Prediction, as_vote
from uptake.bus.errors import InputError
from uptake.bus.hub import Hub
from uptake.bus.link import Job, Link, Ticket
from uptake.bus.messages import Tagged
from uptake.bus.pipeline import StageSpec
from uptake.bus.routes import ActorSpec
from uptake.bus.values import OUTPUT_VALUES, History, RawVote, Utterance
from uptake.service.protocol import Answer, Join, VoteRequest

MOST_AGENTS = 256
_PATIENCE_S = 2.0
_MOST_SCORE = 100.0
_EXACTLY = 1e-30  # a built-in agent was calibrated with no lower bound on its probabilities

Send = Callable[[bytes, Tagged], bool]


class RemoteAgents:
    """The agents that have joined a server. Those with one name are replicas of each other.

    `names` counts the replicas of each agent, and is replaced whenever that changes.
    """

    def __init__(self, lineup: Lineup, send: Send) -> None:
        self._model, self._fast, self._send = lineup.model, lineup.fast, send
        self._links: dict[bytes, Link] = {}
        self._ids = itertools.count(1)
        self.names: Counter[str] = Counter()

    def join(self, peer: bytes, message: Join, now: float) -> None:
        """Admit an agent, or note that it is alive. Raises InputError if it can't be used."""
        name, model = message.name, self._model
        if (link := self._links.get(peer)) and link.spec.name == name:
            link.heard = link.heard if link.jobs else now
            return
        if name in self._fast:
            raise InputError(f"the server runs {name} itself, faster than any agent could answer")
        if name in model.manifest.agents and message.model != model.manifest.revision:
            raise InputError(f"{name} must be of the server's own model, {model.manifest.revision}")
        if len(self._links) >= MOST_AGENTS:
            raise InputError(f"the server has {MOST_AGENTS} agents already")
        self.leave(peer)
        link = self._links[peer] = Link(ActorSpec("process", (StageSpec(name, ""),)))
        link.reset(peer, now)
        link.ready, link.new = True, False
        self._count()

    def leave(self, peer: bytes) -> None:
        """Drop an agent, and tell every call that waits for it."""
        if link := self._links.pop(peer, None):
            for job in link.jobs:
                _deliver(job, link, None)
            self._count()

    def drop_silent(self, now: float) -> None:
        """Drop the agents that have fallen silent. They are admitted again when they next speak."""
        for peer in [p for p, link in self._links.items() if link.silent_for(now) > _PATIENCE_S]:
            self.leave(peer)

    def quickest(self, name: str, now: float) -> tuple[float, Link | None]:
        """Find the replica that would vote soonest, and the seconds that it would take."""
        replicas = [link for link in self._links.values() if link.spec.name == name]
        times = [(link.eta(Utterance(""), (), now), link) for link in replicas]
        return min(times, key=lambda each: each[0], default=(math.inf, None))

    def ask(
        self, link: Link, ticket: Ticket, utterance: Utterance, history: History, expires: float
    ) -> None:
        """Ask one replica. Its outcome goes on the ticket."""
        link.jobs.append(job := Job(next(self._ids), ticket, None, monotonic(), expires, 0))
        if not self._send(
            link.identity, VoteRequest(job.id, utterance, history, expires - job.sent)
        ):
            self.leave(link.identity)

    def take(self, peer: bytes, answer: Answer, now: float) -> None:
        """Take a vote. Raises InputError if it is nonsense, which counts as no vote."""
        link = self._links.get(peer)
        if not (link and (job := next((j for j in link.jobs if j.id == answer.id), None))):
            return
        link.jobs.remove(job)
        link.costs.observe(0, now - max(job.sent, link.heard), now)
        link.heard, vote = now, None
        try:
            if answer.probabilities:
                prediction = Prediction(answer.probabilities, answer.slots, answer.distributions)
                if link.spec.name in self._model.manifest.agents:
                    vote = _stand_ins_vote(prediction, answer, self._model.acts.leaves)
                else:
                    vote = as_vote(prediction, self._model.acts.leaves)
        finally:
            _deliver(job, link, vote)

    def _count(self) -> None:
        self.names = Counter(link.spec.name for link in self._links.values())


class ServerTransport:
    """Asks each agent where it would vote soonest: on the server's own bus, or as a remote agent.

    Until `shed_until`, it reports every agent as busy, so that a server that is behind catches up.
    """

    def __init__(self, lineup: Lineup, hub: Hub, remote: RemoteAgents) -> None:
        self._own, self._hub, self._remote = lineup.agents, hub, remote
        self.shed_until = 0.0

    def eta(self, utterance: Utterance, history: History, agent: str) -> float:
        """Estimate the seconds until an agent would vote."""
        if (now := monotonic()) < self.shed_until:
            return math.inf
        return min(self._remote.quickest(agent, now)[0], self._own_eta(utterance, history, agent))

    def ask(
        self,
        ticket: Ticket,
        agents: tuple[str, ...],
        utterance: Utterance,
        history: History,
        expires: float,
    ) -> None:
        """Ask these agents without waiting."""
        own = []
        for agent in agents:
            seconds, link = self._remote.quickest(agent, monotonic())
            if link and seconds <= self._own_eta(utterance, history, agent):
                self._remote.ask(link, ticket, utterance, history, expires)
            elif agent in self._own:
                own.append(agent)
            else:
                ticket.outcomes.append((agent, None))
        if own:
            self._hub.ask(ticket, tuple(own), utterance, history, expires)

    def _own_eta(self, utterance: Utterance, history: History, agent: str) -> float:
        return self._hub.eta(utterance, history, agent) if agent in self._own else math.inf


def _stand_ins_vote(prediction: Prediction, answer: Answer, acts: Sequence[str]) -> RawVote:
    """Make the vote of an agent that stands in for one of the model's own."""
    scored = [(part.scores, len(acts)) for part in answer.parts or ()]
    for data, count in scored + ([(answer.outputs, OUTPUT_VALUES)] if answer.outputs else []):
        if len(data) != 4 * count or not (abs(np.frombuffer(data, "<f4")) < _MOST_SCORE).all():
            raise InputError(f"a vote's outputs and parts must be {count} scores as float32")
    return replace(as_vote(prediction, acts, _EXACTLY), outputs=answer.outputs, parts=answer.parts)


def _deliver(job: Job, link: Link, vote: RawVote | None) -> None:
    if job.ticket:
        job.ticket.outcomes.append((link.spec.name, vote))
        job.ticket.wake()
