"""Samuel et al.'s experiments: python -m scripts.papers.samuel DATA [PART]..."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Annotated

import numpy as np
import typer

import uptake
from scripts.papers import training_speed
from scripts.report import paired, points, table
from uptake import Settings, TblSettings
from uptake.agents.learner import Array, Dialogues
from uptake.agents.tbl.committee import Committee
from uptake.agents.tbl.tagger import Tagger
from uptake.agents.training import history
from uptake.agents.training.examples import Labels, turns
from uptake.agents.training.trainer import Recipe, Trainer
from uptake.grammars.templates import Templates

PARTS = ("figure3", "monte-carlo", "committee", "nltk", "scaling")
# Word strings: their feature family, whether they are clustered, and whether filtered.
FIGURE_3 = {
    "None": (None, False, False),
    "Cue phrases from the literature": ("phrase", False, False),
    "All n-grams": ("ngram", False, False),
    "Entropy minimisation": ("cue", False, False),
    "with clustering": ("cue", True, False),
    "with filtering": ("cue", False, True),
    "with both": ("cue", True, True),
}


def right(trainer: Trainer, tagger: Tagger, test: Dialogues) -> Array:
    """Tag from left to right, and say which tags are right."""
    heard = [history.live(dialogue, trainer.features, tagger) for dialogue in test]
    pairs = zip(turns(heard), turns(test), strict=True)
    return np.array([guess.act in trainer.acts.under(true.act) for (guess, _), (true, _) in pairs])


def dialogue_numbers(test: Dialogues) -> Array:
    """Number each scored utterance by its dialogue."""
    return np.array([n for n, dialogue in enumerate(test) for turn in dialogue if not turn.given])


def figure3(train: Dialogues, test: Dialogues) -> Iterator[list[object]]:
    """Vary the word strings, with one rule list and the paper's Θ = 1."""
    results = {}
    for row, (family, clustering, filtering) in FIGURE_3.items():
        # Whole utterances are word strings too, so they are left out of every row.
        templates = [
            [family if name == "cue" else name for name in template]
            for template in Templates.load("samuel").live
            if "whole" not in template and (family or "cue" not in template)
        ]
        with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
            print(f"live = {json.dumps(templates)}", file=file, flush=True)
            tbl = TblSettings(file.name, 1, filtering=filtering, committee=1, max_rules=2000)
            trainer = Trainer(Recipe(Settings(("tbl",), clustering=clustering, tbl=tbl)), train)
        committee = trainer.committee(trainer.table)
        results[row] = (
            len(committee.families.get(family, ())),
            right(trainer, committee.fit(), test),
        )
    for row, (count, each) in results.items():
        against = paired(each, results["All n-grams"][1], dialogue_numbers(test))
        yield [row, f"{count:,}", points(each), against]


def monte_carlo(train: Dialogues, test: Dialogues) -> Iterator[list[object]]:
    """Time one rule list under each search, on few templates and on many."""
    trainer = Trainer(Recipe(Settings(("tbl",), tbl=TblSettings("samuel"))), train)
    features = trainer.table
    for name, draws in (("samuel", (0, 1, 4, 14)), ("wide", (0, 1, 4))):
        for count in draws:
            search = {"search": "monte-carlo", "draws": count} if count else {}
            settings = TblSettings(committee=1, max_rules=300, **search)
            label, start = f"R = {count}" if count else "exact", perf_counter()
            try:
                tagger = Committee(
                    features, trainer.labels, Templates.load(name).live, settings
                ).fit()
            except uptake.InputError:
                yield [name, label, "too large", ""]
            else:
                seconds = perf_counter() - start
                yield [name, label, f"{seconds:.1f}", points(right(trainer, tagger, test))]


def committee(train: Dialogues, test: Dialogues) -> Iterator[list[object]]:
    """Score the default committee by how many members agree, and its two variants."""
    agents = ("tbl", "tbl-parse", "tbl-offline")
    trainer = Trainer(Recipe(Settings(agents)), train)
    truth = Labels(test, trainer.acts)
    results = {a: truth.right(v) for a, v in trainer.votes(test, agents).items()}
    for agent, each in results.items():
        yield [agent, "100", points(each), paired(each, results["tbl"], dialogue_numbers(test))]
    tagger = trainer.learner("tbl")
    heard = [history.live(dialogue, trainer.features, tagger) for dialogue in test]
    ballots = [tagger.ballots(trainer.features(*turn)[0].features) for turn in turns(heard)]
    acts, sizes = zip(*(Counter(each).most_common(1)[0] for each in ballots), strict=True)
    majority = truth.allowed[range(len(acts)), [tagger.acts.index(act) for act in acts]]
    first = truth.allowed[range(len(acts)), [tagger.acts.index(each[0]) for each in ballots]]
    yield ["first member alone", "100", points(first), ""]
    for least in (1, 3, 4, 5):
        agreed = np.array(sizes) >= least
        yield [f"at least {least} of 5 agree", points(agreed), points(majority[agreed]), ""]


def main(
    data: Path,
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None,
    corpora: str = "maptask,swda",
) -> None:
    """Train on each corpus's train split and score its test split, seeing only the past."""
    experiments = {
        "figure3": (figure3, ["Word strings", "Count", "Accuracy", "Against all n-grams"]),
        "monte-carlo": (monte_carlo, ["Templates", "Search", "Seconds", "Accuracy"]),
        "committee": (committee, ["", "Coverage", "Accuracy", "Against tbl"]),
        "nltk": (training_speed.against_nltk, ["Learner", "Seconds", "Accuracy"]),
        "scaling": (training_speed.scaling, ["Utterances", "Seconds", "Peak MB"]),
    }
    for name in corpora.split(","):
        corpus = uptake.Corpus(data / name)
        train, test = corpus.split("train"), corpus.split("test")
        for part in parts or PARTS:
            experiment, headers = experiments[part]
            table(f"{part}, {name}", headers, experiment(train, test))


if __name__ == "__main__":
    typer.run(main)
