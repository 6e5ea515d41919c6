"""Turn whichever votes have arrived into one calibrated belief."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct

from uptake.agents.learner import Array

_SAFE_EXPONENT = 200.0
_WORTH_BATCHING = 3


class Blend(Struct, frozen=True):
    """A log-linear pool for one set of agents. For one agent, its weight is 1 / its temperature."""

    weights: dict[str, float]
    prior: float
    """The weight of the acts' log prior. It is negative where the agents count it twice."""
    floor: float
    """An act this probable is a candidate, which covers the true act 90% of the time."""
    wake: dict[str, float]
    """The agents worth asking next, best first, each with the confidence below which it is."""


class Calibration(Struct, frozen=True):
    """The acts' prior, and a blend for every set of the model's agents, the empty one included."""

    prior: list[float]
    blends: list[Blend]


class Belief(Struct, gc=False):
    """The pooled odds of the acts in row 0, and below it each voter's own.

    For each row, `best` is the likeliest act and `totals` the sum of the odds.
    """

    blend: Blend
    odds: Array
    best: list[int]
    totals: list[float]

    def confidence(self, row: int = 0) -> float:
        """Give the probability of a row's likeliest act."""
        share: float = self.odds.item(row, self.best[row]) / self.totals[row]
        return share


class Pool:
    """A voter that it doesn't know is recorded, and counts only if there is no other."""

    def __init__(self, calibration: Calibration) -> None:
        self._blends = {frozenset(blend.weights): blend for blend in calibration.blends}
        self.agents = frozenset().union(*self._blends)
        if len(self._blends) != 2 ** len(self.agents) or min(calibration.prior) <= 0:
            raise ValueError("it lacks a blend for some set of agents, or a prior for some act")
        self._prior = np.log(calibration.prior).astype("<f4").tobytes()
        self._ones = np.ones(len(calibration.prior))
        self._compiled: dict[tuple[str, ...], tuple[Blend, Array]] = {}

    def blend(self, voters: Iterable[str]) -> Blend:
        """Find the blend for the calibrated ones among these voters."""
        return self._blends[self.agents.intersection(voters)]

    def believe(self, votes: Mapping[str, bytes]) -> Belief:
        """Pool these votes. With none, the belief is the prior."""
        voters = tuple(votes)
        blend, matrix = self._compiled.get(voters) or self._compile(voters)
        shape = len(matrix), len(self._ones)
        scores: Array = np.ndarray(shape, "<f4", b"".join((self._prior, *votes.values())))
        scores = matrix.dot(scores)
        best = scores.argmax(1).tolist()
        # A numpy call is dear at this scale, so rows are shifted only at need.
        if max(map(abs, map(scores.item, range(shape[0]), best))) > _SAFE_EXPONENT:
            scores -= scores.max(1, keepdims=True)
        odds = np.exp(scores)
        return Belief(blend, odds, best, odds.dot(self._ones).tolist())

    def believe_many(
        self, voters: tuple[str, ...], columns: Sequence[Sequence[bytes]], count: int
    ) -> list[Belief]:
        """Pool the votes on many utterances at once. Each voter has a column of them."""
        size = len(self._prior)
        if count < _WORTH_BATCHING:
            rows = ([vote[:size] for vote in votes] for votes in zip(*columns, strict=True))
            each = [dict(zip(voters, row, strict=True)) for row in rows] or [{}] * count
            return list(map(self.believe, each))
        blend, matrix = self._compiled.get(voters) or self._compile(voters)
        data = b"".join([self._prior * count, *[vote[:size] for c in columns for vote in c]])
        scores = matrix.dot(np.frombuffer(data, "<f4").reshape(len(matrix), -1))
        scores = scores.reshape(len(matrix), count, -1).swapaxes(0, 1)
        odds = np.exp(scores - scores.max(2, keepdims=True))
        parts = zip(odds, odds.argmax(2).tolist(), odds.sum(2).tolist(), strict=True)
        return [Belief(blend, *part) for part in parts]

    def _compile(self, voters: Sequence[str]) -> tuple[Blend, Array]:
        blend = self.blend(voters)
        matrix = np.diag([blend.prior, *(self.blend([v]).weights.get(v, 1.0) for v in voters)])
        if blend.weights:
            matrix[0, 1:] = [blend.weights.get(voter, 0.0) for voter in voters]
        elif voters:
            matrix[0] = [0.0, *[1 / len(voters)] * len(voters)]
        self._compiled[tuple(voters)] = blend, matrix
        return blend, matrix
