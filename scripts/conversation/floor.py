"""Score `takes_floor` beside its usual rivals: python -m scripts.conversation.floor DATA."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import uptake
from scripts import report
from scripts.benchmarks.peers import with_context
from scripts.conversation.judging import Judge, exchange, judge
from uptake.agents.learner import Dialogues
from uptake.agents.text import spoken
from uptake.agents.training.examples import turns
from uptake.bus.values import History, Utterance

NODS = ("b", "bk", "ba", "bh")
_SOUNDS = "uh-huh um-hum mm-hmm mhm oh uh um huh hm hmm wow"
NOD_WORDS = frozenset(f"{_SOUNDS} yeah yes yep right okay ok sure really i see".split())
SPEECH = "The ticket comes with a number of conditions, and the first is"


def counts(turn: Utterance, history: History) -> bool:
    """Say whether a turn is scored: it follows a change of speaker, and its label is clear."""
    return bool(history) and history[-1].speaker != turn.speaker and turn.act not in ("%", "aa")


def rivals(train: Dialogues, scored: list[tuple[Utterance, History]]) -> dict[str, np.ndarray]:
    """Decide by a word count, a word list, and a linear model trained on SwDA itself."""
    seen = [turn for turn in turns(train) if counts(*turn)]
    svm = make_pipeline(TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2)), LinearSVC(C=0.3))
    svm.fit([with_context(*turn) for turn in seen], [turn.act not in NODS for turn, _ in seen])
    said = [turn.text.split() for turn, _ in scored]
    return {
        "At least three words": np.array([len(words) >= 3 for words in said]),
        "Not all in a word list": np.array([not NOD_WORDS.issuperset(words) for words in said]),
        "Linear SVM trained on SwDA": svm.predict([with_context(*turn) for turn in scored]),
    }


def missed(texts: Iterable[str], decide: Judge) -> list[str]:
    """List the requests, said over the system's speech, that don't take the floor."""
    calls = [exchange([SPEECH], text, system_speaking=True) for text in texts]
    decided = zip(calls, decide(calls), strict=True)
    return [call[-1].text for call, decision in decided if not (decision and decision.takes_floor)]


def stops() -> list[str]:
    """Read the model-written requests, which no model is trained on."""
    lines = Path(__file__).with_name("stops.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def main(
    data: Path, model: str = "conversation", split: str = "test", ways: str = "1 ms;20 ms"
) -> None:
    """Print the errors on SwDA as spoken, and the requests to stop that are missed."""
    corpus = uptake.Corpus(data / "swda", spoken=True)
    dialogues = corpus.split(split)
    kept = np.array([counts(*turn) for turn in turns(dialogues)])
    scored = [turn for turn in turns(dialogues) if counts(*turn)]
    truth = np.array([turn.act not in NODS for turn, _ in scored])
    answers, stopping = rivals(corpus.split("train"), scored), []
    clinc = json.loads((data / "clinc150" / "data.json").read_text("utf-8"))["val"]
    cancels = [spoken(text) for text, intent in clinc if intent == "cancel"]
    for way in ways.split(";"):
        with judge(model, way) as decide:
            said = np.array([d.takes_floor if d else None for d in decide(dialogues)])[kept]
            answers[f"Uptake, {way}"] = np.where(said == truth, truth, ~truth)  # late is wrong
            for name, texts in (("Model-written", stops()), ("CLINC150 val, cancel", cancels)):
                stopping.append([f"{name}, {way}", len(texts), missed(texts, decide)])
    headers = ["Errors, %", "All", "Turns taken for nods", "Nods taken for turns"]
    rows = (
        [name, *map(report.points, (said != truth, ~said[truth], said[~truth]))]
        for name, said in answers.items()
    )
    report.table(f"SwDA {split}", headers, rows)
    report.table("Stop and wait", ["", "Requests", "Missed"], stopping)


if __name__ == "__main__":
    typer.run(main)
