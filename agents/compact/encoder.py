"""Encode turns for the compact agent, with the convolution looked up in three tables.

Every value that goes into a matrix product is first rounded to a whole number of steps, and the
weights have eight bits. The sums are then exact in float32, in whatever order they are added. So a
turn's encoding is the same to the bit, whichever other turns were encoded along with it.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from uptake.agents import window
from uptake.agents.compact import inputs
from uptake.agents.compact.vocabulary import Vocabulary
from uptake.agents.compact.weights import Weights
from uptake.agents.learner import Array
from uptake.bus.values import Utterance

STEP, TABLE_STEP = 1 / 64, 1 / 8

_MOST = 2**7 // 3  # so that three entries of the tables add up within eight bits
_ROWS_AT_ONCE = 512
_ZERO, _HALF, _STEPS = (np.array(x, np.float32) for x in (0, 0.5, 1 / STEP))  # quicker than floats


def rectified(values: Array) -> Array:
    """Round in place to whole numbers from 0 up."""
    rounded: Array = np.rint(np.maximum(values, _ZERO, out=values), out=values)
    return rounded


class Encoder:
    """Turns each turn into one row.

    For when the turn is the same speaker's earlier one, and then the other side's, the row has how
    much of the memory it keeps and what it writes there. Last comes what it adds to the hidden
    layer when it is the one being tagged. `nobody` is the row of a place that has no turn.
    """

    def __init__(self, weights: Weights) -> None:
        self.vocabulary = Vocabulary(weights.names.pieces)
        vectors, filters = weights["vectors"], weights["convolution"] / TABLE_STEP
        tables = np.empty((3, len(self.vocabulary.pieces), filters.shape[1] // 3), np.int8)
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            rows = np.rint(vectors[start : start + _ROWS_AT_ONCE] @ filters).clip(-_MOST, _MOST)
            tables[:, start : start + _ROWS_AT_ONCE] = np.hsplit(rows, 3)
        self._tables = tuple(tables)
        self._projection = weights["projection"] * (TABLE_STEP / STEP)
        self._lengths = weights["lengths"][inputs.LENGTH_CLASSES] / STEP
        self._cues = dict(zip(weights.names.cues, weights["cues"] / STEP, strict=False))
        self._spread = np.hstack([weights["gates"] * STEP, weights["own"]])
        self._bias = np.hstack([weights["gates_bias"], weights["own_bias"] / STEP])
        self.memory = len(weights["gates_bias"]) // 4
        nobody = np.zeros(len(self._bias), np.float32).reshape(-1, self.memory)
        nobody[[0, 2]] = 1
        self.nobody = nobody.tobytes()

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
        starts = [0, *accumulate([length + 2 for length in lengths[:-1]])]
        pooled = inputs.pooled(values, starts, lengths)
        projected = np.maximum(pooled, 0, out=pooled).astype(np.float32).dot(self._projection)
        projected += self._lengths.take(lengths, 0, mode="clip")
        encodings, others = projected[: len(turns)], iter(projected[len(turns) :] if rich else ())
        for place in rich:
            self._enrich(encodings[place], turns[place], others)
        rows: Array = rectified(encodings).dot(self._spread)
        rows += self._bias
        blocks = rows.reshape(len(rows), -1, self.memory)
        gates = np.tanh(blocks[:, :4])
        keep = np.subtract(_HALF, _HALF * gates[:, ::2], out=blocks[:, :4:2])
        np.multiply(_STEPS - _STEPS * keep, gates[:, 1::2], out=blocks[:, 1:4:2])
        return rows

    def _enrich(self, encoding: Array, turn: Utterance, others: Iterator[Array]) -> None:
        """Mix a turn's other hypotheses into the encoding of its best, and add its cues."""
        best, *rest = (share for _, share in window.wordings(turn))
        encoding *= best
        for share in rest:
            encoding += share * next(others)
        for cue in inputs.cues(turn):
            encoding += self._cues.get(cue, 0)
