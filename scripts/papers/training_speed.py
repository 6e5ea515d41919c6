"""How fast TBL trains: against NLTK's Brill trainer, and as the corpus grows."""

import multiprocessing
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np

from scripts.report import points
from uptake import Settings, TblSettings, Utterance
from uptake.agents.features.lexical import LexicalFeatures, family
from uptake.agents.learner import Dialogues
from uptake.agents.tbl.committee import Committee
from uptake.agents.training.examples import Labels, Table, turns
from uptake.agents.training.trainer import Recipe, Trainer
from uptake.grammars.acts import Acts

RULES = 500
# NLTK's features have one value each, which rules out cues.
TEMPLATES = [
    ("whole",),
    ("opening",),
    ("closing",),
    ("length", "punctuation"),
    ("whole", "change"),
    ("opening", "punctuation"),
    ("whole", "previous_punctuation"),
    ("opening", "previous_punctuation", "change"),
]
FAMILIES = sorted({name for template in TEMPLATES for name in template})


def _tokens(dialogues: Dialogues) -> list[list[tuple[tuple[str, ...], str]]]:
    """Give both learners the same input: each utterance as one value for each family."""
    extract = LexicalFeatures(None)

    def values(utterance: Utterance, history: tuple[Utterance, ...]) -> tuple[str, ...]:
        found = {family(f): f for f in extract(utterance, history)[0].features}
        return tuple(found.get(name, f"{name}=none") for name in FAMILIES)

    return [[(values(*turn), turn[0].act) for turn in turns([d])] for d in dialogues]


def against_nltk(train: Dialogues, test: Dialogues) -> Iterator[list[object]]:
    """Learn the same number of rules from the same templates."""
    from nltk.tag import BrillTaggerTrainer, DefaultTagger
    from nltk.tbl import Feature, Template

    known, unseen = _tokens(train), _tokens(test)
    truth = np.array([act for dialogue in unseen for _, act in dialogue])

    start = perf_counter()
    features = Table.of(Utterance("", features=token) for d in known for token, _ in d)
    labels = Labels(train, Acts.flat(act for dialogue in known for _, act in dialogue))
    settings = TblSettings(threshold=1, committee=1, max_rules=RULES)
    rules = next(Committee(features, labels, TEMPLATES, settings).members()).rules
    ours = perf_counter() - start
    stated = [({features.names[f] for f in r.features}, labels.acts[r.act]) for r in rules[::-1]]
    tags = [next(a for when, a in stated if when <= {*token}) for d in unseen for token, _ in d]
    yield ["Uptake", f"{ours:.1f}", points(truth == tags)]

    def reader(name: str) -> Feature:
        column = FAMILIES.index(name)
        extract = staticmethod(lambda tokens, index: tokens[index][0][column])
        return type(name, (Feature,), {"extract_property": extract})([0])

    start = perf_counter()
    commonest = Counter(act for dialogue in known for _, act in dialogue).most_common(1)[0][0]
    templates = [Template(*map(reader, template)) for template in TEMPLATES]
    brill = BrillTaggerTrainer(DefaultTagger(commonest), templates).train(known, RULES - 1, 2)
    theirs = perf_counter() - start
    tags = [tag for dialogue in unseen for _, tag in brill.tag([token for token, _ in dialogue])]
    yield ["NLTK", f"{theirs:.1f} ({theirs / ours:.0f} times)", points(truth == tags)]


def _default_committee(train: Dialogues) -> list[object]:
    start = perf_counter()
    trainer = Trainer(Recipe(Settings(("tbl",))), train)
    trainer.learner("tbl")
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return [f"{len(trainer.labels.allowed):,}", f"{perf_counter() - start:.1f}", int(peak) // 1000]


def scaling(train: Dialogues, _: Dialogues) -> Iterator[list[object]]:
    """Train the default committee, out-of-fold histories included, each time in a new process."""
    for step in (10, 3, 1):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool.submit(_default_committee, train[::step]).result()
