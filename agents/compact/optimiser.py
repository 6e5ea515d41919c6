"""AdamW, with a cheaper rule for the word pieces' vectors, of which a step touches only a few."""

import numpy as np

from uptake.agents.compact.network import Network, Outputs
from uptake.agents.learner import Array

_RATE, _VECTOR_RATE, _WARM_UP = 2e-3, 4e-3, 0.04
_MOMENTUM, _MEMORY, _VECTOR_MEMORY = 0.9, 0.99, 0.999


class Optimiser:
    """Moves a network's weights. The rate rises briefly, and then falls to almost nothing."""

    def __init__(self, network: Network, decay: float) -> None:
        self._network, self._decay, self._steps = network, decay, 0
        self._moments: dict[str, Array] = {}
        self._vector_squares = np.zeros(len(network.vectors), np.float32)

    def step(self, outputs: Outputs, done: float) -> None:
        """Apply the gradients and clear them. `done` is the share of the training so far."""
        self._steps += 1
        scale, steps = min(done / _WARM_UP, 1.01 - done), self._steps
        size = _RATE * scale * (1 - _MEMORY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
        for name, weight in self._network.weights.items():
            if (gradient := weight.gradient) is None:
                continue
            if name not in self._moments:
                self._moments[name] = np.zeros((2, *gradient.shape), np.float32)
            mean, square = self._moments[name]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            # The floor keeps the squares of an idle unit from becoming subnormal, which is slow.
            square += (1 - _MEMORY) * (gradient * gradient + 1e-14 - square)
            weight.value *= 1 - _RATE * scale * self._decay
            weight.value -= size * mean / np.sqrt(square)
            weight.gradient = None
        if (gradient := outputs.vectors.gradient) is not None:
            squares, used = self._vector_squares, outputs.used
            squares *= _VECTOR_MEMORY
            squares[used] += (1 - _VECTOR_MEMORY) * (gradient * gradient).mean(1)
            spread = np.sqrt(squares[used] / (1 - _VECTOR_MEMORY**steps)) + 3e-5
            self._network.vectors[used] -= gradient * (_VECTOR_RATE * scale / spread)[:, None]
