"""The race for one utterance: a state machine that takes outcomes and the time, and does no I/O.

1. An utterance whose act is given, or that has no words, is decided at once.
2. The fast agents are asked first. Except under "cascade", so is every agent that can finish.
3. When those have replied, the cascade wakes the best agent that is likely to change the answer,
   is free and can finish. It goes on until there is none.
4. A margin before the deadline, it stops waiting. A vote that comes in the same step still counts.
   One that comes after the deadline, comes twice or was never asked for is dropped.
5. If by then no calibrated agent has voted, the fast agents are called directly.

A race gives exactly one Decision, with the turn decisions in it.
"""

import math
from collections.abc import Callable, Iterable

from msgspec import Struct

from uptake.agents.arbiter.arbiter import Arbiter
from uptake.agents.arbiter.pool import Belief
from uptake.agents.text import is_silent
from uptake.bus.values import Decision, History, RawVote, Thresholds, Utterance, Vote

_MARGIN_SHARE, _MARGIN_S = 0.4, 0.005
_LEAST_WAKE_S = 0.00061  # with less time, asking is likelier to make us late than to help
_NO_TURN_DECISIONS = (None, None, None, None)

Eta = Callable[[Utterance, History, str], float]
"""Estimates the seconds that an agent would take. They are infinite if it isn't free."""


class Ask(Struct, frozen=True):
    """A race's request: ask these agents, if any, and step again on an outcome or at `closes`.

    With `directly`, call them in this thread, and step again at once.
    """

    agents: tuple[str, ...] = ()
    directly: bool = False


_WAIT = Ask()


