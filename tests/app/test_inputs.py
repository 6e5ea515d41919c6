"""What real callers pass in, and the surroundings that they run in."""

import subprocess
import sys
import tempfile
from enum import Enum
from pathlib import Path

import numpy as np
import pytest

import uptake
from tests.serving import FAST, UPTAKE, serving
from uptake import Utterance
from uptake.evaluation.replay import replay
from uptake.recognition import interleaved

AMPLE = {"deadline_ms": 60_000}


class Said(str, Enum):  # noqa: UP042, since this kind's str() is not its value
    NO = "no"


@pytest.fixture(scope="module")
def recognizer():
    with uptake.Recognizer(agents=FAST, floor_threshold=np.float32(0.25)) as made:
        yield made


def answer(recognizer, text="", **options):
    dialogue = recognizer.dialogue()
    dialogue.add(np.str_("Shall I delete it?"), np.str_("system"))
    return dialogue.tag(text, **AMPLE | options).act


@pytest.mark.parametrize(
    "nbest",
    [
        [{"text": "yes", "confidence": 0.1}, {"text": "no", "confidence": 0.9}],
        [{"text": "yes", "score": 0.1, "words": []}, {"text": "no", "score": 0.9, "words": []}],
        [(np.str_("yes"), np.float32(0.1)), (Said.NO, np.float64(0.9))],
        [uptake.Hypothesis("yes", np.float16(0.1)), uptake.Hypothesis("no", np.int64(1))],
        zip(np.array(["yes", "no"]), np.array([0.1, 0.9]), strict=True),
        [{"text": "no"}],
    ],
)
def test_the_best_hypothesis_counts_in_each_form(recognizer, nbest):
    assert answer(recognizer, nbest=nbest) == "reject"


def test_a_hypothesis_whose_score_may_have_another_name_is_refused(recognizer):
    with pytest.raises(uptake.InputError, match="'probability' and no \"score\""):
        answer(recognizer, nbest=[{"text": "yes", "probability": 0.1}])


@pytest.mark.parametrize("text", [np.str_("no"), Said.NO])
def test_any_kind_of_string_and_number_is_taken(recognizer, text):
    assert answer(recognizer, text, deadline_ms=np.float32(60_000), final=np.True_) == "reject"


@pytest.mark.parametrize("option", [{"deadline_ms": [20]}, {"policy": "best"}, {"state": 3}])
def test_a_bad_option_of_a_call_is_refused(recognizer, option):
    with pytest.raises(uptake.InputError):
        answer(recognizer, "no", **option)


def test_a_dialogue_goes_on_from_a_history(recognizer):
    (first := recognizer.dialogue()).tag("Shall I delete it?", "system", **AMPLE)
    second = recognizer.dialogue(first.history)
    assert second.history == first.history
    assert second.tag("yeah", **AMPLE).act == "accept"


def test_no_dialogue_loses_its_history_among_very_many(recognizer, monkeypatch):
    monkeypatch.setattr(interleaved, "IN_MEMORY", 3)
    prompts = {"Shall I delete it?": "accept", "The train leaves at nine.": "backchannel"}
    asked = [(str(n), Utterance(text, "system")) for n, text in enumerate([*prompts] * 10)]
    turns = asked + [(name, Utterance("yeah", "user")) for name, _ in asked]
    batch = uptake.BatchTagger(agents=FAST).tag(turns)
    for decisions in (batch, replay(recognizer, turns, 60_000)):
        assert [each.act for each in decisions][20:] == [*prompts.values()] * 10


def test_workers_and_servers_start_with_a_path_in_sys_path_and_a_long_tmpdir(
    toy_model, tmp_path, monkeypatch
):
    (deep := tmp_path / ("d" * 120)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    with uptake.Recognizer(toy_model, agents=FAST, placement="process") as live:
        assert live.dialogue().tag("Open the door.", **AMPLE).reason == "all_in"
    with pytest.raises(uptake.InputError, match="a shorter one"), serving(f"ipc://{deep}/bus"):
        pass


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this needs /dev/full")
@pytest.mark.parametrize("arguments", [["tag"], ["tag", "--json"], ["explain", "conversation"]])
def test_a_full_disk_is_one_line_and_a_failing_exit(arguments):
    with Path("/dev/full").open("w") as full:
        command = [UPTAKE, *arguments, "--agents", "tbl"]
        done = subprocess.run(command, input="hi\n", stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "uptake: No space left on device\n")
