"""One thread that serves a model to many clients.

It runs the fast agents itself, a batch at a time, and parks a request only while a slow agent
thinks. When requests queue up, it stops waking slow agents. When one couldn't be served in time, it
is refused at once.
"""

import math
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from operator import attrgetter
from pathlib import Path
from time import monotonic
from typing import Self

import zmq
from msgspec.structs import replace

from uptake.agents.arbiter.race import Arbiter, Ask, Race
from uptake.agents.model.lineup import Lineup
from uptake.bus.errors import InputError
from uptake.bus.link import Ticket
from uptake.bus.values import Decision, History, Utterance, ranked
from uptake.bus.waiting import Wakeup, readable
from uptake.recognition.recognizer import Recognizer
from uptake.service import access, protocol
from uptake.service.intake import Intake, Waiting
from uptake.service.remote_agents import RemoteAgents
from uptake.service.statistics import Statistics, percentiles

_BATCH = 32
_SHED_S = 0.05  # for how long after a backlog no slow agent is woken
_OBSERVER_S = 3.0
_for_the_wire = attrgetter(*protocol.OF_THE_DECISION)


class _Case:
    """A request on its way to a decision."""

    __slots__ = ("history", "race", "ticket", "utterance", "waiting")

    ticket: Ticket

    def __init__(
        self, waiting: Waiting, utterance: Utterance, history: History, race: Race
    ) -> None:
        self.waiting, self.utterance, self.history, self.race = waiting, utterance, history, race


