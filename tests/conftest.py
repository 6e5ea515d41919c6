import json
import random
from pathlib import Path

import pytest
from hypothesis import settings

import uptake

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"
THINGS = ["door", "file", "message", "window", "ticket", "light", "table", "report"]


def toy_rows(dialogues, seed=0):
    """Generate dialogues in which "yeah" answers a question and nods along to a statement."""
    rng = random.Random(seed)
    for number in range(dialogues):
        for _ in range(4):
            thing = rng.choice(THINGS)
            exchange = rng.choice(
                [
                    [(f"Is the {thing} ready?", "ask"), ("yeah", "agree")],
                    [(f"Do you need a {thing}?", "ask"), ("no thanks", "refuse")],
                    [(f"The {thing} is here.", "tell"), ("yeah", "nod")],
                    [(f"Open the {thing}.", "order"), ("right", rng.choice(["agree", "nod"]))],
                ]
            )
            for speaker, (text, act) in zip("AB", exchange, strict=True):
                yield {"dialogue": f"d{number}", "speaker": speaker, "text": text, "act": act}


def labelled_rows(dialogues):
    """Generate dialogues with turn labels, in which some turns have two parts or stop short."""
    rng = random.Random(0)
    for row in toy_rows(dialogues):
        parts, answer = [row["text"]], {"agree": "yes", "refuse": "no"}.get(row["act"], "none")
        finished = row["speaker"] == "B" or rng.random() < 0.8
        if row["act"] == "refuse" and rng.random() < 0.5:
            parts.append(f"Open the {rng.choice(THINGS)}.")
        if not finished:
            parts, row["act"] = [f"{rng.choice(('Open', 'Is'))} the"], "order"
        labels = {"answer": answer, "finished": finished, "segments": parts}
        yield row | {"text": " ".join(parts), "turn_labels": labels}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("corpus") / "toy.jsonl", toy_rows(60))


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, toy_corpus):
    out = tmp_path_factory.mktemp("models") / "toy"
    agents = ("tbl", "linear", "compact", "bayes", "tree", "tbl-parse", "tbl-offline")
    uptake.train(uptake.Corpus(toy_corpus), out, uptake.Settings(agents=agents))
    return out


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the public corpora aren't in {DATA}")
    return DATA
