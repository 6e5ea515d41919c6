"""Live, async, batch and served tagging give the same decisions when time is ample."""

import asyncio
import tempfile
from contextlib import ExitStack
from enum import StrEnum

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import uptake
from tests.serving import serving
from uptake import Utterance

AMPLE_MS = 60_000
WORDS = "yeah no right is the door ready open it thanks read from anna stop what um so that's all ?"


class Heard(StrEnum):
    YES = "yes please"


def mostly(good, bad):
    """Draw a bad value about one time in 25."""
    return st.integers(0, 24).flatmap(lambda n: st.sampled_from(bad) if n == 13 else good)


PHRASES = st.lists(st.sampled_from(WORDS.split()), max_size=5).map(" ".join)
TEXTS = mostly(
    PHRASES | PHRASES.map(np.str_) | st.sampled_from([Heard.YES, " ... ", "hyvä 🙂"]),
    ["x" * 5001, "a\ud800", None, b"yes"],
)
SCORES = mostly(
    st.floats(0, 1) | st.floats(0, 1, width=32).map(np.float32), [-1.0, float("nan"), "high", None]
)
HYPOTHESES = st.builds(
    lambda form, text, score: form(text, score),
    mostly(
        st.sampled_from(
            [
                lambda *pair: pair,
                uptake.Hypothesis,
                lambda text, score: {"text": text, "score": score},
                lambda text, score: {"text": text, "confidence": score},
            ]
        ),
        [lambda text, score: {"text": text, "likelihood": score}, lambda text, _: text],
    ),
    TEXTS,
    SCORES,
)
SPEAKERS = mostly(st.sampled_from(["user", "system", "", np.str_("guest")]), [7])
SPOKEN = st.builds(
    Utterance,
    TEXTS,
    SPEAKERS,
    nbest=st.just(()) | st.lists(HYPOTHESES, max_size=7),
    state=st.sampled_from([None, "browsing", "dictating"]),
    system_speaking=st.booleans(),
    interim=st.sampled_from([False, False, False, True]),
)
ADDED = st.builds(Utterance, TEXTS, SPEAKERS, st.sampled_from([None, "", "ask"]), st.just(True))
DIALOGUES = st.lists(SPOKEN | ADDED, max_size=14)


@pytest.fixture(
    scope="module",
    params=[
        ("conversation", None, "cascade"),
        ("mail-en", None, "most-confident"),
        ("toy", ["tbl", "bayes", "tree"], "all"),
        ("toy", ["compact"], "cascade"),
    ],
    ids=lambda each: each[0],
)
def taggers(request, toy_model):
    model, agents, policy = request.param
    model, options = toy_model if model == "toy" else model, {"agents": agents, "policy": policy}
    with ExitStack() as stack:
        address = f"ipc://{stack.enter_context(tempfile.TemporaryDirectory())}/bus"
        stack.enter_context(serving(address, model, **options))
        yield (
            uptake.BatchTagger(model, **options),
            stack.enter_context(uptake.Recognizer(model, **options)),
            stack.enter_context(uptake.connect(address)),
        )


def essence(decision):
    votes = sorted((vote.agent, vote.act) for vote in decision.votes)
    segments = [(each.text, each.act) for each in decision.segments or ()]
    turn = (
        decision.takes_floor,
        decision.expects_reply,
        decision.answer,
        decision.finished,
        segments,
    )
    said = decision.act, decision.candidates, decision.reason, decision.slots, decision.missed
    return (said, votes, turn), list(decision.probabilities.values())


def in_batch(tagger, turns):
    results = []
    try:
        decisions = tagger.tag(("", turn) for turn in turns)
        results.extend(essence(d) for t, d in zip(turns, decisions, strict=True) if not t.given)
    except uptake.InputError as error:
        return results, str(error)
    return results, None


def in_a_dialogue(recognizer, turns, awaited):
    dialogue, results = recognizer.dialogue(), []
    for turn in turns:
        options = {"nbest": turn.nbest, "state": turn.state, "final": not turn.interim}
        options |= {"system_speaking": turn.system_speaking, "deadline_ms": AMPLE_MS}
        try:
            if turn.given:
                dialogue.add(turn.text, turn.speaker, turn.act)
            elif awaited:
                results.append(
                    essence(asyncio.run(dialogue.atag(turn.text, turn.speaker, **options)))
                )
            else:
                results.append(essence(dialogue.tag(turn.text, turn.speaker, **options)))
        except uptake.InputError as error:
            return results, str(error)
    return results, None


def check_agreement(taggers, turns):
    batch, *live = taggers
    expected, expected_error = in_batch(batch, turns)
    for recognizer in live:
        for awaited in (False, True):
            results, error = in_a_dialogue(recognizer, turns, awaited)
            assert error == expected_error
            assert [each[0] for each in results] == [each[0] for each in expected]
            for (_, shares), (_, wanted) in zip(results, expected, strict=True):
                assert shares == pytest.approx(wanted, abs=1e-5)


@settings(max_examples=80)
@given(DIALOGUES)
def test_every_way_of_tagging_gives_the_same_decisions_and_errors(taggers, turns):
    check_agreement(taggers, turns)


def test_so_they_do_after_more_added_turns_than_a_history_holds(taggers, monkeypatch):
    monkeypatch.setattr("uptake.service.calling._CATCH_UP_S", AMPLE_MS / 1000)
    texts = ["is the door ready ?", "yeah", "yeah", "right", "no", "yeah", "so", "yeah"] * 3
    added = [Utterance(text, "ab"[n % 2], given=True) for n, text in enumerate(texts)]
    for count in range(8, len(added), 3):
        histories = []
        for recognizer in taggers[1:]:
            dialogue = recognizer.dialogue()
            for turn in added[:count]:
                dialogue.add(turn.text, turn.speaker)
            dialogue.tag("", final=False, deadline_ms=AMPLE_MS)
            histories.append(dialogue.history)
        assert histories == [taggers[0].history(added[:count])] * 2


def test_an_empty_text_is_replaced_by_the_best_hypothesis(taggers):
    check_agreement(taggers, [Utterance("", nbest=[("no", 0.1), ("open the door", 0.9)])])
    batch = taggers[0]
    alone, listed = Utterance("open the door"), Utterance("", nbest=[("open the door", 1.0)])
    assert len({next(batch.tag([("", each)])).act for each in (alone, listed)}) == 1
