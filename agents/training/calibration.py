"""Fit the arbiter to votes on held-out dialogues."""

import itertools
from collections.abc import Iterable, Mapping

import numpy as np
from scipy import optimize

from uptake.agents.arbiter.pool import Blend, Calibration
from uptake.agents.learner import Array, softmax

COVERAGE = 0.9
FORGONE = 0.0005
"""The expected accuracy that may be given up by not waking an agent."""

_PULL = 2.0  # toward a plain average, in utterances' worth, for the sake of tiny corpora


def calibrate(votes: Mapping[str, Array], allowed: Array, prior: Array) -> Calibration:
    """Fit a blend for each set of agents: at most a weight for each, and one for the prior.

    One pool for all sets would have to be wrong about some, since an agent counts for much less
    beside a better one than alone. A row of NaN is a vote that never came, and each set is fitted
    on the utterances on which all of it voted.
    """
    known = allowed.any(1)  # an act that training never saw says nothing about the weights
    scores = {agent: np.nan_to_num(each[known]) for agent, each in votes.items()}
    voted = {agent: ~np.isnan(each[known, 0]) for agent, each in votes.items()}

    def shared(agents: Iterable[str]) -> Array:
        rows: Array = np.all([np.ones(known.sum(), bool), *(voted[a] for a in agents)], 0)
        return rows

    allowed, log_prior = allowed[known], np.log(prior).astype(np.float32)
    sets = [s for size in range(len(votes) + 1) for s in itertools.combinations(votes, size)]
    weights, beliefs = {}, {}
    for agents in sets:
        experts = np.stack([np.broadcast_to(log_prior, allowed.shape), *map(scores.get, agents)])  # type: ignore[list-item]
        weights[agents] = _weigh(experts[:, shared(agents)], allowed[shared(agents)])
        beliefs[frozenset(agents)] = softmax(
            np.tensordot(weights[agents].astype(np.float32), experts, 1)
        )
    blends = []
    for agents in sets:
        belief = beliefs[frozenset(agents)]
        larger = {a: frozenset((*agents, a)) for a in votes if a not in agents}
        others = {a: _worth(belief[shared(s)], beliefs[s][shared(s)]) for a, s in larger.items()}
        ranked = sorted(others.items(), key=lambda item: -item[1][0])
        rounded = weights[agents].round(4).tolist()
        blends.append(
            Blend(
                weights=dict(zip(agents, rounded[1:], strict=True)),
                prior=rounded[0],
                candidate_threshold=_candidate_threshold(
                    belief[shared(agents)], allowed[shared(agents)]
                ),
                wake={agent: below for agent, (_, below) in ranked},
            )
        )
    return Calibration(prior.tolist(), blends)


def _weigh(experts: Array, allowed: Array) -> Array:
    """Maximise the likelihood. Row 0 is the prior, which a lone agent does without."""
    agents = len(experts) - 1
    if not agents:
        return np.ones(1)
    start = np.array([0.0, *[1 / agents] * agents])
    flat = experts.reshape(len(experts), -1)

    def loss(weights: Array) -> tuple[float, Array]:
        belief = softmax((weights.astype(np.float32) @ flat).reshape(allowed.shape))
        right = belief * allowed
        mass = right.sum(1, keepdims=True) + 1e-30
        drift = weights - start
        value = _PULL * drift @ drift - np.log(mass).sum(dtype=np.float64)
        gradient = 2 * _PULL * drift + flat @ (belief - right / mass).ravel()
        return value / (len(allowed) + 1), gradient / (len(allowed) + 1)

    bounds = [(-1.0, 1.0), *[(0.0, 3.0)] * agents] if agents > 1 else [(0.0, 0.0), (0.05, 3.0)]
    found = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6})
    return np.asarray(found.x)


def _candidate_threshold(belief: Array, allowed: Array) -> float:
    """Find the split-conformal threshold for sets of the likeliest acts."""
    truth = np.sort((belief * allowed).max(1))
    rank = int((1 - COVERAGE) * (len(truth) + 1)) - 1
    return float(truth[rank]) if rank >= 0 else 0.0


def _worth(without: Array, within: Array) -> tuple[float, float]:
    """Give an agent's expected gain in accuracy, and the confidence below which to wake it.

    The gain is judged by the better-informed belief and not by the labels, since the few utterances
    on which an agent changes the answer would be too noisy a sample.
    """
    if not len(without):
        return 0.0, 1.0
    gain = (within.max(1) - within[np.arange(len(within)), without.argmax(1)]) / len(within)
    confidence = without.max(1)
    surest_first = np.argsort(-confidence)
    spared = np.searchsorted(gain[surest_first].cumsum(), FORGONE)
    below = confidence[surest_first[spared]] + 1e-4 if spared < len(gain) else 0.0
    return float(gain.sum()), round(float(below), 4)
