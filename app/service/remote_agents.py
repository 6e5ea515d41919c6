"""The agents that have joined a server. Those with one name are replicas of each other."""

import itertools
import math
from collections import Counter
from collections.abc import Callable

from msgspec import msgpack

from uptake.agents.model.model import Model
from uptake.agents.plugin import as_vote
from uptake.bus.errors import InputError
from uptake.bus.link import Job, Link, Ticket
from uptake.bus.messages import Tagged
from uptake.bus.pipeline import StageSpec
from uptake.bus.routes import ActorSpec
from uptake.bus.values import History, Utterance
from uptake.service.protocol import Answer, Join, VoteRequest

MOST_AGENTS = 256
_PATIENCE_S = 2.0
_EXACTLY = 1e-30  # a built-in agent was calibrated with no floor under its probabilities


class RemoteAgents:
    """`names` counts the replicas of each agent, and is replaced whenever that changes."""

    def __init__(
        self, model: Model, fast: tuple[str, ...], send: Callable[[bytes, Tagged], bool]
    ) -> None:
        self._model, self._fast, self._send = model, fast, send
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
        link.ready = True
        self._count()

    def leave(self, peer: bytes) -> None:
        """Drop an agent, and tell all who wait for it."""
        if link := self._links.pop(peer, None):
            for job in link.jobs:
                _deliver(job, link, None)
            self._count()

    def sweep(self, now: float) -> None:
        """Drop those that have fallen silent. They are admitted again when they next speak."""
        for peer in [p for p, link in self._links.items() if link.silent_for(now) > _PATIENCE_S]:
            self.leave(peer)

    def quickest(self, name: str, now: float) -> tuple[float, Link | None]:
        """Find the replica that would vote soonest, and the seconds that it would take."""
        replicas = [link for link in self._links.values() if link.spec.name == name]
        times = [(link.eta(Utterance(""), (), now), link) for link in replicas]
        return min(times, key=lambda each: each[0], default=(math.inf, None))

    def ask(
        self,
        link: Link,
        ticket: Ticket,
        utterance: Utterance,
        history: History,
        now: float,
        expires: float,
    ) -> None:
        """Ask one replica. Its outcome goes on the ticket."""
        link.jobs.append(job := Job(next(self._ids), ticket, None, now, expires, 0))
        if not self._send(link.identity, VoteRequest(job.id, utterance, history, expires - now)):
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
                exact = {"least": _EXACTLY} if link.spec.name in self._model.manifest.agents else {}
                vote = as_vote(answer.probabilities, self._model.acts.leaves, **exact)
                vote += msgpack.encode(answer.slots) if answer.slots else b""
        finally:
            _deliver(job, link, vote)

    def _count(self) -> None:
        self.names = Counter(link.spec.name for link in self._links.values())


def _deliver(job: Job, link: Link, vote: bytes | None) -> None:
    if job.ticket:
        job.ticket.outcomes.append((link.spec.name, vote))
        job.ticket.wake()
