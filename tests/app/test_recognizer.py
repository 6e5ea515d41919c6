import asyncio
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import uptake
from tests.waiting import running, until
from uptake.bus.hub import Hub
from uptake.bus.values import HISTORY
from uptake.evaluation.replay import replay

AMPLE = {"deadline_ms": 60_000}
FAST = ["tbl", "compact"]
FAULTY = str(Path(__file__).parents[1] / "faulty.py")
CASES = [("Is the door ready?", "agree"), ("The door is here.", "nod")]


@pytest.fixture(scope="module")
def recognizer(toy_model):
    with uptake.Recognizer(toy_model, agents=FAST) as made:
        yield made


def essence(decision):
    return decision.act, round(decision.confidence, 4), decision.candidates, decision.reason


@pytest.mark.parametrize(
    ("placement", "policy"),
    [
        ("inline", "cascade"),
        ("process", "all"),
        ({"features": "thread", "tbl": "thread", "compact": "inline", "tree": "process"}, "all"),
    ],
)
def test_the_bus_agrees_with_batch_when_time_is_ample(toy_model, toy_corpus, placement, policy):
    dialogues = uptake.Corpus(toy_corpus).split("test")
    turns = [(str(number), turn) for number, d in enumerate(dialogues) for turn in d]
    nbest = (uptake.Hypothesis("open the door", 0.6), uptake.Hypothesis("is the door", 0.4))
    turns.append(("asr", uptake.Utterance("open the door", nbest=nbest)))
    expected = list(map(essence, uptake.BatchTagger(toy_model, policy=policy).tag(turns)))
    with uptake.Recognizer(toy_model, placement=placement, policy=policy) as live:
        assert list(map(essence, replay(live, turns, 60_000))) == expected


def test_the_bundled_model_agrees_with_batch_too():
    texts = ["so we could do that", "right", "well i don't know", "you did", "okay", "and then"]
    turns = [("", uptake.Utterance(text, "ab"[n % 2])) for n, text in enumerate(texts * 2)]
    expected = list(uptake.BatchTagger().tag(turns))
    assert any(vote.agent == "neural" for decision in expected for vote in decision.votes)
    with uptake.Recognizer() as live:
        assert list(map(essence, replay(live, turns, 60_000))) == list(map(essence, expected))


def test_many_threads_keep_their_dialogues_apart(recognizer):
    def talk(number):
        before, act = CASES[number % 2]
        dialogue = recognizer.dialogue()
        dialogue.add(before, "A")
        decision = dialogue.tag("yeah", "B", **AMPLE)
        return decision.act == act and decision.elapsed_ms < 30_000

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(talk, range(400)))


def test_more_tasks_than_a_queue_holds_all_get_answers(recognizer):
    async def talk(before):
        dialogue = recognizer.dialogue()
        await dialogue.atag(before, "A", **AMPLE)
        return (await dialogue.atag("yeah", "B", **AMPLE)).act

    async def crowd():
        return await asyncio.gather(*(talk(before) for before, _ in CASES * 200))

    assert asyncio.run(crowd()) == [act for _, act in CASES * 200]


def test_one_dialogues_calls_keep_their_order(recognizer):
    async def at_once():
        dialogue = recognizer.dialogue()
        calls = [
            dialogue.atag(t, s, **AMPLE) for b, _ in CASES for t, s in ((b, "A"), ("yeah", "B"))
        ]
        return [decision.act for decision in await asyncio.gather(*calls)]

    assert asyncio.run(at_once()) == ["ask", "agree", "tell", "nod"]


def test_a_cancelled_call_leaves_the_history_unchanged(toy_model):
    async def cancel(dialogue):
        task = asyncio.create_task(dialogue.atag("right", **AMPLE))
        await asyncio.sleep(0)
        assert dialogue.history[-1].text == "right"
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    with uptake.Recognizer(toy_model, agents=["tbl", f"{FAULTY}:hung"], policy="all") as live:
        dialogue = live.dialogue()
        for number in range(3 * HISTORY):
            dialogue.add(f"turn {number}")
        before = dialogue.history
        asyncio.run(cancel(dialogue))
        assert dialogue.history == before
        assert len(before) == HISTORY


def test_history_has_given_acts_or_tbls_and_no_interim_turns(recognizer):
    dialogue = recognizer.dialogue()
    dialogue.add("Hello.", act="sys:welcome")
    dialogue.add("Is the file ready?")
    dialogue.tag("ye", final=False, **AMPLE)
    dialogue.tag("yeah", deadline_ms=0.001)
    assert [turn.act for turn in dialogue.history] == ["sys:welcome", "ask", "agree"]


