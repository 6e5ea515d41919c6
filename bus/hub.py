"""The caller's end of the bus: one ROUTER socket, shared under a lock by all who wait on it.

No thread pumps the socket. Whoever is waiting drains it, and hands other callers' outcomes to their
tickets, so a deadline depends on no thread but the caller's own. ZeroMQ's descriptor signals edges,
and a send can swallow one, so whoever sends also drains before letting go of the lock.
"""

import itertools
import logging
import threading
from collections.abc import Sequence
from time import monotonic

import zmq

from uptake.bus.errors import BusError
from uptake.bus.link import Job, Link, Ticket
from uptake.bus.messages import (
    MAX_FRAME_BYTES,
    Failure,
    Message,
    Reply,
    Request,
    Warm,
    decode,
    encode,
)
from uptake.bus.pipeline import Pipeline
from uptake.bus.routes import ActorSpec, Hop, plan
from uptake.bus.values import History, Utterance

logger = logging.getLogger("uptake")

# Plain integers: arithmetic on pyzmq's enums costs a microsecond a time.
_EVENTS, _POLLIN = int(zmq.EVENTS), int(zmq.POLLIN)
_DONTWAIT, _MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)
_WARM_S = 1.0


class Hub:
    """Sends requests along their hops, and turns replies into outcomes.

    Every agent that is asked gets exactly one outcome, unless its actor hangs, in which case the
    outcome comes when the supervisor gives up on it.
    """

    def __init__(self, actors: Sequence[ActorSpec]) -> None:
        self._actors = actors
        self._inline = {a.name: Pipeline(a.stages) for a in actors if a.place == "inline"}
        self.links = {actor.name: Link(actor) for actor in actors if actor.place != "inline"}
        self._routes: dict[tuple[str, ...], tuple[Hop, ...]] = {}
        self._reported: set[str] = set()
        self._ids = itertools.count(1)
        self.lock = threading.RLock()
        self.context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self.socket = self.context.socket(zmq.ROUTER)
        self.socket.linger = 0
        self.socket.router_mandatory = True
        self.socket.maxmsgsize = MAX_FRAME_BYTES
        self.descriptors = [self.socket.fileno()]
        self.peers: dict[bytes, Link] = {}
        self.closed = False

    def ask(
        self,
        ticket: Ticket,
        agents: tuple[str, ...],
        utterance: Utterance,
        history: History,
        expires: float,
    ) -> None:
        """Send an utterance on its way to these agents. Blocks only for stages placed inline."""
        for hop in self._routes.get(agents) or self._route(agents):
            self._start(ticket, hop, utterance, history, expires)

    def eta(self, utterance: Utterance, history: History, agent: str) -> float:
        """Estimate the seconds until an agent would vote."""
        total, hops, now = 0.0, self._route((agent,)), monotonic()
        with self.lock:
            self.drain()
            while hops:
                if link := self.links.get(hops[0].actor):
                    total += link.eta(utterance, history, now)
                hops = next(iter(hops[0].onward.values()), ())
        return total

    def warm(self, history: History) -> bool:
        """Have idle actors cache a history. Says whether all that need to now have it."""
        done = True
        with self.lock:
            for link in self.links.values():
                turns = history[-link.cached :] if link.cached else ()
                if link.ready and link.costs.uncached(turns):
                    if link.jobs:
                        done = False
                    else:
                        self._send(link, Warm(next(self._ids), turns), turns, monotonic() + _WARM_S)
            self.drain()
        return done

    def forget(self) -> None:
        """Have every actor empty its caches."""
        with self.lock:
            for link in self.links.values():
                link.costs.forget()
                self._send(link, Warm(next(self._ids), (), afresh=True), (), monotonic() + _WARM_S)
            self.drain()

    def warming(self) -> bool:
        """Say whether an actor with a cache has work in hand."""
        return any(link.jobs for link in self.links.values() if link.cached is not None)

    def drain(self, own: Ticket | None = None) -> None:
        """Take in whatever has arrived, and wake every caller with news, but for `own`."""
        socket = self.socket
        with self.lock:
            while not self.closed and socket.get(_EVENTS) & _POLLIN:  # type: ignore[operator]
                link = self.peers.get(socket.recv())
                frame = socket.recv()
                if link:  # otherwise it is from an earlier life of the actor
                    self._receive(link, frame, own)

    def abandon(self, link: Link) -> None:
        """Stop listening to an actor, and tell all who wait for it."""
        with self.lock:
            self.peers.pop(link.identity, None)
            link.ready = False
            while link.jobs:
                job = link.jobs.popleft()
                if job.ticket and job.hop:
                    self._deliver(job.ticket, job.hop, Reply(job.id), job.expires)
                    job.ticket.wake()

    def _route(self, agents: tuple[str, ...]) -> tuple[Hop, ...]:
        if agents not in self._routes:
            self._routes[agents] = plan(self._actors, agents)
        return self._routes[agents]

    def _start(
        self, ticket: Ticket, hop: Hop, utterance: Utterance, history: History, expires: float
    ) -> None:
        history = history[-hop.history :] if hop.history else ()
        now = monotonic()
        request = Request(
            next(self._ids), hop.stages, utterance, history, expires - now, now, tuple(hop.onward)
        )
        if pipeline := self._inline.get(hop.actor):
            self._deliver(ticket, hop, pipeline.run(request), expires)
            return
        link = self.links[hop.actor]
        with self.lock:
            if job := self._send(link, request, link.through_cache(utterance, history), expires):
                job.ticket, job.hop = ticket, hop
            else:
                self._deliver(ticket, hop, Reply(request.id), expires)
            self.drain(ticket)

    def _send(
        self, link: Link, message: Request | Warm, cached: History, expires: float
    ) -> Job | None:
        job = Job(message.id, None, None, monotonic(), expires, 0)
        if not (link.accepts() and self.post(link.identity, message)):
            return None
        if cached:
            job.work = link.costs.uncached(cached)
            link.costs.sent(cached)
        link.jobs.append(job)
        return job

    def post(self, identity: bytes, message: Message) -> bool:
        """Send without waiting, under the lock. Says whether the actor was there to take it."""
        frame = encode(message)
        try:
            self.socket.send(identity, _MORE)
            self.socket.send(frame, _DONTWAIT)
        except zmq.ZMQError:
            return False
        return True

    def _receive(self, link: Link, frame: bytes, own: Ticket | None) -> None:
        now = monotonic()
        try:
            message = decode(frame)
        except BusError as error:
            message = Failure(str(error))
        if isinstance(message, Reply):
            job = link.finish(message.id, now)
            if job and job.ticket and job.hop:
                self._deliver(job.ticket, job.hop, message, job.expires)
                if job.ticket is not own:
                    job.ticket.wake()
        elif isinstance(message, Failure):
            link.failure = message.reason
        link.ready = link.failure is None
        link.heard = now

    def _deliver(self, ticket: Ticket, hop: Hop, reply: Reply, expires: float) -> None:
        for stage in reply.errors:
            if stage not in self._reported:
                self._reported.add(stage)
                logger.warning(
                    "%s failed, and is not reported again: %r", stage, reply.errors[stage]
                )
        agents = hop.agents
        for stage, annotated in reply.annotations.items():
            for onward in hop.onward[stage]:
                agents = tuple(agent for agent in agents if agent not in onward.agents)
                self._start(ticket, onward, *annotated, expires)
        votes = reply.votes
        ticket.outcomes.extend([(agent, votes.get(agent)) for agent in agents])
