"""Give training dialogues a live tagger's histories, with predicted and not true acts."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from uptake.agents.features.lexical import LexicalFeatures
from uptake.agents.learner import Array, Dialogues, Learner
from uptake.agents.tbl.committee import Committee
from uptake.agents.training.examples import Labels, Progress, Table, turns
from uptake.bus.values import HISTORY, Utterance

FOLDS = 3


def out_of_fold(
    dialogues: Dialogues,
    labels: Labels,
    features: LexicalFeatures,
    committee: Callable[[Table, Array], Committee],
    progress: Progress,
) -> list[list[Utterance]]:
    """Tag each dialogue with a rule list that never saw it, and that reads only given acts."""
    blind = _retag(dialogues, iter([None] * len(labels.allowed)))
    table = Table.of(features(*turn)[0] for turn in turns(blind))
    sizes = [sum(not turn.given for turn in dialogue) for dialogue in dialogues]
    rows = len(labels.allowed)
    if len(dialogues) >= FOLDS:
        fold = np.repeat(np.arange(len(sizes)) % FOLDS, sizes)
    else:
        fold = np.arange(rows) * FOLDS // rows
    unseen = [fold == number for number in range(FOLDS)]
    tags = np.full(rows, labels.prior.argmax())
    held_out = [mask for mask in unseen if mask.any() and not mask.all()]
    for done, mask in enumerate(held_out, 1):
        tags[mask] = next(committee(table, ~mask).members()).tags()[mask]
        progress(done / len(held_out))
    heard = _retag(dialogues, (labels.acts[tag] for tag in tags))
    if all(turn.act for dialogue in heard for turn in dialogue):
        return heard
    # Given turns without an act were never trained on, so one tagger serves for them all.
    tagger = committee(table, np.ones(rows, bool)).fit()
    guessed = [live(dialogue, features, tagger) for dialogue in blind]
    return [
        [turn if turn.act else guess for turn, guess in zip(*pair, strict=True)]
        for pair in zip(heard, guessed, strict=True)
    ]


def live(dialogue: Sequence[Utterance], features: LexicalFeatures, tbl: Learner) -> list[Utterance]:
    """Tag a dialogue from left to right, as the bus would."""
    heard: list[Utterance] = []
    for turn in dialogue:
        if not (turn.given and turn.act):
            scores = tbl.scores(*features(turn, tuple(heard[-HISTORY:])))
            turn = replace(turn, act=tbl.act(scores))
        heard.append(turn)
    return heard


def _retag(dialogues: Dialogues, acts: Iterator[str | None]) -> list[list[Utterance]]:
    return [
        [turn if turn.given else replace(turn, act=next(acts)) for turn in dialogue]
        for dialogue in dialogues
    ]
