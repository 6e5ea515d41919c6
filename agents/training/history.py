"""Give training dialogues the histories of a live tagger, whose acts are predicted, not true."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from uptake.agents.features.lexical import LexicalFeatures
from uptake.agents.learner import Array, Dialogues, Learner
from uptake.agents.tbl.committee import Committee
from uptake.agents.tbl.history import HistoryTagger
from uptake.agents.training.examples import Labels, Progress, Table, turns
from uptake.bus.errors import ModelError
from uptake.bus.events import Event
from uptake.bus.values import Utterance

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
    """Replace a dialogue's true acts by those that a live tagger's history would have."""
    unlabelled = [turn if turn.given else replace(turn, act=None) for turn in dialogue]
    return list(HistoryTagger(features, tbl, _give_up).complete(unlabelled))


def _give_up(failure: Event) -> None:
    raise ModelError(str(failure))


def _retag(dialogues: Dialogues, acts: Iterator[str | None]) -> list[list[Utterance]]:
    return [
        [turn if turn.given else replace(turn, act=next(acts)) for turn in dialogue]
        for dialogue in dialogues
    ]
