"""The compact agent's stored form: its pieces and cues, and its weights in eight bits."""

import io
from collections.abc import Mapping
from typing import Self

import msgspec
import numpy as np

from uptake.agents.learner import Array, Files

_NAMES, _ARRAYS = "names.json", "weights.npz"
_POWER = "_power"


class Names(msgspec.Struct, frozen=True):
    """What the rows of the vectors, and of the cues' weights, stand for."""

    pieces: list[str]
    cues: list[str]


class Weights:
    """Named arrays. Each column holds whole multiples of a power of two, which is its own."""

    def __init__(self, names: Names, stored: Mapping[str, Array]) -> None:
        self.names, self._stored = names, dict(stored)

    @classmethod
    def rounded(cls, names: Names, arrays: Mapping[str, Array]) -> Self:
        """Round a trained network's arrays."""
        stored = {}
        for name, array in arrays.items():
            power = np.ceil(np.log2(np.abs(array).max(0) / 127 + 2.0**-20)).astype(np.int8)
            stored[name] = np.rint(np.ldexp(array, -power)).astype(np.int8)
            stored[name + _POWER] = power
        return cls(names, stored)

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def __getitem__(self, name: str) -> Array:
        scale = np.ldexp(np.float32(1), self._stored[name + _POWER])
        array: Array = self._stored[name] * scale
        return array

    def save(self) -> dict[str, bytes]:
        """Write the files."""
        np.savez_compressed(buffer := io.BytesIO(), **self._stored)  # type: ignore[arg-type]
        return {_NAMES: msgspec.json.encode(self.names), _ARRAYS: buffer.getvalue()}

    @classmethod
    def load(cls, files: Files) -> Self:
        """Read the files, which can hold no code."""
        with np.load(io.BytesIO(files[_ARRAYS]), allow_pickle=False) as stored:
            return cls(msgspec.json.decode(files[_NAMES], type=Names), stored)
