"""How a client gets one decision from its servers. It keeps the deadline, whatever they do.

1. The request goes to the next server in turn. While none takes it, it is offered again.
2. If that server refuses, or is silent for most of the time, the next one gets it too.
3. If a server has another model now, the request is sent again once that model is known.
4. The first decision wins. With none by the deadline, a refusal is raised. If there was no refusal
   either, the answer is the prior's, with the reason `no_vote`.
"""

import itertools
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from time import monotonic

from msgspec.structs import replace

from uptake.agents.features.lexical import CONTEXT
from uptake.bus.errors import BusError, InputError, Overloaded, UptakeError
from uptake.bus.link import Ticket
from uptake.bus.system import PerProcess
from uptake.bus.validation import checked_utterance
from uptake.bus.values import HISTORY, Decision, History, Thresholds, Utterance
from uptake.recognition.context import NOTHING, Context
from uptake.recognition.engine import Call
from uptake.service import protocol
from uptake.service.connections import Connection, Connections, Pending, SentRequest

_MARGIN_SHARE, _MARGIN_S = 0.15, 0.003
_SECOND_TRY = 0.7  # of the time, after which a second server is asked too
_LONGEST_SILENCE_S = 5.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.0005, 0.05  # between offers that no server takes
_CATCH_UP_S = 0.1
_REFUSALS = {"overloaded": Overloaded, "invalid": InputError}
_OTHER_MODEL = protocol.Error("wrong_model", "it has another model now; try again")


class ServerDriver:
    """Makes a dialogue's decisions by asking servers."""

    def __init__(self, connections: PerProcess[Connections], thresholds: Thresholds) -> None:
        self._connections, self._thresholds = connections, thresholds
        self._ids = itertools.count(1)

    def prepare(self, utterance: Utterance, history: History) -> tuple[Utterance, History]:
        """Check an utterance. The server tags the history."""
        return checked_utterance(utterance), history

    def decide(self, call: Call, context: Context) -> Decision:
        """Block until the decision."""
        connections = self._connections.get()
        ticket = Ticket(connections.threads.wake)
        with closing(self._steps(connections, call, context, ticket)) as steps:
            while not isinstance(step := next(steps), Decision):
                connections.threads.wait(ticket, step)
        return step

    async def adecide(self, call: Call, context: Context) -> Decision:
        """Suspend until the decision."""
        connections = self._connections.get()
        with connections.loops.waiting() as task:
            ticket = Ticket(task.wake)
            with closing(self._steps(connections, call, context, ticket)) as steps:
                while not isinstance(step := next(steps), Decision):
                    await task.wait(ticket, step)
        return step

    def added(self, context: Context) -> None:
        """Have a server tag the added turns, if the turns that they depend on are about to be lost.

        Otherwise they are tagged with the next call. Only a long run of added turns needs this.
        """
        history = context.history
        if len(history) == HISTORY and not all(turn.act for turn in history[: CONTEXT + 1]):
            with suppress(UptakeError):
                if any(each.up for each in self._connections.get().all):
                    self.decide(Call(NOTHING, history, monotonic(), _CATCH_UP_S), context)

    def _steps(
        self, connections: Connections, call: Call, context: Context, ticket: Ticket
    ) -> Generator[float | Decision, None, None]:
        """Yield the times to wait until, and last the decision."""
        number, pause, again = next(self._ids), _FIRST_PAUSE_S, 0.0
        closes = call.started + call.seconds - min(_MARGIN_SHARE * call.seconds, _MARGIN_S)
        replies = connections.pending.setdefault(number, Pending(ticket)).replies
        sent: dict[Connection, SentRequest] = {}

        def request(info: protocol.Info) -> protocol.Tag:
            history = context.history_for(info.model, call.utterance)
            options = info.model, self._thresholds, call.policy
            return protocol.Tag(number, call.utterance, history, closes - now, *options)

        try:
            while not connections.closed:
                now = monotonic()
                ticket.take()
                for connection, reply in list(replies.items()):
                    if isinstance(reply, protocol.Decided):
                        yield _decision(call, context, reply, sent[connection])
                    elif reply.code == "wrong_model":
                        del replies[connection], sent[connection]
                        again = 0.0
                silent = [connection for connection in sent if connection not in replies]
                if now >= closes:
                    break
                if now >= again or (sent and not silent):
                    if taken := connections.offer(request, sent):
                        _mark_down(silent)
                        sent[taken.connection] = taken
                        again = now + min(_SECOND_TRY * (closes - now), _LONGEST_SILENCE_S)
                        continue
                    if sent and not silent:
                        break
                    again, pause = now + pause, min(2 * pause, _LONGEST_PAUSE_S)
                yield min(again, closes)
            _mark_down(connection for connection in sent if connection not in replies)
            refusals = [reply for reply in replies.values() if isinstance(reply, protocol.Error)]
            for refusal in refusals or [_OTHER_MODEL for each in connections.all if each.stale]:
                kind = _REFUSALS.get(refusal.code, BusError)
                raise kind(f"the server refused the request: {refusal.message}")
            yield _no_vote(call, connections.info)
        finally:
            del connections.pending[number]


def _mark_down(silent: Iterable[Connection]) -> None:
    for connection in silent:
        connection.up = False


def _decision(call: Call, context: Context, reply: protocol.Decided, sent: SentRequest) -> Decision:
    for turn, act in zip((*sent.request.history, call.utterance), reply.tags, strict=False):
        if not turn.act:
            context.label(turn, act)
    fields = {name: getattr(reply, name) for name in protocol.OF_THE_DECISION}
    fields["elapsed_ms"] = (monotonic() - call.started) * 1000
    return Decision(**fields, leaves=sent.info.acts, branches=sent.info.branches)


def _no_vote(call: Call, info: protocol.Info) -> Decision:
    confidence, act = max(zip(info.prior, info.acts, strict=True))
    decision = Decision(
        act=act,
        confidence=confidence,
        candidates=info.acts,
        agent=None,
        reason="no_vote",
        votes=(),
        missed=(),
        elapsed_ms=(monotonic() - call.started) * 1000,
        slots={},
        odds=info.prior,
        leaves=info.acts,
        branches=info.branches,
    )
    if not info.turn_taking:
        return decision
    # Not knowing what was said, it is safer to stop talking than to swallow a "stop".
    return replace(decision, takes_floor=bool(call.utterance.text.strip()), expects_reply=False)
