"""Turn a Universal Dependencies treebank of writing into something like speech."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import conllu


@dataclass(frozen=True)
class Word:
    """A word of a tree. `head` is the `id` of another, or 0 for the root."""

    id: int
    form: str
    lemma: str
    pos: str
    morph: str
    head: int
    dep: str


Tree = list[Word]

# The features that say something about an utterance's act. Fewer labels are also faster.
_FEATURES = (
    "Case",
    "Mood",
    "Number",
    "Person",
    "Polarity",
    "PronType",
    "Tense",
    "VerbForm",
    "Voice",
)


def read(path: Path) -> Iterator[Tree]:
    """Yield each tree in lower case and without punctuation, as a recogniser would write it."""
    with path.open(encoding="utf-8") as file:
        for sentence in conllu.parse_incr(file):
            words = [_word(token) for token in sentence if isinstance(token["id"], int)]
            kept = [word for word in words if re.search(r"\w", word.form)]
            if kept and {word.head for word in kept} <= {0, *(word.id for word in kept)}:
                yield kept


def _word(token: conllu.Token) -> Word:
    features = token["feats"] or {}
    morph = "|".join(f"{name}={features[name]}" for name in _FEATURES if name in features)
    form = token["form"].lower().replace("\u2019", "'")
    lemma = form if token["lemma"] == "_" else token["lemma"].lower().replace("#", "")
    dep = "nsubj" if token["deprel"] == "nsubj:cop" else token["deprel"]
    dep = dep if dep in ("compound:prt", "aux:pass") else dep.partition(":")[0]
    return Word(token["id"], form, lemma, token["upos"], morph, token["head"], dep)


def hesitate(tree: Tree, fillers: Sequence[str], rng: random.Random) -> Tree:
    """Put a filler at the start, or before any word."""
    root = next(word.id for word in tree if word.head == 0)
    place = 0 if rng.random() < 0.6 else rng.randrange(len(tree))
    head = root if place == 0 else tree[place].id
    filler = rng.choice(fillers)
    word = Word(max(word.id for word in tree) + 1, filler, filler, "INTJ", "", head, "discourse")
    return [*tree[:place], word, *tree[place:]]


class Commands:
    """Generates bare imperatives from the verbs and complements of a treebank.

    Verbs are drawn by type, not by token, so that the parser learns that the first word of a
    short command is a verb even when writing mostly uses it as a noun.
    """

    def __init__(self, trees: Sequence[Tree], imperatives: Sequence[Sequence[str]]) -> None:
        """`imperatives` holds (pattern, replacement) pairs over a verb's "form morphology"."""
        self._forms: dict[str, str] = {}
        self._phrases: dict[str, list[Tree]] = defaultdict(list)
        self._frames: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for tree in trees:
            for verb in (word for word in tree if word.pos == "VERB"):
                self._learn(verb, tree, imperatives)
        self._verbs = sorted(self._forms)
        self._weights = [len(self._frames[verb]) ** 0.4 for verb in self._verbs]

    def _learn(self, verb: Word, tree: Tree, imperatives: Sequence[Sequence[str]]) -> None:
        for pattern, replacement in imperatives:
            if match := re.fullmatch(pattern, f"{verb.form} {verb.morph}"):
                self._forms.setdefault(verb.lemma, match.expand(replacement))
        frame = []
        for word in tree:
            if word.head == verb.id and word.dep in ("obj", "obl", "compound:prt"):
                phrase = _subtree(word, tree)
                slot = "obj" if word.dep == "obj" else f"{word.dep} {phrase[0].form}"
                if word.dep == "obl" and phrase[0].dep != "case":
                    slot = f"obl {word.morph}"
                if len(phrase) <= 5:
                    self._phrases[slot].append(
                        [replace(w, head=0) if w is word else w for w in phrase]
                    )
                    frame.append(slot)
        self._frames[verb.lemma].append(
            tuple(sorted(frame[:2], key=lambda slot: slot[:3] == "obl"))
        )

    def sample(self, count: int, rng: random.Random) -> Iterator[Tree]:
        """Yield commands, half of them with their articles dropped."""
        for lemma in rng.choices(self._verbs, self._weights, k=count):
            tree = [Word(1, self._forms[lemma], lemma, "VERB", "Mood=Imp|VerbForm=Fin", 0, "root")]
            frame = rng.choice(self._frames[lemma]) or (("obj",) if rng.random() < 0.6 else ())
            bare = rng.random() < 0.5
            for slot in frame:
                phrase, offset = rng.choice(self._phrases[slot]), max(word.id for word in tree)
                heads = {word.head for word in phrase}
                tree += [
                    replace(word, id=word.id + offset, head=word.head + offset if word.head else 1)
                    for word in phrase
                    if not (bare and word.dep == "det" and word.id not in heads)
                ]
            yield tree


def _subtree(root: Word, tree: Tree) -> Tree:
    inside = {root.id}
    while more := {word.id for word in tree if word.head in inside} - inside:
        inside |= more
    return [word for word in tree if word.id in inside]