def test_an_impossible_deadline_still_gets_the_fast_agents_answer(recognizer):
    decision = recognizer.dialogue().tag("Open the door.", deadline_ms=0.001)
    assert (decision.act, decision.reason) == ("order", "fallback")


@pytest.mark.parametrize(("deadline_ms", "hops"), [(2.9, 0), (60_000, 1)])
def test_a_tight_deadline_spares_the_fast_agents_the_hop(
    recognizer, monkeypatch, deadline_ms, hops
):
    post, sent = Hub.post, []
    monkeypatch.setattr(Hub, "post", lambda *message: sent.append(message) or post(*message))
    assert recognizer.dialogue().tag("Open the door.", deadline_ms=deadline_ms).act == "order"
    assert len(sent) == hops


def test_nbest_is_weighted_by_score(recognizer):
    def act(score):
        nbest = [("Open the door.", score), {"text": "Is the door ready?", "score": 1 - score}]
        return recognizer.dialogue().tag("", nbest=nbest, **AMPLE).probability("order")

    assert act(0.05) < act(0.4) < act(0.6) < act(0.95)


def test_empty_text_is_unclear_or_the_prior(recognizer):
    assert recognizer.dialogue().tag(" ... ").reason == "empty"
    assert recognizer.dialogue().tag("", nbest=[("", 0.9)], **AMPLE).votes
    with uptake.Recognizer(agents=FAST) as bundled:
        assert bundled.dialogue().tag("").act == "unclear"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "x" * 5001}, "5,001 characters"),
        ({"text": None}, "must be a string"),
        ({"text": "a\ud800"}, "not valid Unicode"),
        ({"text": "a", "deadline_ms": 0}, "deadline"),
        ({"text": "a", "deadline_ms": float("nan")}, "deadline"),
        ({"text": "a", "nbest": [("a", 1.0)] * 51}, "51 hypotheses"),
        ({"text": "a", "nbest": "a"}, "nbest must list"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_turn(recognizer, arguments, message):
    dialogue = recognizer.dialogue()
    with pytest.raises(uptake.InputError, match=message):
        dialogue.tag(**arguments)
    assert dialogue.history == ()


def test_a_plugin_gets_what_it_needs_and_can_run_alone(toy_model):
    with uptake.Recognizer(toy_model, agents=[f"{FAULTY}:Rooted"]) as live:
        decision = live.dialogue().tag("delete message", **AMPLE)
    assert (decision.act, decision.agent) == ("order", "Rooted")


def test_every_call_is_answered_beside_agents_that_hang_crash_spin_and_babble(toy_model):
    faults = ["hung", "crashing", "spinning", "raising", "babbling"]
    agents = [*FAST, *(f"{FAULTY}:{name}" for name in faults)]
    with uptake.Recognizer(toy_model, agents=agents, policy="all", patience_s=1) as live:
        missed = set()

        def restarted():
            dialogue = live.dialogue()
            dialogue.add(CASES[0][0], "A")
            decision = dialogue.tag("yeah", "B")
            assert decision.act == "agree"
            missed.update(decision.missed)
            return all(live.health()[name].restarts for name in faults[:3])

        until(restarted)
    assert missed >= set(faults)


def test_a_closed_recognizer_says_so(toy_model):
    with uptake.Recognizer(toy_model, agents=FAST) as live:
        dialogue = live.dialogue()
    with pytest.raises(uptake.BusError, match="closed"):
        dialogue.tag("hi")


CALLER = """
import sys, uptake
agents = ["tbl", *(sys.argv[2] + ":" + name for name in ("hung", "hogging"))]
recognizer = uptake.Recognizer(sys.argv[1], agents=agents, policy="all", patience_s=600)
while not {"hung", "hogging"} <= set(recognizer.dialogue().tag("hi", deadline_ms=500).missed):
    pass
heavy = {"spacy", "sklearn", "scipy"} & set(sys.modules)
print(*(each.pid for each in recognizer.health().values() if each.pid), *heavy, flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_caller(toy_model, tmp_path_factory, ending):
    scratch = tmp_path_factory.mktemp("t")
    with subprocess.Popen(
        [sys.executable, "-c", CALLER, toy_model, FAULTY],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as caller:
        workers = list(map(int, caller.stdout.readline().split()))
        assert caller.stderr.readline() == b"hogging\n"
        assert len(workers) == 2
        assert all(map(running, workers))
        caller.send_signal(ending) if ending else caller.stdin.close()
        caller.wait(60)
    until(lambda: not any(map(running, workers)))
    assert list(scratch.iterdir()) == []
