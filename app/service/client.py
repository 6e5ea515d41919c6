"""A recogniser that is served from elsewhere. The deadline is kept here, whatever servers do."""

import itertools
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from time import monotonic
from typing import Self

from msgspec.structs import replace

from uptake.bus.errors import BusError, InputError, Overloaded
from uptake.bus.link import Ticket
from uptake.bus.values import FLOOR_THRESHOLD, REPLY_THRESHOLD, Decision, History, Thresholds
from uptake.bus.waiting import LoopWaiter, ThreadWaiter, wait_for_news
from uptake.recognition.context import Call, Context
from uptake.recognition.dialogue import Dialogue
from uptake.service import access, protocol
from uptake.service.connections import Line, Lines, Pending
from uptake.service.subscription import standing

_MARGIN_SHARE, _MARGIN_S = 0.15, 0.003
_SECOND_TRY = 0.7  # of the time, after which a second server is asked too
_LONGEST_SILENCE_S = 5.0


class _Caller:
    """Sends each call to a server, and to another if the first refuses or stays silent."""

    def __init__(self, lines: Lines, info: protocol.Info, thresholds: Thresholds) -> None:
        self._lines, self._info, self._thresholds = lines, info, thresholds
        self._threads, self._loops = ThreadWaiter(lines), LoopWaiter(lines)
        self._ids = itertools.count(1)

    @property
    def closed(self) -> bool:
        return self._lines.closed

    def decide(self, call: Call) -> Decision:
        ticket = Ticket(self._threads.wake)
        with closing(self._steps(call, ticket)) as steps:
            while not isinstance(step := next(steps), Decision):
                self._threads.wait(ticket, step)
        return step

    async def adecide(self, call: Call) -> Decision:
        with self._loops.ticket() as (ticket, news), closing(self._steps(call, ticket)) as steps:
            while not isinstance(step := next(steps), Decision):
                await self._loops.wait(ticket, news, step)
        return step

    def noted(self, context: Context, history: History) -> None:
        """Do nothing: a server hears of a turn with the next call."""

    def _steps(self, call: Call, ticket: Ticket) -> Generator[float | Decision, None, None]:
        """Yield the times to wait until, and last the decision."""
        lines, number = self._lines, next(self._ids)
        closes = call.started + call.seconds - min(_MARGIN_SHARE * call.seconds, _MARGIN_S)
        replies = lines.pending.setdefault(number, Pending(ticket)).replies
        tried: list[Line] = []
        again = 0.0
        try:
            while not lines.closed:
                now = monotonic()
                ticket.take()
                for reply in replies:
                    if isinstance(reply, protocol.Decided):
                        yield self._decision(call, reply, now)
                refused = len(replies) == len(tried)
                if now < closes and (refused or now >= again):
                    left = closes - now
                    request = protocol.Tag(
                        number,
                        call.utterance,
                        call.history,
                        left,
                        self._info.model,
                        self._thresholds,
                    )
                    if line := lines.offer(request, tried):
                        for silent in tried[len(replies) :]:
                            silent.up = False
                        tried.append(line)
                        again = now + min(_SECOND_TRY * left, _LONGEST_SILENCE_S)
                        continue
                    again = closes
                if now >= closes or refused:
                    break
                yield min(again, closes)
            for silent in tried[len(replies) :]:
                silent.up = False
            yield self._without_a_decision(call, replies)
        finally:
            del lines.pending[number]

    def _decision(self, call: Call, reply: protocol.Decided, now: float) -> Decision:
        turns = zip((*call.history, call.utterance), reply.tags, strict=False)
        call.context.label([(turn, act) for turn, act in turns if act and turn.act is None])
        elapsed_ms, info = (now - call.started) * 1000, self._info
        fields = {name: getattr(reply, name) for name in protocol.OF_THE_DECISION}
        fields |= {"elapsed_ms": elapsed_ms, "leaves": info.acts, "branches": info.branches}
        return Decision(**fields)

    def _without_a_decision(
        self, call: Call, replies: Sequence[protocol.Decided | protocol.Error]
    ) -> Decision:
        for reply in replies:
            if isinstance(reply, protocol.Error):
                kind = {"overloaded": Overloaded, "invalid": InputError}.get(reply.code, BusError)
                raise kind(f"the server refused the request: {reply.message}")
        info = self._info
        confidence, act = max(zip(info.prior, info.acts, strict=True))
        elapsed_ms = (monotonic() - call.started) * 1000
        decision = Decision(
            act,
            confidence,
            info.acts,
            None,
            "no_vote",
            (),
            (),
            elapsed_ms,
            {},
            info.prior,
            info.acts,
            info.branches,
        )
        if not info.turn_taking:
            return decision
        # Not knowing what was said, it is safer to stop talking than to swallow a "stop".
        spoke = bool(call.utterance.text.strip())
        return replace(decision, takes_floor=spoke, expects_reply=False)


