"""Encode turns for the compact agent, with the convolution looked up in three tables.

Every value that goes into a matrix product is first rounded to a whole number of STEPs, and the
weights have eight bits. The sums are then exact in float32, in whatever order they are added. So a
turn's encoding is the same to the bit, whichever other turns were encoded along with it.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from uptake.agents import window
from uptake.agents.compact import inputs
from uptake.agents.compact.vocabulary import Vocabulary
from uptake.agents.compact.weights import Weights
from uptake.agents.learner import Array
from uptake.bus.values import Utterance

STEP = 1 / 64

_MOST = 2**15 // 3  # so that three entries of the tables add up within 16 bits
_ROWS_AT_ONCE = 512


def rectified(values: Array) -> Array:
    """Round in place to whole numbers from 0 up."""
    rounded: Array = np.rint(np.maximum(values, 0, out=values), out=values)
    return rounded


class Encoder:
    """Turns each turn into one row.

    The row has what the turn adds to the hidden layer when it is the one being tagged. Then, for
    when it is the same speaker's and the other side's earlier turn, it has how much of the memory
    it keeps and what it writes there.
    """

    def __init__(self, weights: Weights) -> None:
        self.vocabulary = Vocabulary(weights.names.pieces)
        vectors, filters = weights["vectors"], weights["convolution"] / STEP
        self._tables = np.empty((3, len(self.vocabulary.pieces), filters.shape[1] // 3), np.int16)
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            rows = np.rint(vectors[start : start + _ROWS_AT_ONCE] @ filters).clip(-_MOST, _MOST)
            self._tables[:, start : start + _ROWS_AT_ONCE] = np.hsplit(rows, 3)
        self._projection, self._lengths = weights["projection"], weights["lengths"] / STEP
        self._cues = dict(zip(weights.names.cues, weights["cues"] / STEP, strict=False))
        self.hidden = len(weights["own_bias"])
        self._spread = np.hstack([weights["own"], weights["gates"] * STEP])
        self._bias = np.hstack([weights["own_bias"] / STEP, weights["gates_bias"]])
        self.memory = (len(self._bias) - self.hidden) // 4
        self.nobody = np.zeros(len(self._bias), np.float32)
        self.nobody[self.hidden :].reshape(2, 2, -1)[:, 0] = 1

    def convolve(self, texts: Sequence[str]) -> tuple[Array, list[int]]:
        """Give the convolution at each text's tokens and two closing edges, and the lengths."""
        tokens, lengths = self.vocabulary.stream(texts)
        before, own, after = self._tables
        values: Array = before.take(tokens[:-2], 0)
        values += own.take(tokens[1:-1], 0)
        values += after.take(tokens[2:], 0)
        return values, lengths

    def encode(self, turns: Sequence[Utterance]) -> Array:
        """Give a row for each turn."""
        texts = [turn.nbest[0].text if turn.nbest else turn.text for turn in turns]
        rich = [place for place, turn in enumerate(turns) if not inputs.is_plain(turn)]
        texts += [text for place in rich for text, _ in window.wordings(turns[place])[1:]]
        values, lengths = self.convolve(texts)
        sizes = np.add(lengths, 2)
        pooled = inputs.pooled(values, sizes.cumsum() - sizes, lengths)
        projected = np.maximum(pooled, 0).astype(np.float32) @ self._projection
        projected += self._lengths.take(inputs.length_classes(lengths), 0)
        encodings, others = projected[: len(turns)], iter(projected[len(turns) :])
        for place in rich:
            self._enrich(encodings[place], turns[place], others)
        rows: Array = rectified(encodings) @ self._spread
        rows += self._bias
        gates = np.tanh(rows[:, self.hidden :]).reshape(-1, 2, 2, self.memory)
        erase = 0.5 + 0.5 * gates[:, :, 0]
        gates[:, :, 1] *= erase / STEP
        gates[:, :, 0] = 1 - erase
        rows[:, self.hidden :] = gates.reshape(len(rows), -1)
        return rows

    def _enrich(self, encoding: Array, turn: Utterance, others: Iterator[Array]) -> None:
        """Mix a turn's other hypotheses into the encoding of its best, and add its cues."""
        best, *rest = (share for _, share in window.wordings(turn))
        encoding *= best
        for share in rest:
            encoding += share * next(others)
        for cue in inputs.cues(turn):
            encoding += self._cues.get(cue, 0)
