"""The few operations that the compact network is made of, each with its gradient.

They are in numpy, so that training needs no torch.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from uptake.agents.compact.inputs import pooled
from uptake.agents.learner import Array


class Node:
    """An array, and the gradient of the loss with respect to it once that is known."""

    __slots__ = ("gradient", "value")

    def __init__(self, value: Array) -> None:
        self.value = value
        self.gradient: Array | None = None

    def receive(self, gradient: Array) -> None:
        """Add to the gradient."""
        self.gradient = gradient if self.gradient is None else self.gradient + gradient


def picking(rows: Array, count: int, weights: Array | None = None) -> sparse.csr_array:
    """Make the matrix that adds up, for each line of `rows`, those rows of a table of `count`."""
    data = np.ones(rows.size, np.float32) if weights is None else weights.ravel().astype(np.float32)
    starts = np.arange(0, rows.size + 1, rows.shape[1])
    return sparse.csr_array((data, rows.ravel(), starts), (len(rows), count))


class Tape:
    """Does operations on Nodes, and records them for `backward`. Without `rng`, nothing drops."""

    def __init__(self, rng: np.random.Generator | None = None) -> None:
        self.rng = rng
        self._steps: list[tuple[Node, Callable[[Array], None]]] = []

    def backward(self) -> None:
        """Pass the gradients that the outputs have received back to every Node before them."""
        for node, back in reversed(self._steps):
            if node.gradient is not None:
                back(node.gradient)

    def dense(self, x: Node, weights: Node, bias: Node | None = None) -> Node:
        """Multiply by a matrix, and add a bias."""

        def back(gradient: Array) -> None:
            x.receive(gradient @ weights.value.T)
            weights.receive(x.value.T @ gradient)
            if bias:
                bias.receive(gradient.sum(0))

        value = x.value @ weights.value
        return self._record(np.add(value, bias.value, value) if bias else value, back)

    def mix(self, matrix: sparse.csr_array, x: Node) -> Node:
        """Add up rows, as a fixed sparse matrix says."""
        return self._record(matrix @ x.value, lambda gradient: x.receive(matrix.T @ gradient))

    def take(self, x: Node, rows: Array, weights: Array | None = None) -> Node:
        """Pick rows, each times its weight."""
        return self.mix(picking(rows.reshape(-1, 1), len(x.value), weights), x)

    def reshape(self, x: Node, *shape: int) -> Node:
        """Change the shape."""
        return self._record(x.value.reshape(shape), lambda g: x.receive(g.reshape(x.value.shape)))

    def add(self, x: Node, y: Node) -> Node:
        """Add two arrays of one shape."""

        def back(gradient: Array) -> None:
            x.receive(gradient)
            y.receive(gradient)

        return self._record(x.value + y.value, back)

    def join(self, *parts: Node) -> Node:
        """Put arrays side by side."""

        def back(gradient: Array) -> None:
            edges = pairwise(np.cumsum([0, *(part.value.shape[1] for part in parts)]))
            for part, (start, end) in zip(parts, edges, strict=True):
                part.receive(gradient[:, start:end])

        return self._record(np.hstack([part.value for part in parts]), back)

    def relu(self, x: Node) -> Node:
        """Set what is negative to 0."""
        return self._record(np.maximum(x.value, 0), lambda g: x.receive(g * (x.value > 0)))

    def drop(self, x: Node, rate: float) -> Node:
        """Set a random share to 0, and scale the rest up."""
        if not self.rng:
            return x
        draws = np.frombuffer(self.rng.bytes(x.value.size), np.uint8).reshape(x.value.shape)
        mask = (draws >= int(256 * rate)) * np.float32(1 / (1 - rate))
        return self._record(x.value * mask, lambda gradient: x.receive(gradient * mask))

    def pool(self, x: Node, starts: Array, lengths: list[int]) -> Node:
        """Do as `pooled` does. The stretches cover all the rows."""
        value = pooled(x.value, starts.tolist(), lengths)

        def back(gradient: Array) -> None:
            greatest, first, last = np.hsplit(gradient, 3)
            spread = np.repeat(greatest, lengths, 0)
            spread *= x.value == np.repeat(np.hsplit(value, 3)[0], lengths, 0)
            spread[starts] += first
            spread[np.add(starts, lengths) - 1] += last
            x.receive(spread)

        return self._record(value, back)

    def gates(self, x: Node) -> tuple[Node, Node]:
        """Turn rows of two halves into how much of a memory to erase, and what to write to it."""
        first, content = np.hsplit(np.tanh(x.value), 2)
        erase = 0.5 + 0.5 * first

        def back(gradient: Array) -> None:
            by_erase, by_write = np.hsplit(gradient, 2)
            opening = (by_erase + by_write * content) * 0.5 * (1 - first * first)
            x.receive(np.hstack([opening, by_write * erase * (1 - content * content)]))

        both = self._record(np.hstack([erase, erase * content]), back)
        halves, even = self.reshape(both, -1, erase.shape[1]), 2 * np.arange(len(erase))
        return self.take(halves, even), self.take(halves, even + 1)

    def remember(self, erase: Node, write: Node) -> Node:
        """Run a memory through the steps on the first axis, and give its last state."""
        keep, states = 1 - erase.value, [np.zeros_like(write.value[0])]
        for kept, written in zip(keep, write.value, strict=True):
            states.append(states[-1] * kept + written)

        def back(gradient: Array) -> None:
            by_write = np.empty_like(keep)
            for step in reversed(range(len(keep))):
                by_write[step], gradient = gradient, gradient * keep[step]
            write.receive(by_write)
            erase.receive(-by_write * states[:-1])

        return self._record(states[-1], back)

    def _record(self, value: Array, back: Callable[[Array], None]) -> Node:
        self._steps.append((node := Node(value), back))
        return node
