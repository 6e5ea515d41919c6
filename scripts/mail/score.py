"""Score the mail models on real requests: python -m scripts.mail.score DATA."""

from pathlib import Path

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import uptake
from scripts import report
from uptake.grammars.acts import Acts
from uptake.mail.simulation.wording import Habits, massive

ACTS = Acts.load("mail")
FITTING = {"email_query": ACTS.under("query"), "email_sendemail": ACTS.under("write")}


def rates(rows: list[dict[str, str]], acts: list[str]) -> tuple[float, float]:
    """Give the share of mail requests with a fitting act, and of others taken for commands."""
    pairs = list(zip(rows, acts, strict=True))
    fitting = [act in FITTING[row["intent"]] for row, act in pairs if row["intent"] in FITTING]
    taken = [act in ACTS.under("command") for row, act in pairs if row["scenario"] != "email"]
    return float(np.mean(fitting)), float(np.mean(taken))


def tagged(model: str, rows: list[dict[str, str]]) -> list[str]:
    """Tag each request by itself, with no state and no history."""
    turns = ((str(number), uptake.Utterance(row["utt"])) for number, row in enumerate(rows))
    return [decision.act for decision in uptake.BatchTagger(model).tag(turns)]


def peer(train: list[dict[str, str]], rows: list[dict[str, str]]) -> list[str]:
    """Tag with a character n-gram SVM on MASSIVE's own intents."""
    svm = make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)), LinearSVC())
    svm.fit([row["utt"] for row in train], [row["intent"] for row in train])
    intents = svm.predict([row["utt"] for row in rows])
    return [FITTING.get(intent, ("out_of_scope",))[0] for intent in intents]


def main(data: Path, languages: str = "en,fi,sv") -> None:
    """Print the table."""
    table = []
    for language in languages.split(","):
        locale = Habits.load(language).massive
        rows = massive(data, locale, "dev")
        for name, acts in (
            (f"`mail-{language}`", tagged(f"mail-{language}", rows)),
            ("character n-gram SVM", peer(massive(data, locale, "train"), rows)),
        ):
            table.append((name, *(f"{100 * share:.1f}" for share in rates(rows, acts))))
    report.table("MASSIVE dev, %", ["", "Fitting act", "Other requests taken for commands"], table)


if __name__ == "__main__":
    typer.run(main)
