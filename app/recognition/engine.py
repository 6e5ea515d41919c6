"""The engine, which takes an utterance to its Decision. Every way of tagging goes through it.

A driver calls `prepare` on an utterance, `open` on one call or many, and then `advance` until each
has its Decision. Between those it waits, and drivers differ only in how: `tag` blocks, `atag`
suspends, batch tagging runs the agents itself, and the server serves its other clients. A driver
with many calls first lets `settle` decide, in bulk, those that need no race.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from time import monotonic

from msgspec import Struct

from uptake.agents.arbiter.arbiter import checked_policy
from uptake.agents.arbiter.decider import Counted
from uptake.agents.arbiter.race import Race
from uptake.agents.model.lineup import Lineup
from uptake.agents.text import is_silent
from uptake.bus.events import Reporter, Voted
from uptake.bus.link import Ticket
from uptake.bus.pipeline import Outputs
from uptake.bus.validation import checked_utterance
from uptake.bus.values import Decision, History, RawVote, Thresholds, Utterance
from uptake.recognition.transport import InlineAgents, Transport

_USUAL_THRESHOLDS = Thresholds()
_WORTH_POOLING = 6  # the fewest calls for which pooling them together is quicker


class Call(Struct, gc=False):
    """A prepared utterance to be tagged. It began at `started`, and may take `seconds`.

    `policy` and `thresholds` replace the engine's own. `outputs` has the results of any stages that
    have been run on it already.
    """

    utterance: Utterance
    history: History
    started: float = 0.0
    seconds: float = math.inf
    policy: str | None = None
    thresholds: Thresholds | None = None
    outputs: Outputs = {}


class OpenCall(Struct, eq=False, gc=False):
    """A call that the engine has opened. It needs `advance` on an outcome, and at `race.closes`."""

    race: Race
    ticket: Ticket
    outputs: Outputs
    decision: Decision | None = None


class Engine:
    """Runs the races of one line-up. It keeps nothing of a call, so threads may share it.

    It calls the fast agents itself under a deadline below `inline_below_s`, and by default under
    any. All other agents are asked through the transport.
    """

    def __init__(
        self,
        lineup: Lineup,
        report: Reporter,
        policy: str = "cascade",
        thresholds: Thresholds = _USUAL_THRESHOLDS,
        *,
        fallback: bool = True,
        offline: bool = False,
        inline_below_s: float = math.inf,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        """Load the fast agents. Raises an UptakeError if one can't start."""
        self.lineup, self._report, self._clock = lineup, report, clock
        self._policy, self._thresholds = checked_policy(policy), thresholds
        self._options, self._inline_below_s = (fallback, offline), inline_below_s
        self.arbiter = lineup.arbiter(fallback, offline)
        self.history_tagger = lineup.model.history_tagger(report)
        self.inline = InlineAgents(lineup, report)
        for agents in (self.arbiter.fast, self.arbiter.fallback):
            self.inline.load(agents)

    def set_remote(self, agents: Iterable[str]) -> None:
        """Name the further agents that the transport can now reach. Open calls aren't affected."""
        self.arbiter = self.lineup.arbiter(*self._options, agents)

    def prepare(self, utterance: Utterance, history: History) -> tuple[Utterance, History]:
        """Check an utterance, rank its n-best list, and tag any earlier turns that have no act."""
        utterance = checked_utterance(utterance)
        for turn in history:
            if not turn.act:
                return utterance, self.history_tagger.complete(history)
        return utterance, history

    def settle(self, calls: Sequence[Call]) -> list[Decision | None]:
        """Run the fast agents on many calls at once, and decide those that the cascade would.

        Any other call gets None, and is then to be opened. What was run on it isn't run again.
        """
        arbiter, decisions = self.arbiter, list[Decision | None]([None] * len(calls))
        usual = {
            place: call
            for place, call in enumerate(calls)
            if (call.policy or self._policy) == "cascade"
            and not (call.utterance.act or is_silent(call.utterance))
        }
        if not (fast := arbiter.fast) or len(usual) < _WORTH_POOLING:
            return decisions
        for call in usual.values():
            call.outputs[None] = call.utterance, call.history
        self.inline.compute(fast, [call.outputs for call in usual.values()])
        votes = {agent: [call.outputs[agent] for call in usual.values()] for agent in fast}
        if any({*map(type, each)} != {RawVote} for each in votes.values()):
            return decisions
        scores = {agent: [vote.scores for vote in each] for agent, each in votes.items()}
        beliefs = arbiter.pool.believe_many(scores, len(usual))
        if arbiter.outputs.learned:
            further = arbiter.outputs.believe(votes, len(usual))
            for belief, each in zip(beliefs, further, strict=True):
                belief.outputs = each
        now, decide = self._clock(), arbiter.decider.decide
        reason = "confident" if arbiter.slow else "all_in"
        for (place, call), belief in zip(usual.items(), beliefs, strict=True):
            spent = now - call.started
            if spent > call.seconds or (arbiter.slow and arbiter.doubts(belief, fast)):
                continue
            counted, outputs, elapsed_ms = {}, call.outputs, spent * 1000
            for agent in fast:
                counted[agent] = outputs[agent], elapsed_ms
            thresholds = call.thresholds or self._thresholds
            decisions[place] = decide(
                call.utterance, call.history, thresholds, belief, counted, reason, elapsed_ms
            )
            if self._report.on_event:
                self._report_votes(counted)
        return decisions

    def open(
        self, calls: Sequence[Call], transport: Transport, wake: Callable[[], object]
    ) -> list[OpenCall]:
        """Start a race for each call, and ask its first agents.

        The transport calls `wake`, from any thread, when it has put an outcome on a call's ticket.
        """
        arbiter, opened, here = self.arbiter, [], []
        for call in calls:
            utterance, history = call.outputs[None] = call.utterance, call.history
            policy, thresholds = call.policy or self._policy, call.thresholds or self._thresholds
            race = Race(arbiter, utterance, history, call.started, call.seconds, policy, thresholds)
            opened.append(each := OpenCall(race, Ticket(wake), call.outputs))
            if isinstance(action := race.start(transport.eta), Decision):
                each.decision = action
                continue
            agents = action.agents
            if call.seconds <= self._inline_below_s:
                here.append(each)
                agents = agents[len(arbiter.fast) :]
            if agents:
                transport.ask(each.ticket, agents, utterance, history, race.expires)
        if here and arbiter.fast:
            self.inline.run(arbiter.fast, here)
        return opened

    def advance(self, call: OpenCall, transport: Transport) -> Decision | None:
        """Take a call as far as it goes without waiting. Gives its Decision once it has one."""
        race, ticket = call.race, call.ticket
        while call.decision is None:
            now = self._clock()
            if race.pending and not ticket.outcomes and now < race.closes:
                return None
            action = race.step(ticket.take(), now, transport.eta)
            if isinstance(action, Decision):
                call.decision = action
                if self._report.on_event:
                    self._report_votes(race.counted)
            elif action.directly:
                self.inline.run(action.agents, [call])
            elif action.agents:
                transport.ask(ticket, action.agents, race.utterance, race.history, race.expires)
        return call.decision

    def _report_votes(self, counted: Counted) -> None:
        for agent, (vote, elapsed_ms) in counted.items():
            self._report(Voted(agent, vote, elapsed_ms))


def history_act(decision: Decision) -> str | None:
    """Give TBL's vote in a decision, if it has one. That is the turn's act in later histories."""
    for vote in decision.votes:
        if vote.agent == "tbl":
            return vote.act
    return None
