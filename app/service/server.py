"""The server: one thread that drives the engine for many clients.

It runs the fast agents itself, on a batch of requests at a time, and sets a request aside only
while a slow agent works on it. When requests queue up, it stops waking slow agents. When one
couldn't be served in time, it is refused at once.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from time import monotonic
from typing import Self

import zmq
from msgspec.structs import replace

from uptake.agents.model.lineup import Lineup
from uptake.agents.model.model import Model
from uptake.bus.errors import InputError
from uptake.bus.events import OnEvent, Reporter
from uptake.bus.messages import encode
from uptake.bus.sockets import Socket
from uptake.bus.values import Decision, History, Utterance
from uptake.bus.waiting import Wakeup, readable
from uptake.recognition import catalogue
from uptake.recognition.actors import Actors
from uptake.recognition.engine import Call, Engine, OpenCall, history_act
from uptake.service import access, protocol
from uptake.service.intake import Intake, Queued
from uptake.service.remote_agents import RemoteAgents, ServerTransport
from uptake.service.statistics import Statistics, percentiles

_BATCH = 32
_SHED_S = 0.05  # for how long after a backlog no slow agent is woken
_OBSERVER_S = 3.0
_for_the_wire = attrgetter(*protocol.OF_THE_DECISION)


class Server:
    """Serves a model to clients of `uptake.connect`, or of any program that speaks the protocol.

    It listens from the moment it is made. `run` serves until `stop` is called from any thread.
    """

    def __init__(
        self,
        model: str | Path | Model = "conversation",
        address: str | None = None,
        *,
        keys: access.Keys = None,
        agents: Sequence[str] | None = None,
        policy: str = "cascade",
        share_text: bool = False,
        on_event: OnEvent | None = None,
    ) -> None:
        """Raises an UptakeError if the address is unsafe or in use, or an agent can't start."""
        with ExitStack() as stack:
            context: zmq.Context[Socket] = stack.enter_context(zmq.Context())
            self._socket = stack.enter_context(context.socket(zmq.ROUTER))
            allowed = access.AllowedKeys(Path(keys)) if keys else None
            self._intake = Intake(self._socket, allowed)
            address = address or access.default_address()
            self.address = stack.enter_context(access.listening(self._socket, address, allowed))
            self._model, report = catalogue.find(model), Reporter(on_event)
            self._lineup = Lineup(self._model, agents)
            self._actors = Actors.start(self._lineup, "inline", policy, report)
            stack.callback(self._actors.close)
            self._engine = Engine(self._lineup, report, policy)
            self._stack = stack.pop_all()
        self._remote = RemoteAgents(self._lineup, self._intake.send)
        self._transport = ServerTransport(self._lineup, self._actors.hub, self._remote)
        self._remote_names = self._remote.names
        self._observers: dict[bytes, float] = {}
        self._waiting: list[tuple[Queued, OpenCall]] = []
        self._statistics, self._wakeup = Statistics(), Wakeup()
        self._share_text, self._stopping = share_text, False

    def run(self) -> None:
        """Serve, in this thread."""
        intake, hub, transport = self._intake, self._actors.hub, self._transport
        descriptors = [self._socket.fileno(), self._wakeup.descriptor, *hub.descriptors]
        while not self._stopping:
            for peer, message in intake.read():
                self._handle(peer, message)
            self._follow_remote_agents(now := monotonic())
            if batch := intake.next(_BATCH):
                if intake.queued:
                    transport.shed_until = now + _SHED_S
                self._open(batch, now)
                intake.cost += 0.02 * (min((monotonic() - now) / len(batch), 1e-3) - intake.cost)
            due = self._resume() if self._waiting else math.inf
            if not (intake.queued or intake.has_input):
                if now > transport.shed_until:
                    self._actors.supervisor.warm_now()
                ready = readable(descriptors, max(min(due - monotonic(), protocol.BEAT_S), 0.0))
                if self._wakeup.descriptor in ready:
                    self._wakeup.clear()
                if hub.descriptors[0] in ready:
                    hub.drain()

    def stop(self) -> None:
        """Make `run` return."""
        self._stopping = True
        self._wakeup.set()

    def close(self) -> None:
        """Stop the agents, and stop listening. Call it after `run` has returned."""
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _handle(self, peer: bytes, message: protocol.ToServer) -> None:
        """Act on any message but a request for a decision."""
        now = monotonic()
        try:
            if isinstance(message, protocol.Answer):
                self._remote.take(peer, message, now)
            elif isinstance(message, protocol.Join):
                self._remote.join(peer, message, now)
            elif isinstance(message, protocol.Subscribe):
                self._observers[peer] = now + _OBSERVER_S
            elif isinstance(message, protocol.Leave):
                self._remote.leave(peer)
                self._observers.pop(peer, None)
            else:
                hello = isinstance(message, protocol.Hello)
                self._intake.send(peer, self._info() if hello else self._status())
        except InputError as error:
            self._intake.refuse(peer, "invalid", str(error), getattr(message, "id", None))

    def _follow_remote_agents(self, now: float) -> None:
        if self._remote.names:
            self._remote.drop_silent(now)
        if self._remote_names is not self._remote.names:
            self._remote_names = self._remote.names
            self._engine.set_remote(self._remote_names)

    def _open(self, batch: list[Queued], now: float) -> None:
        """Open the calls of a batch together, and answer those that need no slow agent."""
        accepted, calls = [], []
        for queued in batch:
            if call := self._call(queued, now):
                accepted.append(queued)
                calls.append(call)
        racing, replies = [], []
        for queued, call, decision in zip(accepted, calls, self._engine.settle(calls), strict=True):
            if decision:
                replies.append(self._reply(queued, call.utterance, call.history, decision))
            else:
                racing.append((queued, call))
        opened = self._engine.open([call for _, call in racing], self._transport, self._wakeup.set)
        self._send(replies)
        self._waiting += self._advance(zip((queued for queued, _ in racing), opened, strict=True))

    def _call(self, queued: Queued, now: float) -> Call | None:
        """Prepare a request's call, or refuse it."""
        request = queued.request
        if request.model not in (None, self._model.manifest.revision):
            refusal = "wrong_model", "the server has another model now"
        elif now > queued.arrived + request.time_left:
            refusal = "overloaded", "its time ran out in the queue"
        else:
            if request.policy:
                self._actors.start_for(request.policy)
            # Reading the request has checked all that `prepare` does, so this can't raise.
            prepared = self._engine.prepare(request.utterance, request.history)
            return Call(
                *prepared, queued.arrived, request.time_left, request.policy, request.thresholds
            )
        self._intake.refuse(queued.peer, *refusal, request.id)
        return None

    def _resume(self) -> float:
        """Advance the calls that wait for slow agents. Gives the time when the next one is due."""
        self._actors.hub.drain()
        self._waiting = self._advance(self._waiting)
        return min((call.race.closes for _, call in self._waiting), default=math.inf)

    def _advance(self, calls: Iterable[tuple[Queued, OpenCall]]) -> list[tuple[Queued, OpenCall]]:
        """Advance these calls, answer those that are decided, and list those that still wait."""
        waiting, replies = [], []
        for queued, call in calls:
            if decision := self._engine.advance(call, self._transport):
                replies.append(
                    self._reply(queued, call.race.utterance, call.race.history, decision)
                )
            else:
                waiting.append((queued, call))
        self._send(replies)
        return waiting

    def _send(self, replies: list[tuple[bytes, bytes]]) -> None:
        for reply in replies:  # sent back to back, they wake ZeroMQ's thread only once
            self._intake.send_frame(*reply)

    def _reply(
        self, queued: Queued, utterance: Utterance, history: History, decision: Decision
    ) -> tuple[bytes, bytes]:
        """Give the peer and the frame of a call's reply, and note its decision."""
        tags = [turn.act for turn in history]
        tags.append(utterance.act or history_act(decision))
        message = protocol.Decided(queued.request.id, tags, *_for_the_wire(decision))
        self._statistics.add(decision)
        if (
            self._engine.arbiter.slow
            and not utterance.interim
            and monotonic() > self._transport.shed_until
        ):
            self._actors.supervisor.warm_later(hash(utterance.text), (*history, utterance))
        if self._observers:
            self._tell_observers(message, utterance.text)
        return queued.peer, encode(message)

    def _tell_observers(self, decided: protocol.Decided, text: str) -> None:
        if self._share_text:
            event = protocol.Observed(decided, text)
        elif decided.reason == "given":  # a given act may be any words
            return
        else:  # slots and segments are the speaker's words too, and so may a history's acts be
            event = protocol.Observed(replace(decided, slots={}, tags=[], segments=None))
        now = monotonic()
        for peer, until in list(self._observers.items()):
            if now > until or not self._intake.send(peer, event):
                del self._observers[peer]

    def _info(self) -> protocol.Info:
        model = self._model
        return protocol.Info(
            model.manifest.revision,
            model.acts.leaves,
            model.acts.branches,
            model.pool.prior,
            tuple(dict.fromkeys((*self._lineup.agents, *self._remote.names))),
            model.turn_taking is not None,
        )

    def _status(self) -> protocol.StatusReport:
        statistics, joined, pooled = self._statistics, self._remote.names, self._model.pool.agents
        running = set(self._lineup.agents) - set(self._actors.standby)
        agents = {
            name: statistics.agent(name, joined[name] + (name in running), name in pooled)
            for name in self._info().agents
        }
        actors = {
            name: protocol.ActorReport(each.ready, each.restarts, each.pid)
            for name, each in self._actors.supervisor.health().items()
        }
        return protocol.StatusReport(
            monotonic() - statistics.started,
            statistics.reasons.total(),
            dict(self._intake.errors),
            dict(statistics.reasons),
            self._intake.queued,
            *percentiles(statistics.times),
            agents,
            actors,
        )