class Race:
    """One utterance's race. Times are seconds on any one clock.

    `pending` lists the agents whose outcomes are still to come. `counted` has each vote that came
    in time, with its milliseconds.
    """

    __slots__ = (
        "_arbiter",
        "_asked",
        "_fell_back",
        "_policy",
        "_scores",
        "_started",
        "_thresholds",
        "closes",
        "counted",
        "expires",
        "history",
        "pending",
        "utterance",
    )

    def __init__(
        self,
        arbiter: Arbiter,
        utterance: Utterance,
        history: History,
        started: float,
        seconds: float,
        policy: str,
        thresholds: Thresholds,
    ) -> None:
        self._arbiter, self._policy, self._thresholds = arbiter, policy, thresholds
        self.utterance, self.history = utterance, history
        self._started, self.expires = started, started + seconds
        self.closes = self.expires - min(_MARGIN_SHARE * seconds, _MARGIN_S)
        self._asked: tuple[str, ...] = ()
        self.pending: list[str] = []
        self.counted: dict[str, tuple[RawVote, float]] = {}
        self._scores: dict[str, bytes] = {}
        self._fell_back = False

    def start(self, eta: Eta) -> Ask | Decision:
        """Say whom to ask first. The fast agents lead the list."""
        arbiter, utterance = self._arbiter, self.utterance
        if utterance.act:
            return self._certain(utterance.act, "given")
        if is_silent(utterance):
            if "unclear" in arbiter.acts.leaves:
                return self._certain("unclear", "empty")
            if not utterance.nbest:  # an empty hypothesis's score tells the agents something
                return self._decision(arbiter.pool.believe({}), "empty", 0.0)
        agents = arbiter.fast
        if self._policy != "cascade" or arbiter.only_uncalibrated:
            left = self.closes - self._started
            if left > _LEAST_WAKE_S or not agents:
                agents += self._able(arbiter.slow, left, eta)
        self._asked, self.pending = agents, list(agents)
        return Ask(agents)

    def step(
        self,
        outcomes: Iterable[tuple[str, RawVote | None]],
        now: float,
        eta: Eta,
        pooled: Belief | None = None,
    ) -> Ask | Decision:
        """Take in what has arrived, and say what to do. A Decision ends the race.

        A caller that works in bulk may have `pooled` these outcomes already.
        """
        arbiter, scores, pending = self._arbiter, self._scores, self.pending
        first, elapsed_ms = self._policy == "first", (now - self._started) * 1000
        in_time = now <= self.expires or self._fell_back
        for agent, vote in outcomes:
            if agent in pending:
                pending.remove(agent)
                if vote is not None and in_time and not (first and scores):
                    scores[agent], self.counted[agent] = vote.scores, (vote, elapsed_ms)
        if pending and now < self.closes and not (first and scores):
            return _WAIT
        if pooled is None or len(pooled.best) != len(scores) + 1:
            pooled = arbiter.pool.believe(scores)
        if pending or not in_time:
            reason = "deadline"
        elif len(self._asked) == arbiter.size:
            reason = "all_in"
        elif self._policy != "cascade":
            reason = "no_time"
        else:
            confidence = pooled.odds[0][pooled.best[0]] / pooled.totals[0]
            worth = arbiter.worth_asking(pooled.blend, confidence, self._asked)
            if worth and (ask := self._wake(worth, now, eta)):
                return ask
            reason = "no_time" if worth else "confident"
        decisive = scores if arbiter.only_uncalibrated else pooled.blend.weights
        if not decisive and arbiter.fallback and not self._fell_back:
            self._fell_back, self.closes = True, -math.inf
            pending[:] = arbiter.fallback
            return Ask(arbiter.fallback, directly=True)
        if not scores:
            reason = "no_vote"
        elif self._fell_back or first:
            reason = "fallback" if self._fell_back else "first"
        return self._decision(pooled, reason, elapsed_ms)

    def _able(self, agents: Iterable[str], left: float, eta: Eta) -> tuple[str, ...]:
        return tuple(agent for agent in agents if eta(self.utterance, self.history, agent) <= left)

    def _wake(self, worth: list[str], now: float, eta: Eta) -> Ask | None:
        left = self.closes - now
        if left <= _LEAST_WAKE_S or not (able := self._able(worth, left, eta)):
            return None
        agents = self._arbiter.woken_together(able)
        self._asked += agents
        self.pending += agents
        return Ask(agents)

    def _certain(self, act: str, reason: str) -> Decision:
        """Make a decision that needs no agent. A given act gets no turn decisions."""
        acts = self._arbiter.acts
        odds = [float(leaf == act) for leaf in acts.leaves]
        turn = _NO_TURN_DECISIONS if reason == "given" else self._turn_decisions(odds, 1.0)
        return Decision(
            act, 1.0, (act,), None, reason, (), (), 0.0, {}, odds, acts.leaves, acts.branches, *turn
        )

    def _decision(self, belief: Belief, reason: str, elapsed_ms: float) -> Decision:
        """Write the Decision. Its `agent` is the voter that did most for the chosen act."""
        acts, surest = self._arbiter.acts, self._policy == "most-confident"
        leaves, weights = acts.leaves, belief.blend.weights
        rows, best, totals = belief.odds, belief.best, belief.totals
        slots: dict[str, str] = {}
        votes, backer, backing, chosen = [], None, -1.0, 0
        for row, (agent, (vote, arrived_ms)) in enumerate(self.counted.items(), 1):
            own = rows[row][best[row]] / totals[row]
            votes.append(Vote(agent, leaves[best[row]], own, arrived_ms))
            if vote.slots:
                slots |= vote.slots
            if weights and agent not in weights:
                continue
            support = own if surest else weights.get(agent, 1) * rows[row][best[0]] / totals[row]
            if support > backing:
                backer, backing, chosen = agent, support, row if surest else 0
        odds, total, top = rows[chosen], totals[chosen], best[chosen]
        candidates: tuple[str, ...] = (leaves[top],)
        if total - odds[top] >= (least := belief.blend.candidate_threshold * total):
            likely = sorted([(-o, act) for o, act in zip(odds, leaves, strict=True) if o >= least])
            candidates = tuple([act for _, act in likely]) or candidates
        missed: tuple[str, ...] = ()
        if self._fell_back or len(votes) != len(self._asked):
            missed = tuple(agent for agent in self._asked if agent not in self._scores)
        return Decision(
            leaves[top],
            odds[top] / total,
            candidates,
            backer,
            reason,
            tuple(votes),
            missed,
            elapsed_ms,
            slots,
            odds,
            leaves,
            acts.branches,
            *self._turn_decisions(odds, total),
        )

    def _turn_decisions(
        self, odds: list[float], total: float
    ) -> tuple[bool | None, bool | None, float | None, float | None]:
        if not (turn_taking := self._arbiter.turn_taking):
            return _NO_TURN_DECISIONS
        floor, reply = turn_taking.probabilities(odds, total, self.utterance, self.history)
        return floor >= self._thresholds.floor, reply >= self._thresholds.reply, floor, reply
