import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

import uptake
from tests.serving import FAST, server_process, serving
from tests.waiting import until

AMPLE = {"deadline_ms": 20_000}


def talk(recognizer):
    dialogue = recognizer.dialogue()
    dialogue.add("shall i delete it")
    decisions = [dialogue.tag("ye", final=False, **AMPLE), dialogue.tag("yeah", **AMPLE)]
    dialogue.add("It is gone.", act="statement")
    decisions += [dialogue.tag(text, **AMPLE) for text in ("yeah", "", "what else is there")]
    decisions.append(asyncio.run(dialogue.atag("x", nbest=[("tanks", 1), ("thanks", 3)], **AMPLE)))
    seen = [
        (d.act, round(d.confidence, 4), d.takes_floor, d.expects_reply, d.reason) for d in decisions
    ]
    return seen, decisions[-1].probability("phatic") > 0.5, dialogue.history


@pytest.mark.parametrize("agents", [FAST, ["tbl", "compact", "neural"]])
def test_a_client_decides_as_a_recognizer_does(address, agents):
    with (
        serving(address, agents=agents),
        uptake.connect(address) as client,
        uptake.Recognizer(agents=agents) as own,
    ):
        assert talk(client) == talk(own)
        assert client.agents == own.agents
        assert all(each.ready for each in client.health().values())


def test_slots_and_states_cross_the_wire(address):
    with serving(address, "mail-en", agents=None), uptake.connect(address) as client:
        tag = client.dialogue().tag
        assert tag("read the one from anna", **AMPLE).slots == {"sender": "anna"}
        assert tag("that's all", state="dictating", **AMPLE).act == "end_dictation"


def test_ten_thousand_dialogues_never_see_each_others_history(address):
    prompts = {"Shall I delete it?": "accept", "The train leaves at nine.": "backchannel"}

    async def one(client, number, room):
        dialogue, prompt = client.dialogue(), list(prompts)[number % 2]
        dialogue.add(prompt)
        async with room:
            decision = await dialogue.atag("yeah", f"user {number}", **AMPLE)
        assert decision.act == prompts[prompt]
        assert [turn.speaker for turn in dialogue.history] == ["system", f"user {number}"]

    async def many(client, numbers):
        room = asyncio.Semaphore(200)
        await asyncio.gather(*(one(client, number, room) for number in numbers))

    with server_process(address), uptake.connect(address) as client, ThreadPoolExecutor() as pool:
        halves = range(5000), range(5000, 10_000)
        list(pool.map(lambda numbers: asyncio.run(many(client, numbers)), halves))
        assert client.status()[address].decisions == 10_000


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_client_answers_by_itself_when_its_server_is_gone(address, fault):
    with server_process(address) as server, uptake.connect(address) as client:
        os.kill(server.pid, fault)
        os.waitid(os.P_PID, server.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        decision = client.dialogue().tag("stop", deadline_ms=30)
        assert (decision.reason, decision.takes_floor) == ("no_vote", True)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_calls_are_spread_and_outlast_the_loss_of_a_server(address, fault):
    addresses = [address, address + "2"]
    with (
        server_process(address) as first,
        serving(addresses[1]),
        uptake.connect(addresses) as client,
    ):
        tag = client.dialogue().tag
        until(
            lambda: tag("hi", **AMPLE) and all(r and r.decisions for r in client.status().values())
        )
        os.kill(first.pid, fault)
        assert {tag("thank you", deadline_ms=2000).act for _ in range(20)} == {"thanks"}


def test_a_client_takes_up_each_model_that_its_server_is_restarted_with(address, toy_model):
    with serving(address):
        client = uptake.connect(address)
    dialogue = client.dialogue()
    with client:
        for model, question, answer in [
            ("conversation", "yes_no_question", "accept"),
            (toy_model, "ask", "agree"),
            ("conversation", "yes_no_question", "accept"),
        ]:
            with serving(address, model):
                until(lambda: client.health()[address].ready)
                dialogue.add("Is the door ready?")
                decision = dialogue.tag("yeah", **AMPLE)
            assert (decision.act, max(decision.probabilities.values())) == (
                answer,
                decision.confidence,
            )
            # No turn keeps an act that the other model guessed.
            assert {turn.act for turn in dialogue.history} == {question, answer}


def test_a_client_raises_for_as_long_as_it_cannot_learn_the_new_model(server, monkeypatch):
    with uptake.connect(server.address) as client:
        with monkeypatch.context() as patch:
            patch.setattr(server, "_handle", lambda *_: None)  # it ignores `hello`
            patch.setattr(
                server._model, "manifest", replace(server._model.manifest, revision="new")
            )
            for _ in range(3):
                with pytest.raises(uptake.BusError, match="another model"):
                    client.dialogue().tag("thank you", deadline_ms=500)
        assert client.dialogue().tag("thank you", **AMPLE).act == "thanks"


def test_a_cancelled_call_leaves_no_turn(address):
    async def cancel(dialogue):
        task = asyncio.create_task(dialogue.atag("hello", **AMPLE))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        return task.cancelled()

    with server_process(address) as server, uptake.connect(address) as client:
        os.kill(server.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, server.pid, os.WSTOPPED)
        assert asyncio.run(cancel(dialogue := client.dialogue()))
        assert dialogue.history == ()


def test_a_refusal_raises_overloaded_and_leaves_no_turn(server, monkeypatch):
    monkeypatch.setattr("uptake.service.intake._MOST_QUEUED", 0)
    with uptake.connect(server.address) as client:
        with pytest.raises(uptake.Overloaded):
            (dialogue := client.dialogue()).tag("hello", **AMPLE)
        assert dialogue.history == ()


def test_with_no_server_connect_says_so(address):
    with pytest.raises(uptake.BusError, match="no server answered"):
        uptake.connect(address, timeout_s=0.05)
