"""What the hub knows of one actor: whether it is up, and what it has in hand. No I/O."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from uptake.bus.actor import QUEUE_LIMIT
from uptake.bus.costs import Costs
from uptake.bus.routes import ActorSpec, Hop
from uptake.bus.values import History, Utterance

Outcome = tuple[str, bytes | None]
"""An agent's name and its vote, or None if it won't be voting."""


class Ticket:
    """A caller's claim on outcomes. The hub appends them, and wakes the caller if need be."""

    __slots__ = ("outcomes", "wake")

    def __init__(self, wake: Callable[[], object]) -> None:
        self.outcomes: list[Outcome] = []
        self.wake = wake

    def take(self) -> list[Outcome]:
        """Remove and return the outcomes so far, while another thread may be appending."""
        taken = self.outcomes[:]
        del self.outcomes[: len(taken)]
        return taken


@dataclass(slots=True)
class Job:
    """A message that awaits its reply. A warming job has no ticket and no hop."""

    id: int
    ticket: Ticket | None
    hop: Hop | None
    sent: float
    expires: float
    work: int


class Link:
    """An actor answers in order, so its jobs are a queue."""

    def __init__(self, spec: ActorSpec) -> None:
        self.spec = spec
        depths = [stage.cached for stage in spec.stages if stage.cached is not None]
        self.cached = max(depths, default=None)
        self.reset(b"", 0.0)

    def reset(self, identity: bytes, now: float) -> None:
        """Begin a new life of the actor, with empty caches."""
        self.identity = identity
        self.ready = False
        self.failure: str | None = None
        self.heard = now
        self.jobs: deque[Job] = deque()
        self.costs = Costs()

    def through_cache(self, utterance: Utterance, history: History) -> History:
        """Pick the utterances that a request puts through the actor's cache."""
        if self.cached is None:
            return ()
        return (*history[max(len(history) - self.cached, 0) :], utterance)

    def accepts(self) -> bool:
        """Say whether the actor is up and its queue has room."""
        return self.ready and len(self.jobs) < QUEUE_LIMIT

    def eta(self, utterance: Utterance, history: History, now: float) -> float:
        """Estimate the seconds until a reply. They are infinite if the actor is down or stuck."""
        if not self.accepts():
            return math.inf
        own = self.costs.expect(self.costs.uncached(self.through_cache(utterance, history)), now)
        if not self.jobs:
            return own
        first = self.jobs[0]
        running = now - max(first.sent, self.heard)
        if now > first.expires and running > 2 * self.costs.expect(first.work, now):
            return math.inf
        backlog = sum(self.costs.expect(job.work, now) for job in self.jobs)
        return max(backlog - running, 0.0) + own

    def finish(self, reply_id: int, now: float) -> Job | None:
        """Take the job that a reply answers, or None if the reply is stale."""
        if not self.jobs or self.jobs[0].id != reply_id:
            return None
        job = self.jobs.popleft()
        if job.hop or job.work:
            self.costs.observe(job.work, now - max(job.sent, self.heard), now)
        return job

    def silent_for(self, now: float) -> float:
        """Say for how long the actor has owed a heartbeat or a reply."""
        return now - max(self.heard, self.jobs[0].expires if self.jobs else 0.0)
