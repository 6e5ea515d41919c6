"""Fit the arbiter to votes on held-out dialogues.

The rows are cut in half, and each half is judged by weights that were fitted on the other. So the
thresholds, for candidates and for waking, never see a row through weights that have met it.
"""

import itertools
from collections.abc import Collection, Iterator, Mapping

import numpy as np
from scipy import optimize

from uptake.agents.arbiter.arbiter import Arbiter
from uptake.agents.arbiter.outputs import COLUMNS
from uptake.agents.arbiter.pool import DOUBT, Blend, Calibration, Pool
from uptake.agents.learner import Array, softmax
from uptake.agents.model.registry import slow_stages
from uptake.agents.training.examples import Labels, shares_of
from uptake.grammars.acts import Acts

COVERAGE = 0.9
FORGONE = 0.0005
"""The expected accuracy that may be given up by not waking an agent."""
WORTH_ITS_TIME = 0.003
"""The expected accuracy that a fast agent must add to be asked about every utterance."""

Agents = frozenset[str]

_OUTPUT_DOUBT = 0.9  # applications act on an output's probability, not just its likeliest value
_PULL = 2.0  # toward a plain average, in utterances' worth, for the sake of tiny corpora
_CASCADE_PULL = 50.0  # toward the weights that suit all rows
_LEAST_REACHED = 100  # the fewest rows on which a blend is fitted again for the cascade
_CLUSTERING = 2.0  # turns of one dialogue are alike, which about doubles a share's variance


def calibrate(
    votes: Mapping[str, Array],
    allowed: Array,
    prior: Array,
    coverage: float = COVERAGE,
    lineup: Collection[str] = (),
    wake_below: float = 0.0,
) -> Calibration:
    """Fit a blend for each set of agents: at most a weight for each, and one for the prior.

    One pool for all sets would have to be wrong about some, since an agent counts for much less
    beside a better one than alone. A row of NaN is a vote that never came, and each set is fitted
    on the utterances on which all of it voted.

    A slow agent of the `lineup` is woken only when the others are in doubt. So each blend that its
    cascade can end on is then fitted again, on the rows that do end there. Below the confidence
    `wake_below`, any agent that is ever worth waking is.
    """
    fitter = _Fitter(votes, allowed, prior, coverage, wake_below)
    slow = slow_stages(agent for agent in lineup if agent in votes)
    if fast := frozenset(votes).intersection(lineup).difference(slow):
        for woken in itertools.islice(_subsets(slow), 1, None):
            fitter.follow_cascade(fast, {a: stage for a, stage in slow.items() if a in woken})
    return fitter.calibration()


def calibrate_outputs(
    tables: Mapping[str, Array], trained: Labels, truth: Labels, lineup: Collection[str]
) -> dict[str, Calibration]:
    """Calibrate each further output that was learned, among the agents that give it.

    `tables` has each agent's scores for the acts, and then for any further outputs.
    """
    acts, calibrations = len(trained.acts), {}
    further = {agent: table[:, acts:] for agent, table in tables.items() if table.shape[1] > acts}
    for name, seen in trained.outputs.items() if further else ():
        allowed = truth.outputs.get(name, np.ones((len(truth.allowed), seen.shape[1]), bool))
        rows = ~allowed.all(1)
        votes = {agent: table[rows, COLUMNS[name]] for agent, table in further.items()}
        prior = shares_of(seen[~seen.all(1)])
        calibrations[name] = calibrate(votes, allowed[rows], prior, COVERAGE, lineup, _OUTPUT_DOUBT)
    return calibrations


def spare_agents(
    votes: Mapping[str, Array], allowed: Array, prior: Array, lineup: Collection[str]
) -> tuple[str, ...]:
    """Name `linear` if it adds too little to `tbl` and `compact` to be worth its time."""
    if not {"tbl", "linear", "compact"} <= {*lineup}:
        return ()
    fast = {agent: votes[agent] for agent in ("tbl", "linear", "compact")}
    beliefs = _Fitter(fast, allowed, prior, COVERAGE).beliefs
    gain = _worth(beliefs[frozenset(fast) - {"linear"}], beliefs[frozenset(fast)])[0]
    return ("linear",) if gain < WORTH_ITS_TIME else ()


