"""The hub's record of one actor: whether it is up, and which requests it owes replies. No I/O."""

import math
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from uptake.bus.actor import QUEUE_LIMIT
from uptake.bus.costs import Costs
from uptake.bus.routes import ActorSpec, Hop
from uptake.bus.values import History, RawVote, Utterance

START_GUESS_S = 1.0
"""A call with more time than this waits for an actor that is starting for the first time."""

Outcome = tuple[str, RawVote | None]
"""An agent's name and its vote, or None if it won't be voting."""


class Ticket(Struct, gc=False):
    """Where one call's outcomes arrive. Whoever appends one from elsewhere then calls `wake`."""

    wake: Callable[[], object]
    outcomes: list[Outcome] = []

    def take(self) -> list[Outcome]:
        """Remove and return the outcomes so far, while another thread may be appending."""
        taken = self.outcomes[:]
        del self.outcomes[: len(taken)]
        return taken


class Job(Struct):
    """A message that awaits its reply. A message that only fills caches has no ticket or hop."""

    id: int
    ticket: Ticket | None
    hop: Hop | None
    sent: float
    expires: float
    work: int


class Link:
    """The state of one actor. The actor answers in order, so its jobs are a queue.

    An actor stands by until it is `wanted`. From then until it has first started or failed, it is
    `new`, and requests for it are `held`.
    """

    def __init__(self, spec: ActorSpec) -> None:
        self.spec = spec
        depths = [stage.cached for stage in spec.stages if stage.cached is not None]
        self.cached = max(depths, default=None)
        self.wanted, self.new = False, True
        self.held: list[tuple[Ticket, Hop, Utterance, History, float]] = []
        self.reset(b"", 0.0)

    def reset(self, identity: bytes, now: float) -> None:
        """Forget the actor's last run, as it is started with empty caches."""
        self.identity = identity
        self.ready = False
        self.failure: str | None = None
        self.heard, self.excused = now, 0.0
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

    def holds(self) -> bool:
        """Say whether a request may wait for the actor to start."""
        return self.wanted and self.new and len(self.held) < QUEUE_LIMIT

    def eta(self, utterance: Utterance, history: History, now: float) -> float:
        """Estimate the seconds until a reply. They are infinite if the actor is down or stuck."""
        if not self.accepts():
            return START_GUESS_S if self.holds() else math.inf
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
        """Give the seconds for which the actor has owed a message, less those `excused`."""
        return now - max(self.heard, self.jobs[0].expires if self.jobs else 0.0) - self.excused
