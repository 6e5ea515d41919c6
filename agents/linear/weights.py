"""Serve a table of weights, with one row for each feature."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import msgspec
import numpy as np

from uptake.agents.learner import Array, Files, RowLearner, check_table, pack_array, unpack_array
from uptake.bus.costs import CACHE_SIZE

BIAS = "bias="


def spelling(word: str) -> list[str]:
    """List a word's character features: its first and last two, three and four letters."""
    return [
        f"{side}={part}" for n in (2, 3, 4) for side, part in (("<", word[:n]), (">", word[-n:]))
    ]


class Weights(RowLearner):
    """An agent that adds up a row of weights for each feature: `linear` or `bayes`.

    Row 0 is the bias. A known word's row includes the weights of its spelling. An unknown word
    counts by its spelling alone.
    """

    def __init__(self, acts: Sequence[str], names: list[str], weights: Array) -> None:
        self.acts, self.names, self._stored = acts, names, weights
        check_table(weights, len(names), acts)
        self.table = np.ascontiguousarray(weights, np.float32)
        self._rows = dict(zip(names, range(len(names)), strict=True))
        self._spell = lru_cache(CACHE_SIZE)(self._spell_afresh)

    def rows(self, features: Sequence[str]) -> list[int]:
        """Find the rows that count for these features."""
        known = self._rows
        rows = [0, *filter(None, map(known.get, features))]
        for word in features:  # the words come first, up to the first pair, which starts with ^
            if word[0] == "^":
                break
            if word not in known:
                rows += self._spell(word)
        return rows

    def _spell_afresh(self, word: str) -> list[int]:
        return list(filter(None, map(self._rows.get, spelling(word))))

    def save(self) -> dict[str, bytes]:
        """Write the features' names and their weights."""
        names = msgspec.json.encode(self.names)
        return {"features.json": names, "weights.npy": pack_array(self._stored)}

    @classmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Read the table."""
        names = msgspec.json.decode(files["features.json"], type=list[str])
        return cls(acts, names, unpack_array(files["weights.npy"]))
