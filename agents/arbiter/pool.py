"""The pool, which combines whichever votes have arrived into calibrated probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat

import numpy as np
from msgspec import Struct, field

from uptake.agents.learner import Array

_SAFE_EXPONENT = 200.0


class Blend(Struct, frozen=True):
    """A log-linear pool for one set of agents. For one agent, its weight is 1 / its temperature."""

    weights: dict[str, float]
    prior: float
    """The weight of the acts' log prior. It is negative where the agents count it twice."""
    candidate_threshold: float = field(name="floor")  # its name in a model's files
    """An act this probable is a candidate. The candidates hold the true act 90% of the time."""
    wake: dict[str, float]
    """The agents worth asking next, best first, each with the confidence below which it is."""


class Calibration(Struct, frozen=True):
    """The acts' prior, and a blend for every set of the model's agents, the empty one included."""

    prior: list[float]
    blends: list[Blend]


class Belief(Struct, gc=False):
    """The odds of the acts after pooling, in row 0, and then by each voter alone.

    For each row, `best` is the likeliest act and `totals` the sum of the odds.
    """

    blend: Blend
    odds: list[list[float]]
    best: list[int]
    totals: list[float]


class Pool:
    """Pools votes by a model's calibration.

    A voter that it wasn't calibrated for counts only if there is no other.
    """

    def __init__(self, calibration: Calibration) -> None:
        self._blends = {frozenset(blend.weights): blend for blend in calibration.blends}
        self.agents = frozenset().union(*self._blends)
        if len(self._blends) != 2 ** len(self.agents) or min(calibration.prior) <= 0:
            raise ValueError("it lacks a blend for some set of agents, or a prior for some act")
        self.prior = [each / sum(calibration.prior) for each in calibration.prior]
        self._log_prior = np.log(calibration.prior).astype("<f4").tobytes()
        self._compiled: dict[tuple[str, ...], tuple[Blend, Array]] = {}

    def blend(self, voters: Iterable[str]) -> Blend:
        """Find the blend for the calibrated ones among these voters."""
        return self._blends[self.agents.intersection(voters)]

    def believe(self, scores: Mapping[str, bytes]) -> Belief:
        """Pool the voters' scores for one utterance. With none, the belief is the prior."""
        voters = tuple(scores)
        blend, matrix = self._compiled.get(voters) or self._compile(voters)
        data = b"".join((self._log_prior, *scores.values()))
        pooled: Array = matrix.dot(np.ndarray((len(matrix), len(self.prior)), "<f4", data))
        best = pooled.argmax(1).tolist()
        # A numpy call is dear at this scale, so rows are shifted only if they might overflow.
        for row, act in enumerate(best):
            if not -_SAFE_EXPONENT < pooled.item(row, act) < _SAFE_EXPONENT:
                pooled[row] -= pooled[row, act]
        odds = np.exp(pooled).tolist()
        return Belief(blend, odds, best, list(map(sum, odds)))

    def believe_many(self, scores: Mapping[str, Sequence[bytes]], count: int) -> list[Belief]:
        """Pool each voter's scores for many utterances, in a few numpy calls."""
        voters = tuple(scores)
        blend, matrix = self._compiled.get(voters) or self._compile(voters)
        data = b"".join([self._log_prior * count, *map(b"".join, scores.values())])
        pooled = matrix.dot(np.frombuffer(data, "<f4").reshape(len(matrix), -1))
        pooled = pooled.reshape(len(matrix), count, -1).swapaxes(0, 1)
        odds = np.exp(pooled - pooled.max(2, keepdims=True))
        best, totals = odds.argmax(2), odds.sum(2)
        return list(map(Belief, repeat(blend), odds.tolist(), best.tolist(), totals.tolist()))

    def _compile(self, voters: Sequence[str]) -> tuple[Blend, Array]:
        """Make the matrix that turns the prior and the voters' scores into a Belief's rows."""
        blend = self.blend(voters)
        matrix = np.diag([blend.prior, *(self.blend([v]).weights.get(v, 1.0) for v in voters)])
        if blend.weights:
            matrix[0, 1:] = [blend.weights.get(voter, 0.0) for voter in voters]
        elif voters:
            matrix[0] = [0.0, *[1 / len(voters)] * len(voters)]
        self._compiled[tuple(voters)] = blend, matrix
        return blend, matrix
