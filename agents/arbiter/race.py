"""The arbiter's rules for one utterance: outcomes and the time in, an action out.

1. The fast agents are asked first. Except under "cascade", so is every agent that can finish.
2. When those have replied, the cascade wakes the best agent that is likely to change the answer,
   is free and can finish. It goes on until there is none.
3. A margin before the deadline, it stops waiting. A vote that comes in the same step still counts.
   One that comes after the deadline, comes twice or was never asked for is dropped.
4. If by then no calibrated agent has voted, the fast agents are called directly.

A race gives exactly one Decision.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct, msgpack

from uptake.agents.arbiter.pool import Belief, Pool
from uptake.agents.text import is_silent
from uptake.bus.errors import unknown
from uptake.bus.values import Decision, Utterance, Vote
from uptake.grammars.acts import Acts

POLICIES = ("cascade", "all", "most-confident", "first")

_MARGIN_SHARE, _MARGIN_S = 0.4, 0.005
_LEAST_WAKE_S = 0.00061  # with less time, asking is likelier to make us late than to help
_PLUGINS_BELOW = 0.9
_unpack_slots = msgpack.Decoder(dict[str, str]).decode

Eta = Callable[[str], float]
"""The seconds that an agent would take, which are infinite if it isn't free."""


class Ask(Struct, frozen=True):
    """Ask these agents, if any, and step again on an outcome or at `closes`.

    With `directly`, call them in this thread, and step again at once.
    """

    agents: tuple[str, ...] = ()
    directly: bool = False


_WAIT = Ask()


class Arbiter:
    """What every race of one line-up shares. `source` names what each slow agent waits for."""

    def __init__(
        self,
        acts: Acts,
        pool: Pool,
        fast: Sequence[str],
        source: Mapping[str, str],
        fallback: Sequence[str],
        policy: str = "cascade",
    ) -> None:
        if policy not in POLICIES:
            raise unknown("policy", policy, POLICIES)
        self.acts, self.pool, self.source, self.policy = acts, pool, source, policy
        self.opening, self.fallback = Ask(tuple(fast)), Ask(tuple(fallback), directly=True)
        self.plugins = [agent for agent in source if agent not in pool.agents]
        self.vote_bytes = 4 * len(acts.leaves)  # what follows the scores in a vote is its slots
        self._surest = policy == "most-confident"
        self.only_plugins = not fast and len(self.plugins) == len(source)

    def for_silence(self, utterance: Utterance) -> Decision | None:
        """Decide on an utterance if it has no words: `unclear`, or the prior where there is none.

        An empty hypothesis with a score tells the agents more than the prior does.
        """
        if not is_silent(utterance):
            return None
        if "unclear" in self.acts.leaves:
            return self.certain("unclear", "empty")
        if utterance.nbest:
            return None
        return self.decision(self.pool.believe({}), "empty", {}, (), 0, {})

    def certain(self, act: str, reason: str) -> Decision:
        """Make a decision that needs no agent."""
        leaves, branches = self.acts.leaves, self.acts.branches
        odds = [float(leaf == act) for leaf in leaves]
        return Decision(act, 1.0, (act,), None, reason, (), (), 0.0, {}, odds, leaves, branches)

    def decision(
        self,
        belief: Belief,
        reason: str,
        arrivals: Mapping[str, float],
        missed: tuple[str, ...],
        elapsed_ms: float,
        slots: dict[str, str],
    ) -> Decision:
        """Write a belief up. `arrivals` has each voter's time in milliseconds, in voting order."""
        leaves, best, totals = self.acts.leaves, belief.best, belief.totals
        rows, weights = belief.odds.tolist(), belief.blend.weights
        votes, backer, backing, chosen = [], None, -1.0, 0
        for row, agent in enumerate(arrivals, 1):
            own = rows[row][best[row]] / totals[row]
            votes.append(Vote(agent, leaves[best[row]], own, arrivals[agent]))
            if weights and agent not in weights:
                continue
            support = (
                own if self._surest else weights.get(agent, 1) * rows[row][best[0]] / totals[row]
            )
            if support > backing:
                backer, backing, chosen = agent, support, row if self._surest else 0
        odds, total, top = rows[chosen], totals[chosen], best[chosen]
        candidates: tuple[str, ...] = (leaves[top],)
        if total - odds[top] >= (floor := belief.blend.floor * total):
            likely = sorted(
                [(-each, act) for each, act in zip(odds, leaves, strict=False) if each >= floor]
            )
            candidates = tuple([act for _, act in likely]) or candidates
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
            self.acts.branches,
        )