class Client:
    """What `connect` gives. It is used as a Recognizer is, and is safe across threads."""

    def __init__(
        self, addresses: Sequence[str], keys: access.Keys, timeout_s: float, thresholds: Thresholds
    ) -> None:
        self._lines, self._keys = Lines(addresses, keys), keys
        self._close = weakref.finalize(self, self._lines.close)
        lines = self._lines.lines
        self._wait(lambda: any(line.info for line in lines), timeout_s)
        self._wait(lambda: all(line.info for line in lines), min(timeout_s, 0.2))
        infos = [line.info for line in lines if line.info]
        if not infos or len({info.model for info in infos}) > 1:
            self.close()
            listed = ", ".join(addresses)
            raise BusError(
                f"the servers at {listed} have different models"
                if infos
                else f"no server answered at {listed}; start `uptake serve`, or check the keys"
            )
        self.agents, self.missing = infos[0].agents, ()
        self._caller = _Caller(self._lines, infos[0], thresholds)

    def dialogue(self) -> Dialogue:
        """Begin a dialogue. Its history is kept here, so any server can take its next turn."""
        return Dialogue(self._caller, Context(None), self)

    def status(self, timeout_s: float = 1.0) -> dict[str, protocol.StatusReport | None]:
        """Ask each server for its counts and times. One that doesn't answer has None."""
        for line in self._lines.lines:
            line.report = None
        asked = [line for line in self._lines.lines if self._lines.post(line, protocol.Status())]
        self._wait(lambda: all(line.report for line in asked), timeout_s)
        return {line.address: line.report for line in self._lines.lines}

    def health(self) -> dict[str, protocol.ActorReport]:
        """StatusReport on each server, and on each of its workers."""
        health = {}
        for address, report in self.status().items():
            health[address] = protocol.ActorReport(report is not None, 0, None)
            health |= (
                {f"{address} {n}": each for n, each in report.actors.items()} if report else {}
            )
        return health

    def watch(self) -> Iterator[protocol.Observed]:
        """Yield the decisions of the first server as they are made. A slow reader misses some."""
        address = self._lines.lines[0].address
        for _, message in standing(address, self._keys, protocol.Subscribe()):
            if isinstance(message, protocol.Observed):
                yield message

    def settle(self, timeout_s: float = 0.1) -> None:
        """Do nothing: a server fills its caches in its own time."""

    def close(self) -> None:
        """Hang up."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait(self, done: Callable[[], bool], seconds: float) -> None:
        until = monotonic() + seconds
        while not (done() or self._lines.closed) and monotonic() < until:
            self._lines.greet()
            wait_for_news(self._lines, 0.005)


def connect(
    address: str | Sequence[str] | None = None,
    *,
    keys: access.Keys = None,
    timeout_s: float = 5.0,
    floor_threshold: float = FLOOR_THRESHOLD,
    reply_threshold: float = REPLY_THRESHOLD,
) -> Client:
    """Connect to `uptake serve`, or to several with one model. Raises BusError if none answers."""
    addresses = (
        [address] if isinstance(address, str) else list(address or [access.default_address()])
    )
    return Client(addresses, keys, timeout_s, Thresholds(floor_threshold, reply_threshold))
