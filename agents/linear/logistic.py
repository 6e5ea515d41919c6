"""Multinomial logistic regression on word, character and context features.

It is fitted by AdaGrad on sparse batches, which takes seconds where scikit-learn's solvers take
minutes, and which can learn from an inner node: the loss is that of all the acts under it.
"""

import itertools
from collections import defaultdict

import numpy as np
from scipy import sparse

from uptake.agents.learner import Array, softmax
from uptake.agents.linear.weights import BIAS, Weights, spelling
from uptake.agents.training.examples import Labels, Progress, Table, quiet

_RATE = 0.25
_DAMPING = 4.0
_DROPOUT = 0.2
_SPELLING = 0.6
_EPOCHS = 6
_LEAST_STEPS = 600


def fit(
    table: Table, labels: Labels, size: int, seed: int = 0, progress: Progress = quiet
) -> Weights:
    """Fit the weights, and keep the `size` features that matter most."""
    letters, spelled = _spellings(table.names)
    rows = table.mixed.shape[0]
    inputs = sparse.hstack(
        [sparse.csr_array(np.ones((rows, 1), np.float32)), table.mixed, table.mixed @ spelled],
        format="csr",
    )
    weights = descend(inputs, labels, np.random.default_rng(seed), _RATE, _DROPOUT, progress)
    first_letter = 1 + len(table.names)
    weights[1:first_letter] += spelled @ weights[first_letter:]
    weights[first_letter:] *= _SPELLING
    names = [BIAS, *table.names, *letters]
    importance = np.ptp(weights, axis=1) ** 2 * np.sqrt(
        np.bincount(inputs.indices, None, len(names))
    )
    importance[0] = np.inf
    kept = np.sort(np.argsort(-importance, kind="stable")[:size])
    return Weights(labels.acts, [names[i] for i in kept], weights[kept].astype(np.float16))


def _spellings(names: list[str]) -> tuple[list[str], sparse.csr_array]:
    """Map each feature that is a single word to its character features."""
    number: dict[str, int] = defaultdict(itertools.count().__next__)
    words = [(row, name) for row, name in enumerate(names) if " " not in name and "=" not in name]
    pairs = [(row, number[part]) for row, word in words for part in spelling(word)]
    places = np.array(pairs, np.int32).reshape(-1, 2).T
    values = np.full(len(pairs), _SPELLING, np.float32)
    return list(number), sparse.csr_array((values, tuple(places)), (len(names), len(number)))


def descend(
    inputs: sparse.csr_array,
    labels: Labels,
    rng: np.random.Generator,
    rate: float,
    dropout: float,
    progress: Progress = quiet,
) -> Array:
    """Fit a weight for each column and act. Column 0 is all ones, for the bias."""
    rows = inputs.shape[0]
    weights = np.zeros((inputs.shape[1], len(labels.acts)), np.float32)
    weights[0] = np.log(labels.prior)
    squares = np.full(inputs.shape[1], _DAMPING, np.float32)
    size = int(np.clip(rows // 200, 8, 256))
    batches = -(-rows // size)
    epochs = max(_EPOCHS, -(-_LEAST_STEPS // batches))
    for epoch in range(epochs):
        order = rng.permutation(rows)
        shuffled, allowed = inputs[order], labels.allowed[order]
        # Dropping features at random stops the rare ones from memorising their utterances.
        kept = (rng.random(shuffled.nnz, np.float32) > dropout) | (shuffled.indices == 0)
        shuffled.data *= np.where(shuffled.indices == 0, 1, kept / np.float32(1 - dropout))
        shuffled.eliminate_zeros()
        for number in range(batches):
            batch = shuffled[number * size : (number + 1) * size]
            used, local = np.unique(batch.indices, return_inverse=True)
            batch = sparse.csr_array((batch.data, local, batch.indptr), (batch.shape[0], len(used)))
            current = weights[used]
            scores = batch @ current
            right = np.where(allowed[number * size : (number + 1) * size], scores, -np.inf)
            gradient = batch.T @ (softmax(scores) - softmax(right))
            squares[used] += np.einsum("ij,ij->i", gradient, gradient)
            left = 1 - (epoch * batches + number) / (epochs * batches)
            gradient *= (rate * left / np.sqrt(squares[used]))[:, None]
            weights[used] = current - gradient
        progress((epoch + 1) / epochs)
    return weights
