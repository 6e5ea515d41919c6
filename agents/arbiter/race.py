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
from uptake.bus.values import Decision, History, RawVote, Thresholds, Utterance

_MARGIN_SHARE, _MARGIN_S = 0.4, 0.005
_LEAST_WAKE_S = 0.00061  # with less time, asking is likelier to make us late than to help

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
            return arbiter.decider.given(utterance.act)
        if is_silent(utterance):
            if "unclear" in arbiter.acts.leaves:
                return arbiter.decider.silent(self._thresholds)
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
        self, outcomes: Iterable[tuple[str, RawVote | None]], now: float, eta: Eta
    ) -> Ask | Decision:
        """Take in what has arrived, and say what to do. A Decision ends the race."""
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
        pooled = arbiter.pool.believe(scores)
        if arbiter.outputs.learned:
            votes = {agent: each[:1] for agent, each in self.counted.items()}
            (pooled.outputs,) = arbiter.outputs.believe(votes, 1)
        if pending or not in_time:
            reason = "deadline"
        elif len(self._asked) == arbiter.size:
            reason = "all_in"
        elif self._policy != "cascade":
            reason = "no_time"
        else:
            worth = arbiter.doubts(pooled, self._asked)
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

    def _decision(self, belief: Belief, reason: str, elapsed_ms: float) -> Decision:
        missed: tuple[str, ...] = ()
        if self._fell_back or len(self.counted) != len(self._asked):
            missed = tuple(agent for agent in self._asked if agent not in self._scores)
        surest = self._policy == "most-confident"
        return self._arbiter.decider.decide(
            self.utterance,
            self.history,
            self._thresholds,
            belief,
            self.counted,
            reason,
            elapsed_ms,
            missed,
            surest,
        )
