"""Black et al.'s three tables on dstc2: python -m scripts.papers.black DATA."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import typer
from joblib import Parallel, delayed
from msgspec.structs import replace

import uptake
from scripts.report import paired, points, table
from uptake.agents.learner import Array, Dialogues
from uptake.agents.training.examples import Labels, turns
from uptake.agents.training.trainer import Recipe, Trainer
from uptake.corpora.corpus import folds
from uptake.grammars.definitions import FeatureSet

SETS = ("lexical", "non-lexical", "combined")
AGENTS = ("tree", "bayes")
HISTORIES = range(4)
SETTINGS = uptake.Settings(agents=AGENTS)

Key = tuple[str, str, int, int, str]
"""How it was trained and tested, the feature set, n, the history, and the agent."""


def fold(
    written: list[Dialogues], heard: list[Dialogues], number: int
) -> tuple[dict[Key, Array], dict[Key, list[str]]]:
    """Run every experiment on one fold. Returns what was right, and each tree's tests."""
    right, tests = {}, {}

    def run(base: Trainer, name: str, top: int, history: int, scored: dict[str, Dialogues]) -> None:
        trainer = base.redefined(FeatureSet.load(name, history, top))
        for how, dialogues in scored.items():
            truth = Labels(dialogues, trainer.acts)
            for agent, votes in trainer.votes(dialogues, AGENTS).items():
                right[how, name, top, history, agent] = truth.right(votes)
            nodes = trainer.learner("tree").nodes
            tests[how, name, top, history, "tree"] = [node.test for node in nodes if node.test]

    clean, noisy = (
        Trainer(Recipe(SETTINGS), [d for n, part in enumerate(parts) if n != number for d in part])
        for parts in (written, heard)
    )
    for history in HISTORIES:
        scored = {"clean": written[number]} | (
            {"mismatched": heard[number]} if history == 1 else {}
        )
        for name in SETS:
            run(clean, name, 20, history, scored)
        for top in (10, 30, 40):
            run(clean, "lexical", top, history, {"clean": written[number]})
    for name in SETS:
        run(noisy, name, 20, 1, {"matched": heard[number]})
    return right, tests


def main(data: Path, corpus: str = "dstc2", count: int = 10, jobs: int = 1) -> None:
    """Cross-validate on the training split of a corpus with n-best lists."""
    written = folds(uptake.Corpus(data / corpus).split("train"), count)
    top_hypotheses = [
        [replace(turn, nbest=()) for turn in dialogue]
        for dialogue in uptake.Corpus(data / corpus, asr=True).split("train")
    ]
    heard = folds(top_hypotheses, count)
    results = Parallel(jobs)(delayed(fold)(written, heard, number) for number in range(count))
    right = {key: np.concatenate([each[key] for each, _ in results]) for key in results[0][0]}
    dialogues = [dialogue for part in written for dialogue in part]
    dialogue = np.array([n for n, d in enumerate(dialogues) for turn in d if not turn.given])
    majority = Counter(turn.act for turn, _ in turns(dialogues)).most_common(1)[0][1]
    print(f"{len(dialogue):,} utterances; majority class {100 * majority / len(dialogue):.1f}")

    def cell(name: str, top: int, history: int, how: str = "clean") -> str:
        return ", ".join(points(right[how, name, top, history, agent]) for agent in AGENTS)

    table(
        "Feature sets (tree, Naive Bayes)",
        ["History", *SETS],
        ([history, *(cell(name, 20, history) for name in SETS)] for history in HISTORIES),
    )
    table(
        "Lexical features by n (tree, Naive Bayes)",
        ["History", "n = 10", "n = 30", "n = 40"],
        ([h, *(cell("lexical", top, h) for top in (10, 30, 40))] for h in HISTORIES),
    )
    table(
        "Recognition errors, with a history of 1 (tree, Naive Bayes)",
        ["Features", "Transcripts", "Tested on ASR", "Trained and tested on ASR"],
        ([n, *(cell(n, 20, 1, how) for how in ("clean", "mismatched", "matched"))] for n in SETS),
    )

    def versus(one: tuple[str, int], other: tuple[str, int]) -> list[str]:
        keys = [[("clean", name, 20, h, agent) for name, h in (one, other)] for agent in AGENTS]
        return [f"{one} - {other}", *(paired(right[a], right[b], dialogue) for a, b in keys)]

    pairs = [((name, h + 1), (name, h)) for name in SETS for h in (0, 1)]
    pairs += [((name, 1), ("lexical", 1)) for name in SETS[1:]]
    table("Differences", ["(set, history)", *AGENTS], (versus(*pair) for pair in pairs))
    roots, objects = defaultdict(Counter), defaultdict(list)
    for _, tests in results:
        for name in SETS:
            found = tests["clean", name, 20, 1, "tree"]
            roots[name][found[0]] += 1
            objects[name].append(np.mean([test.startswith("object") for test in found]))
    table(
        "The trees, with a history of 1",
        ["Features", "Root test (folds)", "Tests of an object"],
        ([name, dict(roots[name]), f"{np.mean(objects[name]):.0%}"] for name in SETS),
    )


if __name__ == "__main__":
    typer.run(main)
