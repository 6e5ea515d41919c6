import json
import shutil
from dataclasses import replace
from random import Random

import pytest
from rapidfuzz.distance import Levenshtein
from typer.testing import CliRunner

import uptake
from uptake.cli.main import app
from uptake.mail.boxes.memory import Memory
from uptake.mail.simulation.noise import Channel
from uptake.mail.simulation.run import Score, Simulator
from uptake.mail.understanding import Understanding


def play(recognizer, dialogues, language="en", rate=0.0, seed=0):
    return list(Simulator(language, rate).play(recognizer, dialogues, seed, deadline_ms=5000))


def test_the_channel_has_the_set_error_rate_and_can_drop_a_negation():
    said, rng = "no please don't delete the last message", Random(0)
    channel = Channel(0.2, [*said.split(), "now", "massage", "fast"], ["uh", "a"])
    heard = [channel(said, rng) for _ in range(3000)]
    errors = sum(Levenshtein.distance(said.split(), each.split()) for each in heard)
    assert errors / 3000 / 7 == pytest.approx(0.2, abs=0.015)
    assert "no please delete the last message" in heard


@pytest.mark.parametrize("language", ["en", "fi", "sv"])
@pytest.mark.parametrize(("rate", "least"), [(0.0, 0.96), (0.2, 0.85)])
def test_goals_are_met_without_unwanted_changes(recognizers, language, rate, least):
    score = Score.of(play(recognizers(language), 60, language, rate))
    assert score.task_success >= least
    assert score.unwanted_changes == 0


def test_a_seed_gives_the_same_dialogues(recognizers):
    first, again, other = (
        [p.turns for p in play(recognizers("en"), 4, rate=0.2, seed=s)] for s in (1, 1, 2)
    )
    assert first == again != other


def test_a_reckless_assistant_is_caught(recognizers, monkeypatch):
    careful = Understanding.moves

    def reckless(self, text, state, rivals):
        first, *rest = careful(self, text, state, rivals)
        return [
            replace(first, act="accept", consent=True) if first.act == "reject" else first,
            *rest,
        ]

    monkeypatch.setattr(Understanding, "moves", reckless)
    assert Score.of(play(recognizers("en"), 30)).unwanted_changes > 0


def test_success_is_judged_by_the_mailbox_and_not_by_the_assistants_word(recognizers, monkeypatch):
    monkeypatch.setattr(Memory, "move", lambda self, folder, key, to: key)
    assert Score.of(play(recognizers("en"), 30)).by_goal["delete"] == 0


def test_real_wording_comes_from_the_dev_parts(data):
    real = Simulator("fi", data=data).wording.real
    assert any("{ablative:name}" in template for template in real["find_sender"])


def run(*arguments, input=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
    return result.stdout


def test_the_simulate_command_reports_and_writes_a_corpus(tmp_path):
    report = json.loads(
        run("simulate", "--dialogues", 12, "--json", "--corpus", tmp_path / "c.jsonl")
    )
    assert {"task_success", "mean_turns", "unwanted_changes"} <= report.keys()
    assert list(report["agents"]) == ["tbl", "linear", "grammar", "bayes", "tree"]
    assert (
        uptake.evaluate("mail-en", uptake.Corpus(tmp_path / "c.jsonl").split("all")).accuracy > 0.8
    )
    assert "The user is simulated" in run("simulate", "--dialogues", 2, "--no-alone")


def test_the_mail_command_records_and_replays_without_changing_anything(tmp_path):
    from tests.mailing import message

    (box := tmp_path / "box").mkdir()
    (box / "a.eml").write_bytes(message("Anna <a@example.com>", "Plan"))
    turns = f"read it\n{'x' * 6000}\ndelete it\nyes\nundo\nreply saying later\n"
    live = run("mail", box, "--record", tmp_path / "t.jsonl", input=turns).splitlines()
    assert len(live) == 6
    (draft,) = (box / "Drafts").iterdir()
    assert b"later" in draft.read_bytes()
    shutil.rmtree(box / "Drafts")
    (box / "uptake-marks.json").unlink()
    again = run("mail", box, "--replay", tmp_path / "t.jsonl").splitlines()
    assert [line for line in again if not line.startswith(">")] == live
    assert [path.name for path in box.iterdir()] == ["a.eml"]
    assert "grammar read" in run("mail", "--votes", input="read it\n")
