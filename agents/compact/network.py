"""The compact network as it is trained. `agent.py` serves the same function from tables.

A text is encoded by one convolution over its word pieces, pooled by maximum, first and last place.
Each earlier turn then erases part of a memory and writes to it, as in a GRU whose gates read only
the turn. So everything about a turn can be cached. One hidden layer reads the utterance, the memory
and the latest turns.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from uptake.agents.compact import inputs
from uptake.agents.compact.gradients import Node, Tape, picking
from uptake.agents.compact.inputs import AROUND
from uptake.agents.compact.vocabulary import EDGE, UNKNOWN
from uptake.agents.learner import Array
from uptake.agents.training.batches import Batch
from uptake.agents.window import ECHOES, WINDOW, Role

ENCODING, MEMORY, HIDDEN, CUTTING = 160, 64, 256, 32


@dataclass(frozen=True)
class Dropout:
    """The shares that training drops: of the tokens, their vectors, the pooled ones, the rest."""

    tokens: float
    vectors: float
    pooled: float
    rest: float


@dataclass(frozen=True)
class Step:
    """A Batch, with what this network reads of it.

    `tokens` and `lengths` are as `Vocabulary.stream` gives them. `cues` has a row for each member,
    and `echoes` a value for each target. `word_starts` are the tokens at which a cut is to be
    scored, counted without the edges.
    """

    batch: Batch
    tokens: Array
    lengths: list[int]
    cues: sparse.csr_array
    echoes: Array | None
    word_starts: Array


@dataclass(frozen=True)
class Outputs:
    """The scores of a step: with context, without it, and for a cut at each of the word starts.

    `vectors` are those of the pieces that were `used`.
    """

    scores: Node
    alone: Node
    cuts: Node | None
    used: Array
    vectors: Node


class Network:
    """The weights, which are made when they are first used, and the way through them."""

    def __init__(
        self,
        vectors: Array,
        channels: int,
        columns: int,
        dropout: Dropout,
        rng: np.random.Generator,
    ) -> None:
        self.vectors, self._columns, self._dropout, self._rng = vectors, columns, dropout, rng
        self._channels = channels
        self.weights: dict[str, Node] = {}

    def forward(self, step: Step, tape: Tape) -> Outputs:
        """Score a step's targets."""
        tokens, dropout, channels = step.tokens, self._dropout, self._channels
        places = np.flatnonzero(tokens != EDGE)
        if tape.rng:
            lost = (tape.rng.random(len(tokens)) < dropout.tokens) & (tokens != EDGE)
            tokens = np.where(lost, UNKNOWN, tokens)
        used, local = np.unique(tokens, return_inverse=True)
        vectors = Node(self.vectors[used])
        width = vectors.value.shape[1]
        filters = self._weight("convolution", width, 3 * channels, spread=(3 * width) ** -0.5)
        table = tape.reshape(tape.dense(tape.drop(vectors, dropout.vectors), filters), -1, channels)

        def convolved(at: Array) -> Node:
            rows = 3 * local[at[:, None] + AROUND] + AROUND + 1
            return tape.mix(picking(rows, len(table.value)), table)

        cuts = None
        if len(step.word_starts):
            around = tape.relu(convolved((places[step.word_starts, None] + AROUND).ravel()))
            around = tape.drop(tape.reshape(around, -1, 3 * channels), dropout.pooled)
            cuts = self._dense(
                tape, "cut", tape.relu(self._dense(tape, "edge", around, CUTTING)), 2
            )
        encodings = self._encode(tape, convolved(places), step)
        own = tape.take(encodings, step.batch.targets)
        hidden = tape.add(
            self._dense(tape, "own", own, HIDDEN), self._context(tape, encodings, step)
        )
        hidden = tape.drop(tape.relu(hidden), dropout.rest)
        scores = self._dense(tape, "out", hidden, self._columns, spread=0.02)
        alone = self._dense(tape, "alone", own, self._columns, spread=0.02)
        return Outputs(scores, alone, cuts, used, vectors)

    def _encode(self, tape: Tape, convolved: Node, step: Step) -> Node:
        lengths, dropout = step.lengths, self._dropout
        pooled = tape.relu(tape.pool(convolved, np.cumsum(lengths) - lengths, lengths))
        texts = tape.dense(
            tape.drop(pooled, dropout.pooled),
            self._weight("projection", 3 * self._channels, ENCODING),
        )
        by_length = self._weight("lengths", inputs.LENGTH_CLASSES[-1] + 1, ENCODING, spread=0.0)
        texts = tape.add(
            texts, tape.take(by_length, inputs.LENGTH_CLASSES.take(lengths, mode="clip"))
        )
        cues = self._weight("cues", step.cues.shape[1], ENCODING, spread=0.7)
        turns = tape.add(tape.mix(step.batch.mixing, texts), tape.mix(step.cues, cues))
        return tape.drop(tape.relu(turns), dropout.rest)

    def _context(self, tape: Tape, encodings: Node, step: Step) -> Node:
        """Give what the other turns of each window add to the hidden layer."""
        gates = self._dense(tape, "gates", encodings, 4 * MEMORY)  # for either side
        erase, write = tape.gates(tape.reshape(gates, -1, 2 * MEMORY))
        roles = step.batch.roles
        rows, there = 2 * step.batch.windows + (roles > Role.SAME_SPEAKER), roles > Role.UNSEEN
        past = [tape.take(each, rows.T[:WINDOW], there.T[:WINDOW]) for each in (erase, write)]
        memory = tape.remember(*(tape.reshape(each, WINDOW, -1, MEMORY) for each in past))
        near = [*range(WINDOW - inputs.RECENT, WINDOW), *range(WINDOW + 1, roles.shape[1])]
        direct = tape.reshape(tape.take(write, rows[:, near], there[:, near]), len(rows), -1)
        read = tape.drop(tape.join(memory, direct), self._dropout.rest)
        context = tape.dense(read, self._weight("context", read.value.shape[1], HIDDEN))
        if step.echoes is None:
            return context
        return tape.add(context, tape.take(self._weight("echoes", ECHOES, HIDDEN), step.echoes))

    def _dense(
        self, tape: Tape, name: str, x: Node, width: int, spread: float | None = None
    ) -> Node:
        weights = self._weight(name, x.value.shape[1], width, spread=spread)
        return tape.dense(x, weights, self._weight(f"{name}_bias", width, spread=0.0))

    def _weight(self, name: str, *shape: int, spread: float | None = None) -> Node:
        if name not in self.weights:
            spread = shape[0] ** -0.5 if spread is None else spread
            self.weights[name] = Node(self._rng.standard_normal(shape, np.float32) * spread)
        return self.weights[name]
