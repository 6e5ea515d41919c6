"""Find where the parse agents earn their place: python -m scripts.papers.parse_agents DATA.

Each row trains on several draws of a small corpus, and scores the val split.
"""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import typer
from msgspec.structs import replace
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer

import uptake
from scripts.report import paired, points, table
from uptake.agents.arbiter.pool import Pool
from uptake.agents.learner import Array, Dialogues, Files, Learner, Turns
from uptake.agents.training.calibration import calibrate
from uptake.agents.training.examples import Labels, turns
from uptake.agents.training.trainer import Recipe, Trainer
from uptake.bus.values import History, Utterance
from uptake.evaluation.comparison import pooled

FAST = ("tbl", "linear", "compact")
BLACK = 502
"""The utterances in the corpus of Black et al."""

_STRETCH, _CALIBRATING, _SCORED = 30, 150, 2500


class Forest(Learner):
    """A random forest on the features that the tree reads."""

    def __init__(self, trainer: Trainer) -> None:
        features, families = trainer.tree_features()
        columns = features.columns(families)
        self.acts, labels = trainer.acts.leaves, trainer.labels.allowed.argmax(1)
        self._counts = CountVectorizer(
            analyzer=set, vocabulary=[features.names[c] for c in columns]
        )
        self._forest = RandomForestClassifier(200, random_state=0)
        self._forest.fit(features.best[:, columns], labels)

    def score_turns(self, said: Turns) -> Array:
        """Give the logarithm of each act's share of the trees, smoothed."""
        shares = np.full((len(said), len(self.acts)), 0.002, np.float32)
        inputs = self._counts.transform(utterance.features for utterance, _ in said)
        shares[:, self._forest.classes_] += self._forest.predict_proba(inputs)
        return np.log(shares)

    def scores(self, utterance: Utterance, history: History) -> Array:
        """Score the acts."""
        return self.score_turns([(utterance, history)])[0]

    def save(self) -> dict[str, bytes]:
        """Refuse, since the forest is only an experiment."""
        raise TypeError("a forest can't be stored")

    @classmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Refuse, since the forest is only an experiment."""
        raise TypeError("a forest can't be stored")


def take(stretches: Iterator[Sequence[Utterance]], size: int) -> Dialogues:
    """Take stretches of dialogue until they have so many utterances to tag."""
    taken = []
    while size > 0 and (stretch := next(stretches, None)):
        taken.append(stretch)
        size -= sum(not turn.given for turn in stretch)
    return taken


def trial(train: Dialogues, test: Dialogues, size: int, seed: int) -> dict[str, Array]:
    """Train on one draw, and say which of the test's utterances each line-up gets right."""
    stretches = [d[start : start + _STRETCH] for d in train for start in range(0, len(d), _STRETCH)]
    drawn = iter(random.Random(seed).sample(stretches, len(stretches)))
    trainer = Trainer(Recipe(uptake.Settings(seed=seed)), take(drawn, size))
    held_out = take(drawn, _CALIBRATING)
    trainer.learners["tbl-parse"] = Forest(trainer)  # it follows the same stage as that agent
    agents = (*FAST, "bayes", "tree", "tbl-parse")
    allowed = Labels(held_out, trainer.acts).allowed
    pool = Pool(calibrate(trainer.votes(held_out, agents), allowed, trainer.labels.prior))
    votes, truth = trainer.votes(test, agents), Labels(test, trainer.acts).allowed
    lineups = {
        "compact": ["compact"],
        "bayes": ["bayes"],
        "tree": ["tree"],
        "forest": ["tbl-parse"],
        "fast": FAST,
        "bayes and tree": (*FAST, "bayes", "tree"),
        "bayes and forest": (*FAST, "bayes", "tbl-parse"),
    }
    rows = np.arange(len(truth))
    return {name: truth[rows, pooled(pool, votes, each).acts] for name, each in lineups.items()}


def main(data: Path, size: int = BLACK, draws: int = 5) -> None:
    """Print each agent's accuracy, and what the parse agents add to the fast ones."""

    def read(name: str, split: str, **how: bool) -> Dialogues:
        dialogues = uptake.Corpus(data / name, **how).split(split)
        return [[replace(turn, nbest=()) for turn in dialogue] for dialogue in dialogues]

    tasks = {
        "dstc2": (read("dstc2", "train"), read("dstc2", "val")),
        "dstc2, tested on ASR": (read("dstc2", "train"), read("dstc2", "val", asr=True)),
        "dstc2, ASR": (read("dstc2", "train", asr=True), read("dstc2", "val", asr=True)),
        "Map Task": (read("maptask", "train"), read("maptask", "val")),
        "SwDA, spoken": (read("swda", "train", spoken=True), read("swda", "val", spoken=True)),
    }
    alone, added = ("compact", "bayes", "tree", "forest", "fast"), ("tree", "forest")

    def row(name: str) -> list[str]:
        train, test = tasks[name][0], take(iter(tasks[name][1]), _SCORED)
        trials = [trial(train, test, size, seed) for seed in range(draws)]
        right = {key: np.mean([each[key] for each in trials], 0) for key in trials[0]}
        dialogue = np.array([n for n, each in enumerate(test) for _ in turns([each])])
        gains = (paired(right[f"bayes and {other}"], right["fast"], dialogue) for other in added)
        return [name, *(points(right[key]) for key in alone), *gains]

    headers = ["", *alone, *(f"bayes and the {other} add" for other in added)]
    table(f"{size:,} utterances", headers, map(row, tasks))


if __name__ == "__main__":
    typer.run(main)
