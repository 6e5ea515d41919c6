"""Dialogue act cues: the word strings after which the act is easier to guess."""

import numpy as np
from scipy import special

from uptake.agents.learner import Array
from uptake.agents.tbl.tagger import Cue
from uptake.agents.training.examples import Labels, Table
from uptake.agents.training.settings import TblSettings


def select(table: Table, labels: Labels, weights: Array, settings: TblSettings) -> dict[int, Cue]:
    """Pick the strings s with H(act | s) < θ1 and count > θ2, by their column in the table.

    Filtering then drops a cue that contains another whose entropy is no higher.
    """
    columns = table.columns(["ngram"])
    soft = labels.soft * weights[:, None]
    counts = (table.best[:, columns].T @ soft).tocsr()
    common = counts.sum(1).round(6) > settings.cue_count
    columns, counts = columns[common], counts[common].toarray()
    entropies = _entropy(counts)
    limit = _entropy(soft.sum(0)) if settings.cue_entropy is None else settings.cue_entropy
    cues = {
        int(column): Cue(
            table.names[column], float(bits), round(row.sum()), labels.acts[row.argmax()]
        )
        for column, bits, row in zip(columns, entropies, counts, strict=True)
        if bits < limit
    }
    if not settings.filtering:
        return cues
    entropy = {cue.words: cue.entropy for cue in cues.values()}
    return {
        column: cue
        for column, cue in cues.items()
        if all(entropy.get(part, np.inf) > cue.entropy for part in _parts(cue.words))
    }


def _entropy(counts: Array) -> Array:
    bits: Array = special.entr(counts / counts.sum(-1, keepdims=True)).sum(-1) / np.log(2)
    return bits.round(6)  # so that equal distributions have equal entropies


def _parts(string: str) -> list[str]:
    words = string.split()
    sizes = range(1, len(words))
    return [" ".join(words[i : i + size]) for size in sizes for i in range(len(words) - size + 1)]
