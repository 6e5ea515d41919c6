"""A language's word pieces with their pretrained vectors, where its folder has them."""

from typing import NamedTuple

import numpy as np

from uptake.agents.compact.vocabulary import UNKNOWN, Vocabulary
from uptake.agents.learner import Array
from uptake.grammars import files

FILE = "vectors.npz"
WIDTH = 192

_SPREAD = 0.3  # of a vector that starts at random. The pretrained ones have 1


class Vectors(NamedTuple):
    """Word pieces, and a row for each."""

    pieces: list[str]
    rows: Array

    @classmethod
    def load(cls, language: str) -> "Vectors":
        """Read a language's file. A language without one has no pieces."""
        if not (path := files.ROOT / language / FILE).is_file():
            return cls([], np.zeros((0, WIDTH), np.float32))
        with np.load(path) as stored:
            pieces = stored["pieces"].tobytes().decode().split()
            return cls(pieces, stored["rows"] * np.float32(stored["step"]))

    def starting_point(self, vocabulary: Vocabulary, rng: np.random.Generator) -> Array:
        """Give a vector for each piece of a vocabulary.

        A word that has none of its own starts as the sum of the pieces that spell it, or at random.
        """
        rows = rng.standard_normal((len(vocabulary.pieces), WIDTH), np.float32) * _SPREAD
        first = UNKNOWN + 1
        known = Vocabulary([*[""] * first, *self.pieces])
        for row, piece in zip(rows, vocabulary.pieces if self.pieces else (), strict=False):
            if UNKNOWN not in (spelled := list(known.spell(piece))):
                row[:] = self.rows[np.subtract(spelled, first)].sum(0) / np.sqrt(len(spelled))
        return rows