class _Fitter:
    """The blends of one calibration, and what each believes of every row."""

    def __init__(
        self,
        votes: Mapping[str, Array],
        allowed: Array,
        prior: Array,
        coverage: float,
        wake_below: float = 0.0,
    ) -> None:
        known = allowed.any(1)  # an act that training never saw says nothing about the weights
        self._scores = {agent: np.nan_to_num(each[known]) for agent, each in votes.items()}
        self._voted = {agent: ~np.isnan(each[known, 0]) for agent, each in votes.items()}
        self._allowed, self._prior, self._coverage = allowed[known], prior, coverage
        self._wake_below = wake_below
        self._weights: dict[Agents, Array] = {}
        self.beliefs: dict[Agents, Array] = {}
        for agents in _subsets(votes):
            start = np.array([float(not agents), *[1 / (len(agents) or 1)] * len(agents)])
            self._fit(agents, self._shared(agents), start, _PULL)
        self._blends = {
            agents: self._blend(agents, self._shared(agents), np.zeros(0, bool))
            for agents in self.beliefs
        }

    def calibration(self) -> Calibration:
        """Give the blends as they stand."""
        return Calibration(self._prior.tolist(), list(self._blends.values()))

    def follow_cascade(self, fast: Agents, slow: Mapping[str, str]) -> None:
        """Fit the blend of all these agents on the rows that their cascade takes that far.

        Its threshold is set so that the candidates have their coverage over the whole cascade.
        """
        everyone, acts = fast.union(slow), Acts(("",) * len(self._prior))
        arbiter = Arbiter(acts, Pool(self.calibration()), sorted(fast), slow, ())
        ends = list(self._ends(arbiter, fast, self._shared(everyone)))
        rows = np.sort(np.concatenate([each[: len(each) * (a == everyone)] for a, each in ends]))
        if len(rows) >= _LEAST_REACHED:
            self._fit(everyone, rows, self._weights[everyone], _CASCADE_PULL)
            covered = [
                self._margins(agents, each) >= self._blends[agents].candidate_threshold
                for agents, each in ends
                if agents != everyone
            ]
            elsewhere = np.concatenate([np.zeros(0, bool), *covered])
            self._blends[everyone] = self._blend(everyone, rows, elsewhere)

    def _ends(self, arbiter: Arbiter, asked: Agents, rows: Array) -> Iterator[tuple[Agents, Array]]:
        """Replay the cascade with ample time, and yield sets of agents with rows that end there."""
        steps = arbiter.next_steps(self._blends[asked], asked)
        step = np.searchsorted(list(steps), self.beliefs[asked][rows].max(1), "right")
        for number, woken in enumerate((*steps.values(), None)):
            if woken and (step == number).any():
                yield from self._ends(arbiter, asked | woken, rows[step == number])
            else:
                yield asked, rows[step == number]

    def _shared(self, agents: Agents) -> Array:
        """List the rows on which all these agents voted."""
        everywhere = np.ones(len(self._allowed), bool)
        return np.flatnonzero(np.all([everywhere, *(self._voted[a] for a in agents)], 0))

    def _fit(self, agents: Agents, rows: Array, start: Array, pull: float) -> None:
        """Fit the weights on each half of these rows, and believe the other half through them."""
        log_prior = np.broadcast_to(np.log(self._prior).astype(np.float32), self._allowed.shape)
        experts = np.stack([log_prior, *(s for a, s in self._scores.items() if a in agents)])
        halves = np.array_split(rows, 2)
        found = [_weigh(experts[:, half], self._allowed[half], start, pull) for half in halves]
        middle = halves[1][0] if len(halves[1]) else 0
        first, second = (each.astype(np.float32) for each in found)
        pooled = (
            np.tensordot(second, experts[:, :middle], 1),
            np.tensordot(first, experts[:, middle:], 1),
        )
        self._weights[agents], self.beliefs[agents] = np.mean(found, 0), softmax(np.vstack(pooled))

    def _blend(self, agents: Agents, rows: Array, elsewhere: Array) -> Blend:
        """Write a blend for these rows. `elsewhere` says which of the other rows are covered."""
        prior, *weights = self._weights[agents].round(4).tolist()
        worth = {}
        for other in (agent for agent in self._scores if agent not in agents):
            shared = self._shared(larger := agents | {other})
            worth[other] = _worth(self.beliefs[agents][shared], self.beliefs[larger][shared])
        ranked = sorted(worth.items(), key=lambda item: -item[1][0])
        return Blend(
            weights=dict(zip((a for a in self._scores if a in agents), weights, strict=True)),
            prior=prior,
            candidate_threshold=_threshold(self._margins(agents, rows), elsewhere, self._coverage),
            wake={a: below and max(below, self._wake_below) for a, (_, below) in ranked},
        )

    def _margins(self, agents: Agents, rows: Array) -> Array:
        """Give for each row the highest threshold at which its candidates hold a true act."""
        belief = self.beliefs[agents][rows]
        truth = (belief * self._allowed[rows]).max(1)
        ranked = np.sort(belief, 1)[:, -2:]
        last_sure = np.where(ranked[:, -1] < DOUBT, ranked[:, 0], ranked[:, -1])
        return np.where(truth >= last_sure, 1.0, truth)


