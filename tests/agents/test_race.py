"""The arbiter, on a fake clock."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uptake.agents.arbiter.arbiter import POLICIES, Arbiter
from uptake.agents.arbiter.pool import Blend, Calibration, Pool
from uptake.agents.arbiter.race import Ask, Race
from uptake.bus.values import Decision, RawVote, Thresholds, Utterance
from uptake.grammars.acts import Acts

ACTS = Acts(("a", "b", "c"), {"ab": ("a", "b")})
AGENTS = ("tbl", "neural", "bayes", "tree")
SOURCE = {"neural": "neural", "bayes": "parse", "tree": "parse"}


def vote(*shares):
    return RawVote(np.log(shares).astype("<f4").tobytes())


SURE, UNSURE, OTHER = vote(0.98, 0.01, 0.01), vote(0.5, 0.4, 0.1), vote(0.001, 0.998, 0.001)


def arbiter(fallback=("tbl",), source=SOURCE, fast=("tbl",)):
    sets = [s for size in range(5) for s in itertools.combinations(AGENTS, size)]
    blends = [
        Blend(dict.fromkeys(s, 1.0), float(not s), 0.2, {a: 0.8 for a in AGENTS if a not in s})
        for s in sets
    ]
    return Arbiter(ACTS, Pool(Calibration([0.2, 0.2, 0.6], blends)), fast, source, fallback)


def quick(*_):
    return 0.001


def new_race(now, policy="cascade", **options):
    return Race(arbiter(**options), Utterance("hi"), (), now, 0.020, policy, Thresholds())


def started(**options):
    race = new_race(100.0, **options)
    race.start(quick)
    return race


def test_a_sure_fast_vote_is_the_answer():
    decision = started().step([("tbl", SURE)], 100.0001, quick)
    assert (decision.act, decision.agent, decision.reason) == ("a", "tbl", "confident")
    assert decision.confidence == pytest.approx(0.98)
    assert decision.candidates == ("a",)
    assert decision.elapsed_ms == pytest.approx(0.1)
    assert decision.probability("ab") == pytest.approx(0.99)


def test_an_unsure_vote_wakes_the_best_agent_and_no_more_than_needed():
    race = started()
    assert race.step([("tbl", UNSURE)], 100.0001, quick) == Ask(("neural",))
    decision = race.step([("neural", OTHER)], 100.002, quick)
    assert (decision.act, decision.agent, decision.reason) == ("b", "neural", "confident")
    assert [each.act for each in decision.votes] == ["a", "b"]


def test_agents_that_share_a_parse_are_woken_together_when_the_best_is_busy():
    busy = {"neural": math.inf, "bayes": 0.001, "tree": 0.001}
    assert started().step([("tbl", UNSURE)], 100.0001, lambda *asked: busy[asked[-1]]) == Ask(
        ("bayes", "tree")
    )


def test_nobody_is_woken_who_cannot_finish_before_the_margin():
    decision = started().step([("tbl", UNSURE)], 100.0001, lambda *_: 0.016)
    assert (decision.reason, decision.candidates) == ("no_time", ("a", "b"))


def test_nobody_is_woken_in_the_last_instant_however_quick():
    race = started()
    assert race.step([("tbl", UNSURE)], race.closes - 0.0005, lambda *_: 0).reason == "no_time"


def test_at_the_margin_the_best_so_far_is_the_answer():
    race = started()
    race.step([("tbl", UNSURE)], 100.0001, quick)
    assert race.closes == pytest.approx(100.015)
    assert race.step([], 100.014, quick) == Ask()
    decision = race.step([], race.closes, quick)
    assert (decision.act, decision.reason, decision.missed) == ("a", "deadline", ("neural",))


def test_late_repeated_and_unasked_votes_are_dropped():
    race = started()
    race.step([("tbl", UNSURE), ("tbl", OTHER), ("tree", OTHER)], 100.0001, quick)
    decision = race.step([("neural", OTHER)], 100.021, quick)
    assert (decision.act, [each.agent for each in decision.votes]) == ("a", ["tbl"])
    assert (decision.reason, decision.missed) == ("deadline", ("neural",))


def test_with_no_vote_the_fast_agents_are_called_directly():
    race = started()
    assert race.step([], race.closes, quick) == Ask(("tbl",), directly=True)
    decision = race.step([("tbl", OTHER)], 100.5, quick)
    assert (decision.act, decision.reason) == ("b", "fallback")


def test_without_a_fallback_the_answer_is_the_prior():
    race = started(fallback=())
    decision = race.step([], race.closes, quick)
    assert (decision.act, decision.reason, decision.agent) == ("c", "no_vote", None)


def test_a_plugin_is_recorded_but_not_pooled():
    race = started(source={"plugin": "plugin"})
    assert race.step([("tbl", UNSURE)], 100.0001, quick) == Ask(("plugin",))
    decision = race.step([("plugin", OTHER)], 100.001, quick)
    assert (decision.act, decision.agent, decision.votes[1].act) == ("a", "tbl", "b")


@pytest.mark.parametrize(("policy", "act"), [("all", "a"), ("most-confident", "b"), ("first", "c")])
def test_the_policies_differ(policy, act):
    votes = [("tbl", vote(0.3, 0.1, 0.6)), ("neural", OTHER), ("bayes", SURE), ("tree", SURE)]
    assert started(policy=policy).step(votes, 100.001, quick).act == act


def test_huge_scores_do_not_overflow():
    decision = started().step(
        [("tbl", RawVote(np.array([9e4, 0, -9e4], "<f4").tobytes()))], 100.0, quick
    )
    assert (decision.act, decision.confidence) == ("a", 1.0)


OUTCOMES = st.lists(st.tuples(st.sampled_from(AGENTS), st.sampled_from([SURE, UNSURE, None])))


@settings(max_examples=300)
@given(
    st.sampled_from(POLICIES),
    st.sampled_from([(), ("tbl",)]),
    st.lists(st.tuples(OUTCOMES, st.floats(-0.002, 0.008), st.sampled_from([0, 0.005, math.inf]))),
)
def test_any_order_of_events_ends_in_one_sound_decision(policy, fast, events):
    race, now = new_race(0.0, policy, fast=fast), 0.0
    asked = list(race.start(quick).agents)
    for outcomes, pause, eta in [*events, ([], 1.0, 0)]:
        now += pause
        action = race.step(outcomes, now, lambda *_, eta=eta: eta)
        if isinstance(action, Ask) and action.directly:
            action = race.step([("tbl", SURE)], now, quick)
        if isinstance(action, Decision):
            break
        assert now < race.closes
        asked += action.agents
    assert isinstance(action, Decision)
    assert len(asked) == len(set(asked))
    assert action.votes
    assert action.act == action.candidates[0]
    assert sum(action.probabilities.values()) == pytest.approx(1)
    assert action.reason == "fallback" or all(each.elapsed_ms <= 20 for each in action.votes)