class Server:
    """Listens from the moment it is made. `run` serves until `stop` is called from any thread."""

    def __init__(
        self,
        model: str | Path = "conversation",
        address: str | None = None,
        *,
        keys: access.Keys = None,
        agents: Sequence[str] | None = None,
        policy: str = "cascade",
        share_text: bool = False,
    ) -> None:
        """Raises an UptakeError if the address is unsafe or in use, or an agent can't start."""
        with ExitStack() as stack:
            context: zmq.Context[access.Socket] = stack.enter_context(zmq.Context())
            self._socket = stack.enter_context(context.socket(zmq.ROUTER))
            self._intake = Intake(self._socket)
            address = address or access.default_address()
            self.address = stack.enter_context(access.listening(self._socket, address, keys))
            self._recognizer = Recognizer(model, agents=agents, placement="inline", policy=policy)
            stack.enter_context(self._recognizer)
            self._model, self._referee = self._recognizer.model, self._recognizer.referee
            self._lineup = Lineup(self._model, agents)
            self._stack = stack.pop_all()
        self._arbiter, self._share_text = self._referee.arbiter, share_text
        self._remote = RemoteAgents(self._model, self._lineup.fast, self._intake.send)
        self._names = self._remote.names
        self._observers: dict[bytes, float] = {}
        self._parked: set[_Case] = set()
        self._woken: deque[_Case] = deque()
        self._statistics, self._bell = Statistics(), Wakeup()
        self._shed_until, self._stopping = 0.0, False

    def run(self) -> None:
        """Serve, in this thread."""
        front, hub = self._intake, self._referee.hub
        descriptors = [self._socket.fileno(), self._bell.descriptor, *hub.descriptors]
        while not self._stopping:
            for peer, message in front.take_in():
                self._handle(peer, message)
            self._remote.sweep(now := monotonic())
            if self._names is not self._remote.names:
                self._line_up()
            if batch := front.next(_BATCH):
                if front.queued:
                    self._shed_until = now + _SHED_S
                self._begin(batch)
                front.cost += 0.02 * (min((monotonic() - now) / len(batch), 1e-3) - front.cost)
            closes = self._resume() if self._parked else math.inf
            if not (front.queued or self._woken or front.has_mail):
                if now > self._shed_until:
                    self._referee.supervisor.warm_now()
                rung = readable(descriptors, max(min(closes - monotonic(), protocol.BEAT_S), 0.0))
                if self._bell.descriptor in rung:
                    self._bell.answer()
                if hub.descriptors[0] in rung:
                    hub.drain()
            if not self._parked:
                self._woken.clear()

    def stop(self) -> None:
        """Make `run` return."""
        self._stopping = True
        self._bell.ring()

    def close(self) -> None:
        """Stop the agents, and stop listening. Call it after `run` has returned."""
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _handle(self, peer: bytes, message: protocol.ToServer) -> None:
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
                self._intake.send(peer, self._info() if hello else self._report())
        except InputError as error:
            self._intake.refuse(peer, "invalid", str(error), getattr(message, "id", None))

    def _line_up(self) -> None:
        """Make an arbiter that knows the present members. Races under way keep their own."""
        own, self._names = self._referee.arbiter, self._remote.names
        source = {name: name for name in self._names} | dict(own.source)
        fast, fallback = own.opening.agents, own.fallback.agents
        self._arbiter = Arbiter(own.acts, own.pool, fast, source, fallback, own.policy)

    def _begin(self, batch: list[Waiting]) -> None:
        now, arbiter = monotonic(), self._arbiter
        cases = [case for waiting in batch if (case := self._open(waiting, now))]
        featured = [self._model.features(case.utterance, case.history)[0] for case in cases]
        fast = arbiter.opening.agents
        columns = [self._model.learner(agent).votes(featured) for agent in fast]
        beliefs = arbiter.pool.believe_many(fast, columns, len(cases))
        for case, belief, *votes in zip(cases, beliefs, *columns, strict=True):
            eta = partial(self._eta, case)
            slow = case.race.start(eta).agents[len(fast) :]
            action = case.race.step(zip(fast, votes, strict=True), monotonic(), eta, belief)
            if isinstance(action, Decision):
                self._answer(case, action)
            else:
                case.ticket = Ticket(partial(self._wake, case))
                self._drive(case, Ask(slow) if slow else action)

    def _open(self, waiting: Waiting, now: float) -> _Case | None:
        """Check a request, and answer it if it needs no agent."""
        request, refuse = waiting.request, self._intake.refuse
        if request.model not in (None, self._model.manifest.revision):
            refuse(waiting.peer, "wrong_model", "the server has another model now", request.id)
            return None
        if now > waiting.arrived + request.time_left:
            refuse(waiting.peer, "overloaded", "its time ran out in the queue", request.id)
            return None
        try:
            utterance, history = self._completed(request.utterance, request.history)
        except InputError as error:
            refuse(waiting.peer, "invalid", str(error), request.id)
            return None
        race = Race(self._arbiter, waiting.arrived, request.time_left)
        case = _Case(waiting, utterance, history, race)
        if silence := self._arbiter.for_silence(utterance):
            self._answer(case, silence)
            return None
        return case

    def _completed(self, utterance: Utterance, history: History) -> tuple[Utterance, History]:
        """Rank any n-best lists, and tag the earlier turns that have no act."""
        if utterance.nbest:
            nbest = ranked(utterance.nbest)
            utterance = replace(utterance, text=nbest[0].text, nbest=nbest)
        for place, turn in enumerate(history):
            if turn.act is None or turn.nbest:
                turn = replace(turn, nbest=ranked(turn.nbest))
                turn = replace(turn, act=turn.act or self._model.tbl_act(turn, history[:place]))
                history = (*history[:place], turn, *history[place + 1 :])
        return utterance, history

    def _drive(self, case: _Case, action: Ask | Decision) -> None:
        race, ticket = case.race, case.ticket
        while isinstance(action, Ask):
            self._ask(case, action)
            if not ticket.outcomes and race.pending and monotonic() < race.closes:
                self._parked.add(case)
                return
            action = race.step(ticket.take(), monotonic(), partial(self._eta, case))
        self._parked.discard(case)
        self._answer(case, action)

    def _ask(self, case: _Case, ask: Ask) -> None:
        own, now = [], monotonic()
        for agent in ask.agents:
            seconds, link = self._remote.quickest(agent, now)
            if link and not ask.directly and seconds <= self._own_eta(case, agent):
                self._remote.ask(
                    link, case.ticket, case.utterance, case.history, now, case.race.expires
                )
            elif ask.directly or agent in self._lineup.agents:
                own.append(agent)
            else:
                case.ticket.outcomes.append((agent, None))
        self._referee.ask(
            Ask(tuple(own), ask.directly), case.race, case.ticket, case.utterance, case.history
        )

    def _resume(self) -> float:
        """Step the races that have news or are due. Gives the time when the next one is."""
        self._referee.hub.drain()
        now, woken = monotonic(), {self._woken.popleft() for _ in range(len(self._woken))}
        for case in [c for c in self._parked if c in woken or now >= c.race.closes]:
            self._drive(case, Ask())
        return min((case.race.closes for case in self._parked), default=math.inf)

    def _wake(self, case: _Case) -> None:
        self._woken.append(case)
        self._bell.ring()  # the supervisor's thread may have drained the hub

    def _eta(self, case: _Case, agent: str) -> float:
        if (now := monotonic()) < self._shed_until:
            return math.inf
        return min(self._remote.quickest(agent, now)[0], self._own_eta(case, agent))

    def _own_eta(self, case: _Case, agent: str) -> float:
        if agent not in self._lineup.agents:
            return math.inf
        return self._referee.hub.eta(case.utterance, case.history, agent)

    def _answer(self, case: _Case, decision: Decision) -> None:
        request, utterance, history = case.waiting.request, case.utterance, case.history
        if turn_taking := self._model.turn_taking:
            decision = turn_taking(decision, utterance, history, request.thresholds)
        votes = decision.votes
        tags = [turn.act for turn in history]
        tags.append(votes[0].act if votes and votes[0].agent == "tbl" else None)
        message = protocol.Decided(request.id, tags, *_for_the_wire(decision))
        self._intake.send(case.waiting.peer, message)
        self._statistics.add(decision)
        if self._arbiter.source and not (utterance.interim or monotonic() < self._shed_until):
            self._referee.supervisor.warm_later(hash(utterance.text), (*history, utterance))
        if self._observers:
            self._tell_observers(message, utterance.text)

    def _tell_observers(self, decided: protocol.Decided, text: str) -> None:
        if self._share_text:
            event = protocol.Observed(decided, text)
        else:  # slots are the speaker's words too, and a given act may be anything
            event = protocol.Observed(replace(decided, slots={}, tags=[]))
        now = monotonic()
        for peer, until in list(self._observers.items()):
            if now > until or not self._intake.send(peer, event):
                del self._observers[peer]

    def _info(self) -> protocol.Info:
        model, prior = self._model, self._model.pool.believe({})
        return protocol.Info(
            model.manifest.revision,
            model.acts.leaves,
            model.acts.branches,
            (prior.odds[0] / prior.totals[0]).tolist(),
            tuple(dict.fromkeys((*self._lineup.agents, *self._remote.names))),
            model.turn_taking is not None,
        )

    def _report(self) -> protocol.StatusReport:
        tally, joined, pooled = self._statistics, self._remote.names, self._model.pool.agents
        agents = {
            name: tally.agent(name, joined[name] + (name in self._lineup.agents), name in pooled)
            for name in self._info().agents
        }
        health = self._recognizer.health().items()
        return protocol.StatusReport(
            monotonic() - tally.started,
            tally.reasons.total(),
            dict(self._intake.errors),
            dict(tally.reasons),
            self._intake.queued,
            *percentiles(tally.times),
            agents,
            {
                name: protocol.ActorReport(each.ready, each.restarts, each.pid)
                for name, each in health
            },
        )
