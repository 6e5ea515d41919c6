"""What users stored in format 1 opens in every later version. Never regenerate tests/stored/1."""

import pickle
import shutil
from pathlib import Path

import uptake
from uptake.agents.plugin import Plugin
from uptake.arena import report
from uptake.arena.results import Results
from uptake.mail.boxes.base import Query
from uptake.mail.boxes.opening import open_mailbox

STORED = Path(__file__).parent / "stored" / "1"


def test_a_model():
    turns = [("", uptake.Utterance(*turn)) for turn in (("Is the door ready?", "a"), ("yeah", "b"))]
    decisions = list(uptake.BatchTagger(STORED / "model", policy="all").tag(turns))
    assert [decision.act for decision in decisions] == ["ask", "agree"]
    assert [vote.agent for vote in decisions[0].votes] == ["tbl", "linear", "bayes", "tree"]


def test_an_arena_result():
    results = Results.load(STORED / "results.json")
    assert [entrant.name for entrant in results.entrants] == ["tbl", "linear", "bayes", "tree"]
    assert "together, cascade" in report.page(results)


def test_an_mbox_with_its_marks_and_drafts(tmp_path):
    box = open_mailbox(shutil.copytree(STORED / "mail", tmp_path / "mail") / "inbox.mbox")
    found = {
        folder: [
            (each.subject, each.flags) for each in box.envelopes(folder, box.find(Query(folder)))
        ]
        for folder in ("inbox", "trash", "drafts")
    }
    assert found == {
        "inbox": [("Kept", "F")],
        "trash": [("Deleted", "")],
        "drafts": [("Re: Kept", "S")],
    }


def test_a_fitted_agent_that_uses_a_name_from_where_it_then_lived(tmp_path):
    # A pickle of `uptake.turns`, which stands in for an agent that imported it.
    (path := tmp_path / "mine.agent").write_bytes(
        pickle.dumps(("", b"cuptake.agents.examples\nturns\n."))
    )
    assert Plugin(str(path), uptake.BatchTagger(STORED / "model").model).agent is uptake.turns
