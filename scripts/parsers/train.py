"""Train a bundled spaCy pipeline for speech: python -m scripts.parsers.train DATA LANGUAGE."""

import json
import random
import tomllib
from pathlib import Path
from typing import Any

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

from scripts.parsers import treebank
from scripts.parsers.treebank import Tree

WIDTH = 64
ENCODER = {
    "@architectures": "spacy.Tok2Vec.v2",
    "embed": {
        "@architectures": "spacy.MultiHashEmbed.v2",
        "width": WIDTH,
        "attrs": ["NORM", "PREFIX", "SUFFIX"],
        "rows": [6000, 200, 2000],
        "include_static_vectors": False,
    },
    "encode": {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": WIDTH,
        "depth": 3,
        "window_size": 1,
        "maxout_pieces": 2,
    },
}
SCORES = ("pos_acc", "morph_acc", "lemma_acc", "dep_uas", "dep_las")


def blank(language: str) -> Language:
    """Build a morphologiser, a lemmatiser and a parser on one small encoder."""
    nlp = spacy.blank(language)
    nlp.tokenizer.infix_finditer = None  # type: ignore[attr-defined]  # "uh-huh" is one word
    shared = {"tok2vec": {"@architectures": "spacy.Tok2VecListener.v1", "width": WIDTH}}
    nlp.add_pipe("tok2vec", config={"model": ENCODER})
    nlp.add_pipe("morphologizer", config={"model": shared})
    nlp.add_pipe("trainable_lemmatizer", config={"model": shared, "min_tree_freq": 4})
    nlp.add_pipe("parser", config={"model": {**shared, "hidden_width": 64}, "min_action_freq": 20})
    return nlp


def example(nlp: Language, tree: Tree) -> Example:
    """Pair a tree's bare words with their annotation."""
    place = {word.id: index for index, word in enumerate(tree)}
    words = [word.form for word in tree]
    reference = Doc(
        nlp.vocab,
        words=words,
        lemmas=[word.lemma for word in tree],
        pos=[word.pos for word in tree],
        morphs=[word.morph for word in tree],
        heads=[place[word.head or word.id] for word in tree],
        deps=[word.dep if word.head else "ROOT" for word in tree],
    )
    return Example(Doc(nlp.vocab, words=words), reference)


def fit(nlp: Language, trees: list[Tree], recipe: dict[str, Any]) -> None:
    """Train on the trees, with fresh commands and fillers in every epoch."""
    rng = random.Random(0)
    commands = treebank.Commands(trees, recipe["imperatives"])

    def epoch() -> list[Example]:
        mixed = [*trees, *commands.sample(len(trees) // 2, rng)]
        rng.shuffle(mixed)
        return [
            example(nlp, treebank.hesitate(t, recipe["fillers"], rng) if rng.random() < 0.2 else t)
            for t in mixed
        ]

    first = epoch()
    optimizer = nlp.initialize(lambda: first)
    for number in range(recipe["epochs"]):
        optimizer.learn_rate = 0.003 * (1 - number / recipe["epochs"])
        losses: dict[str, float] = {}
        for batch in minibatch(epoch(), 48):
            nlp.update(batch, drop=0.15, sgd=optimizer, losses=losses)
        typer.echo(f"epoch {number + 1}: parser loss {losses['parser']:.0f}", err=True)


def save(nlp: Language, folder: Path) -> None:
    """Write the pipeline, without the treebank's words, which would only slow its loading."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(folder)
    trees = nlp.get_pipe("trainable_lemmatizer").trees
    edits = [trees[number] for number in range(len(trees))]
    used = {nlp.vocab.strings[e[key]] for e in edits for key in ("orig", "subst") if key in e}
    (folder / "vocab" / "strings.json").write_text(json.dumps(sorted(used)))


def main(data: Path, language: str, out: Path = Path("agents/parser/pipelines")) -> None:
    """Train the pipeline for LANGUAGE on the treebanks in DATA/ud, and score it."""
    recipe = tomllib.loads(Path(__file__).with_name("languages.toml").read_text("utf-8"))[language]

    def trees(name: str) -> list[Tree]:
        return list(treebank.read(data / "ud" / language / f"{name}.conllu"))

    fix_random_seed(0)
    nlp = blank(language)
    fit(nlp, [tree for name in recipe["train"] for tree in trees(name)], recipe)
    performance = {}
    for name in recipe["score"]:
        scores = nlp.evaluate([example(nlp, tree) for tree in trees(name)])
        performance[name] = {score: round(scores[score], 4) for score in SCORES}
    nlp.meta.update(
        name="uptake_speech",
        license="CC BY-SA 4.0",
        sources=[{"name": recipe["credit"], "url": "https://universaldependencies.org"}],
        performance=performance,
        spoken=True,
    )
    save(nlp, out / language)
    typer.echo(performance)


if __name__ == "__main__":
    typer.run(main)