def _subsets(agents: Collection[str]) -> Iterator[Agents]:
    """Yield every set of these agents, the smallest first."""
    for size in range(len(agents) + 1):
        yield from map(frozenset, itertools.combinations(agents, size))


def _weigh(experts: Array, allowed: Array, start: Array, pull: float) -> Array:
    """Maximise the likelihood. Row 0 is the prior, which a lone agent does without."""
    if not (agents := len(experts) - 1) or not len(allowed):
        return start
    flat = experts.reshape(len(experts), -1)

    def loss(weights: Array) -> tuple[float, Array]:
        belief = softmax((weights.astype(np.float32) @ flat).reshape(allowed.shape))
        right = belief * allowed
        mass = right.sum(1, keepdims=True) + 1e-30
        drift = weights - start
        value = pull * drift @ drift - np.log(mass).sum(dtype=np.float64)
        gradient = 2 * pull * drift + flat @ (belief - right / mass).ravel()
        return value / (len(allowed) + 1), gradient / (len(allowed) + 1)

    bounds = [(-1.0, 1.0), *[(0.0, 3.0)] * agents] if agents > 1 else [(0.0, 0.0), (0.05, 3.0)]
    found = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6})
    return np.asarray(found.x)


def _threshold(margins: Array, elsewhere: Array, coverage: float) -> float:
    """Find the split-conformal threshold. It aims a standard error above the coverage."""
    count = len(margins) + len(elsewhere) + 1
    aim = coverage + np.sqrt(_CLUSTERING * coverage * (1 - coverage) / count)
    needed = int(np.ceil(aim * count)) - int(elsewhere.sum())
    if needed > len(margins):
        return min(float(margins.min(initial=1.0)), 1 - coverage)
    return min(float(np.sort(margins)[-max(needed, 1)]), DOUBT) if len(margins) else DOUBT


def _worth(without: Array, within: Array) -> tuple[float, float]:
    """Give an agent's expected gain in accuracy, and the confidence below which to wake it.

    The gain is judged by the better-informed belief and not by the labels, since the few utterances
    on which an agent changes the answer would be too noisy a sample.
    """
    if not len(without):
        return 0.0, 1.0
    gains = (within.max(1) - within[np.arange(len(within)), without.argmax(1)]) / len(within)
    confidence = without.max(1)
    surest_first = np.argsort(-confidence)
    spared = np.searchsorted(gains[surest_first].cumsum(), FORGONE)
    below = confidence[surest_first[spared]] + 1e-4 if spared < len(gains) else 0.0
    return float(gains.sum()), round(float(below), 4)
