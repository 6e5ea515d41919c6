import numpy as np
import pytest

from uptake.agents.arbiter.arbiter import Arbiter
from uptake.agents.arbiter.pool import Pool
from uptake.agents.arbiter.race import Race
from uptake.agents.learner import softmax
from uptake.agents.training.calibration import calibrate, spare_agents
from uptake.bus.values import Decision, RawVote, Thresholds, Utterance
from uptake.evaluation import metrics
from uptake.grammars.acts import Acts


def sample(seed, size=4000, acts=5):
    """Two agents that each see half of the evidence, one overconfident, and one that sees none."""
    rng = np.random.default_rng(seed)
    one, two, noise = rng.normal(0, 1.5, (3, size, acts)).astype(np.float32)
    truth = (softmax(one + two).cumsum(1) < rng.random((size, 1))).sum(1).clip(max=acts - 1)
    return {"loud": 3 * one, "fair": two, "noise": noise}, np.eye(acts, dtype=bool)[truth]


@pytest.fixture(scope="module")
def pool():
    return Pool(calibrate(*sample(0), np.full(5, 0.2)))


def test_the_weights_recover_the_truth(pool):
    weights = pool.blend(["loud", "fair", "noise"]).weights
    assert weights == pytest.approx({"loud": 1 / 3, "fair": 1, "noise": 0}, abs=0.07)


@pytest.mark.parametrize("agents", [["loud"], ["fair", "noise"], ["loud", "fair"]])
def test_any_set_of_agents_is_calibrated_and_covers_new_data(pool, agents):
    votes, allowed = sample(1)
    beliefs = [
        pool.believe({a: votes[a][i].tobytes() for a in agents}) for i in range(len(allowed))
    ]
    shares = np.array([np.array(belief.odds) / sum(belief.odds) for belief in beliefs])
    right = allowed[np.arange(len(allowed)), shares.argmax(1)]
    assert metrics.calibration_error(shares.max(1), right) < 0.03
    least = pool.blend(agents).candidate_threshold
    assert 0.89 < (shares[allowed] >= least).mean() < 0.925


def test_only_a_useful_agent_is_worth_waking(pool):
    wake = pool.blend(["loud"]).wake
    assert list(wake) == ["fair", "noise"]
    assert wake["fair"] > 0.7
    assert wake["noise"] == 0


def uneven(seed, size=6000):
    """A fast agent, and a slow one that is worth much more when the fast one is in doubt."""
    rng = np.random.default_rng(seed)
    fast, slow = rng.normal(0, [[[3.0]], [[1.5]]], (2, size, 5)).astype(np.float32)
    worth = np.where(softmax(fast).max(1, keepdims=True) < 0.9, 1.0, 0.0)
    truth = (softmax(fast + worth * slow).cumsum(1) < rng.random((size, 1))).sum(1).clip(max=4)
    return {"tbl": fast, "neural": slow}, np.eye(5, dtype=bool)[truth]


def raced(calibration, votes):
    slow = {agent: agent for agent in votes if agent != "tbl"}
    arbiter = Arbiter(Acts(tuple("abcde")), Pool(calibration), ["tbl"], slow, ())
    for row in range(len(votes["tbl"])):
        race = Race(arbiter, Utterance("hi"), (), 0.0, 1.0, "cascade", Thresholds())
        action = race.start(lambda *_: 0.0)
        while not isinstance(action, Decision):
            outcomes = [(agent, RawVote(votes[agent][row].tobytes())) for agent in action.agents]
            action = race.step(outcomes, 0.0, lambda *_: 0.0)
        yield action


def test_the_cascade_as_it_runs_has_its_coverage_and_its_own_weights():
    prior = np.full(5, 0.2)
    plain, followed = (
        calibrate(*uneven(0), prior, lineup=each) for each in ((), ("tbl", "neural"))
    )
    weights = [Pool(each).blend(["tbl", "neural"]).weights["neural"] for each in (plain, followed)]
    assert abs(weights[1] - 1) < abs(weights[0] - 1)
    votes, allowed = uneven(1)
    decisions = list(raced(followed, votes))
    assert {len(decision.votes) for decision in decisions} == {1, 2}
    covered = [
        truth in d.candidates
        for d, truth in zip(decisions, np.array([*"abcde"])[allowed.argmax(1)], strict=True)
    ]
    assert 0.89 < np.mean(covered) < 0.92


def test_a_decision_in_doubt_has_a_second_candidate_however_easy_the_corpus():
    rng = np.random.default_rng(0)
    allowed = np.eye(5, dtype=bool)[rng.integers(5, size=1000)]
    sure = (6 * allowed + rng.normal(0, 1, allowed.shape)).astype(np.float32)
    calibration = calibrate({"tbl": sure}, allowed, np.full(5, 0.2))
    torn = np.array([[0.1, 0, -0.1, -9, -9], [9, 0, 0, 0, 0]], np.float32)
    assert [d.candidates for d in raced(calibration, {"tbl": torn})] == [("a", "b"), ("a",)]


@pytest.mark.parametrize(("linear", "spare"), [("fair", ()), ("noise", ("linear",))])
def test_linear_is_spare_only_where_it_adds_nothing(linear, spare):
    votes, allowed = sample(0)
    named = {"tbl": votes["noise"], "compact": votes["loud"], "linear": votes[linear]}
    assert spare_agents(named, allowed, np.full(5, 0.2), named) == spare
