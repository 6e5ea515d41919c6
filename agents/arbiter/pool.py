"""The pool, which combines whichever votes have arrived into calibrated probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat

import numpy as np
from msgspec import Struct, field

from uptake.agents.learner import Array

DOUBT = 0.5
"""Below this confidence a decision is in doubt, and the runner-up is a candidate too."""

_SAFE_EXPONENT = 200.0


class Blend(Struct, frozen=True):
    """A log-linear pool for one set of agents. For one agent, its weight is 1 / its temperature."""

    weights: dict[str, float]
    prior: float
    """The weight of the acts' log prior. It is negative where the agents count it twice."""
    candidate_threshold: float = field(name="floor")  # its name in a model's files
    """An act this probable is a candidate."""
    wake: dict[str, float]
    """The agents worth asking next, best first, each with the confidence below which it is."""


class Calibration(Struct, frozen=True, omit_defaults=True):
    """The acts' prior, and a blend for every set of the model's agents, the empty one included.

    `outputs` has the same for each further output, among the agents that give it.
    """

    prior: list[float]
    blends: list[Blend]
    outputs: dict[str, "Calibration"] = {}


class OutputBelief(Struct, gc=False):
    """The probability of each value of the OUTPUTS, and the agents worth waking for those.

    There are no probabilities if no voter gave any.
    """

    probabilities: list[float]
    wanted: list[str]


class Belief(Struct, gc=False):
    """The odds of the acts after pooling, and how the voters stand to them.

    The other lists are about the pool, in place 0, and then each voter alone. `best` is its
    likeliest act, `confidences` the probability of that, and `backing` that of the pool's act.
    """

    blend: Blend
    odds: list[float]
    best: list[int]
    confidences: list[float]
    backing: list[float]
    outputs: OutputBelief | None = None


class Pool:
    """Pools votes by a model's calibration.

    A voter that it wasn't calibrated for counts only if there is no other.
    """

    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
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
        rows, confidences, backing = np.exp(pooled).tolist(), [], []
        for odds, act in zip(rows, best, strict=True):
            confidences.append(odds[act] / (total := sum(odds)))
            backing.append(odds[best[0]] / total)
        return Belief(blend, rows[0], best, confidences, backing)

    def believe_many(self, scores: Mapping[str, Sequence[bytes]], count: int) -> list[Belief]:
        """Pool each voter's scores for many utterances, in a few numpy calls."""
        voters = tuple(scores)
        blend, matrix = self._compiled.get(voters) or self._compile(voters)
        data = b"".join([self._log_prior * count, *map(b"".join, scores.values())])
        pooled = matrix.dot(np.frombuffer(data, "<f4").reshape(len(matrix), -1))
        pooled = pooled.reshape(len(matrix), count, -1)
        best = pooled.argmax(2)
        odds = np.exp(pooled - np.take_along_axis(pooled, best[..., None], 2))
        confidences = 1 / odds.sum(2)
        backing = odds[:, np.arange(count), best[0]] * confidences
        columns = (each.tolist() for each in (odds[0], best.T, confidences.T, backing.T))
        return list(map(Belief, repeat(blend), *columns))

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
