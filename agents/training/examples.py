"""Training data as the learners take it: a sparse table of features, and the right acts."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from uptake.agents.features.lexical import family
from uptake.agents.learner import Array, Dialogues, shares
from uptake.bus.values import HISTORY, OUTPUTS, History, TurnLabels, Utterance
from uptake.grammars.acts import Acts

_UNLABELLED = TurnLabels()


def turns(dialogues: Dialogues) -> Iterator[tuple[Utterance, History]]:
    """Yield each utterance that is to be tagged, with its history."""
    for dialogue in dialogues:
        for place, utterance in enumerate(dialogue):
            if not utterance.given:
                yield utterance, tuple(dialogue[max(place - HISTORY, 0) : place])


def shares_of(allowed: Array) -> Array:
    """Give each column's share of the rows, smoothed so that none is impossible."""
    counts = (allowed / allowed.sum(1, keepdims=True)).sum(0) + 0.5
    return np.asarray(counts / counts.sum())


class Labels:
    """The true acts of some utterances. A label allows one act, or all under an inner node.

    `outputs` has the same kind of table for each further output that some utterance is labelled
    with. An utterance that isn't allows every value. `segmented` says whether any is cut.
    """

    def __init__(self, dialogues: Dialogues, acts: Acts) -> None:
        self.acts = acts.leaves
        scored = [turn for dialogue in dialogues for turn in dialogue if not turn.given]
        labels = [f"{turn.act}" for turn in scored]
        kinds, self.kind = np.unique(labels, return_inverse=True)
        self.allowed_by_kind: Array = np.array(
            [np.isin(self.acts, acts.under(kind)) for kind in kinds]
        )
        self.allowed: Array = self.allowed_by_kind[self.kind]
        self.outputs: dict[str, Array] = {}
        known = [turn.turn_labels or _UNLABELLED for turn in scored]
        for name, values in OUTPUTS.items():
            if any(getattr(each, name) is not None for each in known):
                right = (each.allowed(name) for each in known)
                self.outputs[name] = np.array([[v in each for v in values] for each in right])
        self.segmented = any(len(each.segments or ()) > 1 for each in known)

    def right(self, scores: Array) -> Array:
        """Say for each utterance whether its best-scoring act counts as right."""
        right: Array = self.allowed[np.arange(len(scores)), scores.argmax(1)]
        return right

    @cached_property
    def heads(self) -> list[Array]:
        """Give the table of the acts, and then of each of the OUTPUTS if any is labelled."""
        unknown = {n: np.ones((len(self.allowed), len(v)), bool) for n, v in OUTPUTS.items()}
        return [self.allowed, *((unknown | self.outputs).values() if self.outputs else ())]

    @cached_property
    def prior(self) -> Array:
        """Give each act's share of the utterances."""
        return shares_of(self.allowed)

    @cached_property
    def soft(self) -> sparse.csr_array:
        """Give each utterance a distribution, sharing an inner node out by the prior."""
        by_kind = self.allowed_by_kind * self.prior
        return sparse.csr_array(by_kind / by_kind.sum(1, keepdims=True))[self.kind]


@dataclass(frozen=True)
class Table:
    """A sparse table of features by utterance.

    `mixed` weighs all of an utterance's hypotheses, and `best` has only the top one.
    """

    names: list[str]
    best: sparse.csr_array
    mixed: sparse.csr_array

    @classmethod
    def of(cls, utterances: Iterable[Utterance]) -> "Table":
        """Tabulate utterances whose features are filled in.

        A feature that is seen once teaches nothing, and nor does one that every utterance has.
        """
        number: dict[str, int] = defaultdict(itertools.count().__next__)
        columns, ends, starts, weights = array("i"), array("i", [0]), array("i", [0]), array("f")
        for utterance in utterances:
            nbest = utterance.nbest if utterance.nbest and utterance.nbest[0].features else ()
            for each in nbest or (utterance,):
                columns.extend(map(number.__getitem__, each.features))
                ends.append(len(columns))
            weights.extend(shares(nbest) if nbest else (1.0,))
            starts.append(len(weights))
        ones = np.ones(len(columns), np.float32)
        heard = sparse.csr_array((ones, columns, ends), shape=(len(weights), len(number)))
        mixing = sparse.csr_array((weights, np.arange(len(weights), dtype=np.int32), starts))
        best = heard if len(starts) == len(ends) else heard[np.array(starts[:-1])]
        mixed = heard if best is heard else mixing @ heard
        counts, rows = np.bincount(mixed.indices, minlength=len(number)), len(starts) - 1
        kept = np.flatnonzero((counts >= (2 if rows > 1000 else 1)) & (counts < rows))
        names = list(number)
        narrow = best[:, kept]
        return cls([names[i] for i in kept], narrow, narrow if best is heard else mixed[:, kept])

    @cached_property
    def families(self) -> Array:
        """Name each feature's family."""
        return np.array([family(name) for name in self.names], dtype=object)

    def columns(self, families: Sequence[str]) -> Array:
        """Find the features of these families."""
        wanted = set(families)
        return np.flatnonzero([name in wanted for name in self.families])

    def commonest(self, families: Sequence[str], count: int) -> Array:
        """Find the commonest features of these families."""
        columns = self.columns(families)
        frequency = np.bincount(self.best.indices, minlength=len(self.names))[columns]
        return np.sort(columns[np.argsort(-frequency, kind="stable")[:count]])


Progress = Callable[[float], None]
"""Told what share of a step is done."""


def quiet(_: float) -> None:
    """Ignore progress."""


Steps = Callable[[str], Progress]
"""Told when a step begins, and returns what to tell of its progress."""


def silently(_: str) -> Progress:
    """Ignore the steps."""
    return quiet
