import numpy as np
import pytest

from uptake.agents.arbiter.pool import Pool
from uptake.agents.learner import softmax
from uptake.agents.training.calibration import calibrate
from uptake.evaluation import metrics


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
    shares = np.array([np.array(belief.odds[0]) / belief.totals[0] for belief in beliefs])
    right = allowed[np.arange(len(allowed)), shares.argmax(1)]
    assert metrics.calibration_error(shares.max(1), right) < 0.03
    assert (shares[allowed] >= pool.blend(agents).candidate_threshold).mean() == pytest.approx(
        0.9, abs=0.02
    )


def test_only_a_useful_agent_is_worth_waking(pool):
    wake = pool.blend(["loud"]).wake
    assert list(wake) == ["fair", "noise"]
    assert wake["fair"] > 0.7
    assert wake["noise"] == 0
