"""The arbiter: what all the races of one line-up share, and whom the cascade wakes next."""

from collections.abc import Collection, Mapping, Sequence

from uptake.agents.arbiter.pool import Blend, Pool
from uptake.agents.arbiter.turn_taking import TurnTaking
from uptake.bus.errors import unknown
from uptake.grammars.acts import Acts

POLICIES = ("cascade", "all", "most-confident", "first")

_UNCALIBRATED_BELOW = 0.9


def checked_policy(policy: object) -> str:
    """Give the policy of this name, or raise InputError."""
    if not (isinstance(policy, str) and policy in POLICIES):
        raise unknown("policy", policy, POLICIES)
    return POLICIES[POLICIES.index(policy)]


class Arbiter:
    """The agents of one line-up as a race sees them, with the model's acts and pool.

    Every race asks the `fast` agents. `slow` maps each other agent to the stage that it waits for;
    agents that wait for the same one are woken together. The `fallback` agents are called directly
    if no vote comes.
    """

    def __init__(
        self,
        acts: Acts,
        pool: Pool,
        fast: Sequence[str],
        slow: Mapping[str, str],
        fallback: Sequence[str],
        turn_taking: TurnTaking | None = None,
    ) -> None:
        self.acts, self.pool, self.turn_taking = acts, pool, turn_taking
        self.fast, self.slow, self.fallback = tuple(fast), slow, tuple(fallback)
        self.size = len(fast) + len(slow)
        self._uncalibrated = [agent for agent in slow if agent not in pool.agents]
        self.only_uncalibrated = not fast and len(self._uncalibrated) == len(slow)

    def worth_asking(self, blend: Blend, confidence: float, asked: Collection[str]) -> list[str]:
        """List the slow agents not yet asked that are likely to change the answer, best first."""
        if not blend.weights:  # no calibrated agent has voted, so the confidence means nothing
            confidence = -1.0
        worth = [agent for agent, below in blend.wake.items() if confidence < below]
        if confidence < _UNCALIBRATED_BELOW:
            worth += self._uncalibrated
        return [a for a in worth if a in self.slow and a not in asked] if worth else worth

    def woken_together(self, able: Sequence[str]) -> tuple[str, ...]:
        """Pick the first of these agents, those that wait for its stage, and any uncalibrated."""
        stage = self.slow[able[0]]
        return tuple(a for a in able if self.slow[a] == stage or a in self._uncalibrated)

    def reachable(self, failed: Collection[str] = ()) -> set[str]:
        """Find every agent that the cascade might ask, given time, if only the `failed` fail."""
        seen: set[frozenset[str]] = set()
        stack = [frozenset(self.slow if self.only_uncalibrated else self.fast)]
        while stack:
            if (asked := stack.pop()) in seen:
                continue
            seen.add(asked)
            blend = self.pool.blend(asked.difference(failed))
            # The choice changes only at a threshold, so try a confidence just below each.
            for threshold in {*blend.wake.values(), _UNCALIBRATED_BELOW}:
                confidence = max(threshold - 1e-6, 1 / len(self.acts.leaves))
                if worth := self.worth_asking(blend, confidence, asked):
                    stack.append(asked.union(self.woken_together(worth)))
        return set().union(*seen)
