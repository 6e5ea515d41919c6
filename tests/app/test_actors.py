"""Which actors start, and what a Recognizer reports and survives."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import uptake
from tests.serving import FAST, serving
from tests.waiting import until
from uptake.agents.compact.agent import Compact
from uptake.agents.model import storage
from uptake.agents.tbl.tagger import Tagger
from uptake.recognition import catalogue

AMPLE = {"deadline_ms": 60_000}
TESTS = Path(__file__).parents[1]
PARSER = "parser+parse_features+bayes+tree"


def voters(recognizer, text="well i suppose that", **options):
    return {vote.agent for vote in recognizer.dialogue().tag(text, **AMPLE | options).votes}


def test_the_parser_stands_by_until_a_policy_asks_for_it():
    with uptake.Recognizer() as live:
        assert live.standby == ("bayes", "tree")
        for deadline_ms in (1, 3, 20, 60_000):
            voters(live, deadline_ms=deadline_ms)
        assert set(live.health()) == {"features+tbl+compact", "neural"}
        assert live.wait_until_ready()
        assert voters(live, policy="all") == set(live.agents)
        assert (live.standby, live.health()[PARSER].ready) == ((), True)
        assert voters(live) == {"tbl", "compact", "neural"}


@pytest.fixture(scope="module")
def with_a_useful_tree(tmp_path_factory):
    """The bundled model, as if the tree added to the fast agents and not to neural."""
    model, out = catalogue.find("conversation"), tmp_path_factory.mktemp("tree") / "model"
    calibration = json.loads(model.files["arbiter.json"])
    for blend in calibration["blends"]:
        if set(blend["weights"]) == set(FAST):
            blend["wake"]["tree"] = 0.5
    files = {**model.files, "arbiter.json": json.dumps(calibration).encode()}
    storage.write(out, model.manifest, files)
    return out


def test_the_parser_starts_when_neural_fails(with_a_useful_tree):
    events = []
    with uptake.Recognizer(with_a_useful_tree, on_event=events.append) as live:
        os.kill(live.health()["neural"].pid, signal.SIGKILL)
        until(lambda: PARSER in live.health())
        assert live.wait_until_ready()
    assert [(each.stages, each.reason) for each in events] == [(("neural",), "neural died")]


@pytest.mark.parametrize("options", [{"agents": ["tbl", "neural", "tree"]}, {"policy": "first"}])
def test_named_agents_and_other_policies_start_everything(options):
    with uptake.Recognizer(**options) as live:
        assert live.standby == ()
        assert len([each for each in live.health().values() if each.ready and each.pid]) == 2


def test_the_cascade_reaches_the_tree_only_without_neural(with_a_useful_tree):
    arbiter = uptake.BatchTagger(with_a_useful_tree)._engine.arbiter
    assert arbiter.reachable() == {"tbl", "compact", "neural"}
    assert arbiter.reachable(failed=["neural"]) == {"tbl", "compact", "neural", "tree"}


def test_an_agents_whole_vote_reaches_on_event(toy_model):
    events, agent = [], f"{TESTS / 'known.py'}:thorough"
    with uptake.Recognizer(toy_model, agents=[agent], on_event=events.append) as live:
        decision = live.dialogue().tag("Open the door.", **AMPLE)
    (voted,) = events
    assert (decision.act, decision.slots) == ("order", {"thing": "door"})
    assert voted.vote.distributions == {"finished": {"yes": 0.75, "no": 0.25}}
    assert decision.leaves[np.frombuffer(voted.vote.scores, "<f4").argmax()] == "order"


@pytest.mark.parametrize("name", ["choosy", "mute"])
def test_an_agent_that_abstains_has_no_vote_and_no_fault(toy_model, name):
    events, agents = [], ["tbl", f"{TESTS / 'known.py'}:{name}"]
    options = {"agents": agents, "policy": "all", "on_event": events.append}
    (batch,) = uptake.BatchTagger(toy_model, **options).tag([("", uptake.Utterance("yeah"))])
    with uptake.Recognizer(toy_model, **options) as live:
        decisions = [batch, live.dialogue().tag("yeah", **AMPLE)]
    assert [(len(each.votes), each.missed) for each in decisions] == [(1, (name,))] * 2
    assert {type(event) for event in events} == {uptake.Voted}


@pytest.mark.parametrize(("kind", "agent"), [(Compact, "compact"), (Tagger, "tbl")])
def test_a_fast_agent_that_raises_costs_one_vote_however_it_is_run(
    toy_model, tmp_path_factory, monkeypatch, kind, agent
):
    def fragile(self, utterance, history, scores=kind.scores):
        return 1 / 0 if "boom" in utterance.text else scores(self, utterance, history)

    def fragile_in_bulk(self, turns, scores=kind.score_turns):
        return 1 / 0 if any("boom" in said.text for said, _ in turns) else scores(self, turns)

    monkeypatch.setattr(kind, "scores", fragile)
    monkeypatch.setattr(kind, "score_turns", fragile_in_bulk)
    texts = ["Open the door.", "Open the boom.", "Open the file."] * 3
    batch = uptake.BatchTagger(toy_model, agents=FAST)
    runs = [batch.tag(("", uptake.Utterance(text)) for text in texts)]
    address = f"ipc://{tmp_path_factory.mktemp('s')}/bus"
    with (
        uptake.Recognizer(toy_model, agents=FAST) as live,
        serving(address, toy_model),
        uptake.connect(address) as client,
    ):
        for dialogue in (live.dialogue(), client.dialogue()):
            runs.append([dialogue.tag(text, **AMPLE) for text in texts])
    for decisions in runs:
        assert [(d.act, d.missed) for d in decisions] == [
            ("order", ()),
            ("order", (agent,)),
            ("order", ()),
        ] * 3


PAUSED = """
import sys, time, uptake
options = {"agents": ["tbl", "linear"], "placement": {"linear": "process"}, "patience_s": 1.5}
with uptake.Recognizer(sys.argv[1], **options) as live:
    print(flush=True)
    sys.stdin.readline()
    live.dialogue().tag("hello", deadline_ms=20_000)
    time.sleep(0.5)
    print(sum(each.restarts for each in live.health().values()))
"""


def test_a_pause_of_the_whole_program_restarts_no_actor(toy_model):
    command = [sys.executable, "-c", PAUSED, toy_model]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caller:
        caller.stdout.readline()
        processes = [own := psutil.Process(caller.pid), *own.children()]
        for process in processes:
            process.suspend()
        time.sleep(2.5)  # the pause is what is being tested
        for process in processes:
            process.resume()
            time.sleep(0.25)  # so that the supervisor looks before its worker has spoken
        assert caller.communicate(b"\n", 60)[0] == b"0\n"


def test_without_waiting_the_slow_agents_join_when_they_are_ready():
    with uptake.Recognizer("mail-en", policy="all", wait=False) as live:
        assert not live.health()[PARSER].ready
        assert {"tbl", "linear", "grammar"} <= voters(live, deadline_ms=100)
        assert live.wait_until_ready()
        assert voters(live) == set(live.agents)
