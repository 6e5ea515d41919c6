"""The caller's end of the bus: one ROUTER socket, shared under a lock by all who wait on it.

No thread reads the socket in the background. Whoever is waiting reads it, and puts other callers'
outcomes on their tickets, so a deadline depends on no thread but the caller's own. ZeroMQ's
descriptor signals only a change of state, and a send can swallow that signal, so whoever sends also
reads before letting go of the lock.
"""

import itertools
import threading
from collections.abc import Iterable, Sequence
from time import monotonic

import zmq

from uptake.bus.errors import BusError
from uptake.bus.events import OnEvent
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
from uptake.bus.sockets import has_input, send_to
from uptake.bus.values import History, Utterance

_WARM_S = 1.0


class Hub:
    """Sends requests to the actors, and turns their replies into outcomes.

    Every agent that is asked gets exactly one outcome. If its actor hangs, the outcome comes when
    the supervisor gives up on it. `changed` is set when the supervisor has something to do.
    """

    def __init__(self, actors: Sequence[ActorSpec], report: OnEvent) -> None:
        self._actors, self.report = actors, report
        self._inline = {a.name: Pipeline(a.stages) for a in actors if a.place == "inline"}
        self.links = {actor.name: Link(actor) for actor in actors if actor.place != "inline"}
        self._routes: dict[tuple[str, ...], tuple[Hop, ...]] = {}
        self._ids = itertools.count(1)
        self.lock, self.changed = threading.RLock(), threading.Event()
        self.context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self.socket = self.context.socket(zmq.ROUTER)
        self.socket.linger = 0
        self.socket.router_mandatory = True
        self.socket.maxmsgsize = MAX_FRAME_BYTES
        self.descriptors = [self.socket.fileno()]
        self.peers: dict[bytes, Link] = {}
        self.closed = False

    def want(self, agents: Iterable[str]) -> None:
        """Have the supervisor start the actors that these agents need. It doesn't wait for them."""
        for agent in agents:
            for link in self._links_to(agent):
                if not link.wanted:
                    link.wanted = True
                    self.changed.set()

    def stands_by(self, agent: str) -> bool:
        """Say whether an agent needs an actor that nobody has wanted yet."""
        return not all(link.wanted for link in self._links_to(agent))

    def ask(
        self,
        ticket: Ticket,
        agents: tuple[str, ...],
        utterance: Utterance,
        history: History,
        expires: float,
    ) -> None:
        """Send an utterance to these agents. It blocks only for stages that are placed inline."""
        for hop in self._routes.get(agents) or self._route(agents):
            self._start(ticket, hop, utterance, history, expires)

    def eta(self, utterance: Utterance, history: History, agent: str) -> float:
        """Estimate the seconds until an agent would vote."""
        with self.lock:
            self.drain()
            now = monotonic()
            return sum(link.eta(utterance, history, now) for link in self._links_to(agent))

    def warm(self, history: History) -> bool:
        """Have idle actors cache a history. Says whether all that need it now have it."""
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
        """Say whether an actor with a cache is still at work."""
        return any(link.jobs for link in self.links.values() if link.cached is not None)

    def idle(self) -> bool:
        """Say whether every actor that is wanted is ready, and owes no reply."""
        return all(link.ready and not link.jobs for link in self.links.values() if link.wanted)

    def drain(self, own: Ticket | None = None) -> None:
        """Read whatever has arrived, and wake each caller that got an outcome, except `own`."""
        socket = self.socket
        with self.lock:
            while not self.closed and has_input(socket):
                link = self.peers.get(socket.recv())
                frame = socket.recv()
                if link:  # otherwise it is from an actor that has since been replaced
                    self._receive(link, frame, own)

    def abandon(self, link: Link) -> None:
        """Stop listening to an actor, and tell every caller that waits for it."""
        with self.lock:
            self.peers.pop(link.identity, None)
            link.ready = False
            self._release(link)
            while link.jobs:
                job = link.jobs.popleft()
                if job.ticket and job.hop:
                    self._deliver(job.ticket, job.hop, Reply(job.id), job.expires)
                    job.ticket.wake()

    def post(self, identity: bytes, message: Message) -> bool:
        """Send without waiting, under the lock. Says whether the actor was there to take it."""
        try:
            send_to(self.socket, identity, encode(message))
        except zmq.ZMQError:
            return False
        return True

    def _route(self, agents: tuple[str, ...]) -> tuple[Hop, ...]:
        if agents not in self._routes:
            self._routes[agents] = plan(self._actors, agents)
        return self._routes[agents]

    def _links_to(self, agent: str) -> Iterable[Link]:
        """Yield the actors that a request passes through on its way to one agent."""
        hops = self._route((agent,))
        while hops:
            if link := self.links.get(hops[0].actor):
                yield link
            hops = next(iter(hops[0].onward.values()), ())

    def _start(
        self, ticket: Ticket, hop: Hop, utterance: Utterance, history: History, expires: float
    ) -> None:
        history = history[-hop.history :] if hop.history else ()
        now = monotonic()
        request = Request(
            next(self._ids), hop.stages, utterance, history, expires - now, now, tuple(hop.onward)
        )
        if pipeline := self._inline.get(hop.actor):
            self._deliver(ticket, hop, pipeline.serve(request), expires)
            return
        link = self.links[hop.actor]
        with self.lock:
            if job := self._send(link, request, link.through_cache(utterance, history), expires):
                job.ticket, job.hop = ticket, hop
            elif link.holds():
                link.held.append((ticket, hop, utterance, history, expires))
            else:
                self._deliver(ticket, hop, Reply(request.id), expires)
            self.drain(ticket)

    def _release(self, link: Link) -> None:
        """Pass on the requests that waited for an actor, now that it has started or failed."""
        link.new, held, link.held = False, link.held, []
        for request in held:
            self._start(*request)
            request[0].wake()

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

    def _receive(self, link: Link, frame: bytes, own: Ticket | None) -> None:
        now = monotonic()
        try:
            message = decode(frame)
        except BusError as error:
            message = Failure(str(error))
        job = link.finish(message.id, now) if type(message) is Reply else None
        link.heard, link.excused = now, 0.0
        if type(message) is Failure:
            link.failure = message.reason
        if link.ready != (link.failure is None) or link.new:
            link.ready = link.failure is None
            self.changed.set()
            self._release(link)
        if job and job.ticket and job.hop and type(message) is Reply:
            self._deliver(job.ticket, job.hop, message, job.expires)
            if job.ticket is not own:
                job.ticket.wake()

    def _deliver(self, ticket: Ticket, hop: Hop, reply: Reply, expires: float) -> None:
        for failure in reply.failures:
            self.report(failure)
        agents = hop.agents
        for stage, annotated in reply.annotations.items():
            for onward in hop.onward[stage]:
                agents = tuple(agent for agent in agents if agent not in onward.agents)
                self._start(ticket, onward, *annotated, expires)
        votes = reply.votes
        ticket.outcomes.extend([(agent, votes.get(agent)) for agent in agents])