class Race:
    """One utterance's race. Times are seconds on any one clock."""

    __slots__ = (
        "_arbiter",
        "_arrivals",
        "_asked",
        "_direct",
        "_pending",
        "_slots",
        "_started",
        "_votes",
        "closes",
        "expires",
        "seconds",
    )

    def __init__(self, arbiter: Arbiter, started: float = 0.0, seconds: float = math.inf) -> None:
        self._arbiter, self._started = arbiter, started
        self.seconds, self.expires = seconds, started + seconds
        self.closes = self.expires - min(_MARGIN_SHARE * seconds, _MARGIN_S)
        self._asked: tuple[str, ...] = ()
        self._pending: list[str] = []
        self._votes: dict[str, bytes] = {}
        self._arrivals: dict[str, float] = {}
        self._slots: dict[str, str] = {}
        self._direct = False

    def start(self, eta: Eta) -> Ask:
        """Give the opening move. If it asks nobody, step at once."""
        arbiter = self._arbiter
        opening = arbiter.opening
        if arbiter.policy != "cascade" or arbiter.only_plugins:
            left = self.closes - self._started
            if left > _LEAST_WAKE_S or not opening.agents:
                able = (agent for agent in arbiter.source if eta(agent) <= left)
                opening = Ask((*opening.agents, *able))
        self._asked, self._pending = opening.agents, list(opening.agents)
        return opening

    @property
    def pending(self) -> tuple[str, ...]:
        """List the agents whose outcomes are still to come."""
        return tuple(self._pending)

    def step(
        self,
        outcomes: Iterable[tuple[str, bytes | None]],
        now: float,
        eta: Eta,
        pooled: Belief | None = None,
    ) -> Ask | Decision:
        """Take in what has arrived, and say what to do. A Decision ends the race.

        A caller that works in bulk may have `pooled` the fast agents' votes already.
        """
        arbiter, votes, pending = self._arbiter, self._votes, self._pending
        first, elapsed_ms = arbiter.policy == "first", (now - self._started) * 1000
        in_time = now <= self.expires or self._direct
        for agent, vote in outcomes:
            if agent in pending:
                pending.remove(agent)
                if vote is not None and in_time and not (first and votes):
                    if len(vote) > arbiter.vote_bytes:
                        self._slots |= _unpack_slots(vote[arbiter.vote_bytes :])
                        vote = vote[: arbiter.vote_bytes]
                    votes[agent], self._arrivals[agent] = vote, elapsed_ms
        if pending and now < self.closes and not (first and votes):
            return _WAIT
        whole = pooled and len(votes) == len(pooled.best) - 1
        belief = pooled if pooled and whole else arbiter.pool.believe(votes)
        if pending or not in_time:
            reason = "deadline"
        elif arbiter.policy == "cascade":
            wanted = self._wanted(belief)
            if wanted and (ask := self._wake(wanted, now, eta)):
                return ask
            reason = "no_time" if wanted else "all_in" if self._asked_all() else "confident"
        else:
            reason = "all_in" if self._asked_all() else "no_time"
        counted = votes if arbiter.only_plugins else belief.blend.weights
        if not counted and arbiter.fallback.agents and not self._direct:
            self._direct, self.closes = True, -math.inf
            pending[:] = arbiter.fallback.agents
            return arbiter.fallback
        reason = (
            "no_vote" if not votes else "fallback" if self._direct else "first" if first else reason
        )
        missed = () if len(votes) == len(self._asked) and not self._direct else self._missed()
        return arbiter.decision(belief, reason, self._arrivals, missed, elapsed_ms, self._slots)

    def _missed(self) -> tuple[str, ...]:
        return tuple(agent for agent in self._asked if agent not in self._votes)

    def _asked_all(self) -> bool:
        return len(self._asked) == len(self._arbiter.opening.agents) + len(self._arbiter.source)

    def _wanted(self, belief: Belief) -> list[str]:
        """List the agents, not yet asked, that are likely to change the answer, best first."""
        arbiter, blend = self._arbiter, belief.blend
        if not arbiter.source:
            return []
        confidence = belief.confidence() if blend.weights else -1.0
        wanted = [
            a for a, below in blend.wake.items() if confidence < below and a in arbiter.source
        ]
        if confidence < _PLUGINS_BELOW:
            wanted += arbiter.plugins
        return [agent for agent in wanted if agent not in self._asked] if wanted else wanted

    def _wake(self, wanted: list[str], now: float, eta: Eta) -> Ask | None:
        """Ask the best that can finish, those that share its source, and any plugins."""
        source, plugins = self._arbiter.source, self._arbiter.plugins
        left = self.closes - now
        able = [agent for agent in wanted if left > _LEAST_WAKE_S and eta(agent) <= left]
        if not able:
            return None
        agents = tuple(a for a in able if source[a] == source[able[0]] or a in plugins)
        self._asked += agents
        self._pending += agents
        return Ask(agents)
