"""Pool the further outputs as the acts are pooled, each by its own calibration."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from uptake.agents.arbiter.pool import OutputBelief, Pool
from uptake.agents.learner import Array
from uptake.bus.values import OUTPUT_VALUES, OUTPUTS, RawVote

_EDGES = pairwise(accumulate(map(len, OUTPUTS.values()), initial=0))
COLUMNS = {name: slice(*edges) for name, edges in zip(OUTPUTS, _EDGES, strict=True)}
"""Where each output's values stand among a vote's `outputs`, and in an OutputBelief."""

_OWNERS = np.repeat(range(len(OUTPUTS)), list(map(len, OUTPUTS.values())))
_SIBLINGS = (_OWNERS[:, None] == _OWNERS).astype(float)

_Waking = list[tuple[str, slice, float]]  # an agent is worth asking below this confidence there


class OutputPool:
    """The pools of the outputs that a model has `learned`, and the `agents` that give them."""

    def __init__(self, pool: Pool) -> None:
        self._pools = {name: Pool(each) for name, each in pool.calibration.outputs.items()}
        self.learned = frozenset(self._pools)
        self.agents = frozenset().union(*(each.agents for each in self._pools.values()))
        self._compiled: dict[tuple[str, ...], tuple[Array, Array, _Waking]] = {}

    def believe(self, votes: Mapping[str, Sequence[RawVote]], count: int) -> list[OutputBelief]:
        """Pool each voter's votes on some utterances.

        Every other agent is wanted if no voter gives outputs, or if one was unsure of its cuts.
        """
        given = {
            agent: b"".join([vote.outputs or b"" for vote in each])
            for agent, each in votes.items()
            if agent in self.agents and each[0].outputs
        }
        if not given:
            return [OutputBelief([], sorted(self.agents))] * count
        voters = tuple(given)
        weights, bias, waking = self._compiled.get(voters) or self._compile(voters)
        scores = np.ndarray((len(voters), count, OUTPUT_VALUES), "<f4", b"".join(given.values()))
        odds = np.exp(np.add.reduce(weights * scores) + bias)
        others, beliefs = sorted(self.agents.difference(voters)), []
        shares = (odds / odds.dot(_SIBLINGS)).tolist()
        for row, vote in zip(shares, votes[voters[-1]], strict=True):
            wanted = [agent for agent, own, below in waking if max(row[own]) < below]
            beliefs.append(OutputBelief(row, others if vote.cuts_in_doubt else wanted))
        return beliefs

    def _compile(self, voters: tuple[str, ...]) -> tuple[Array, Array, _Waking]:
        weights, bias = np.zeros((len(voters), 1, OUTPUT_VALUES)), np.zeros(OUTPUT_VALUES)
        waking: _Waking = []
        for name, pool in self._pools.items():
            blend, own = pool.blend(voters), COLUMNS[name]
            weights[:, 0, own] = [[blend.weights.get(voter, 0.0)] for voter in voters]
            bias[own] = blend.prior * np.log(pool.prior)
            waking += [(agent, own, below) for agent, below in blend.wake.items()]
        self._compiled[voters] = weights, bias, waking
        return weights, bias, waking
