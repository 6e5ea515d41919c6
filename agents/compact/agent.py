"""Serve the compact network from numpy, for one utterance or for many at once."""

from collections.abc import Sequence
from itertools import count
from typing import Self

import numpy as np

from uptake.agents import window
from uptake.agents.compact import inputs
from uptake.agents.compact.encoder import STEP, Encoder, rectified
from uptake.agents.compact.weights import Weights
from uptake.agents.learner import Array, Files, Turns
from uptake.agents.network import CUT_ABOVE, NetworkLearner
from uptake.agents.window import WINDOW
from uptake.bus.costs import CACHE_SIZE
from uptake.bus.values import Utterance

_NOBODY = Utterance("")
_PADDING = [(_NOBODY,) * (WINDOW - turns) for turns in range(WINDOW + 1)]
_ALTERNATING = np.arange(WINDOW, 0, -1)[:, None] % 2


class Compact(NetworkLearner):
    """The `compact` agent. It reads the words, speakers and cues of the last few turns."""

    def __init__(self, acts: Sequence[str], weights: Weights) -> None:
        self.acts, self._weights, self._encoder = acts, weights, Encoder(weights)
        self._context, self._out = weights["context"], weights["out"] * STEP
        self._bias = weights["out_bias"]
        self._echoes = weights["echoes"] / STEP if "echoes" in weights else None
        self.cuts_turns = "cut" in weights
        if self.cuts_turns:
            self._edge = weights["edge"], weights["edge_bias"] / STEP
            self._cut = np.diff(weights["cut"])[:, 0] * STEP, np.diff(weights["cut_bias"])
        self._cache: dict[object, bytes] = {}
        self.check(self.score_turns([(_NOBODY, ())]))

    def score_turns(self, turns: Turns) -> Array:
        """Score the acts, and then any further outputs, with a row for each utterance."""
        flat = [
            turn
            for utterance, history in turns
            for turn in (*_PADDING[min(len(history), WINDOW)], *history[-WINDOW:], utterance)
        ]
        keys = list(map(id, flat))
        distinct = dict(zip(keys, flat, strict=True))
        places = np.array(list(map(dict(zip(distinct, count())).__getitem__, keys)))
        windows = places.reshape(len(turns), -1).T
        rows, hidden = self._encodings(list(distinct.values())), self._encoder.hidden
        sides = _sides([turn.speaker for turn in distinct.values()], windows)
        gates = rows[:, hidden:].reshape(len(rows), 2, 2, -1)[windows[:-1], sides]
        read = np.empty((len(turns), 1 + inputs.RECENT, self._encoder.memory), np.float32)
        memory = gates[0, :, 1].copy()
        for keep, write in gates[1:].swapaxes(1, 2):
            memory *= keep
            memory += write
        read[:, 0], read[:, 1:] = memory, gates[-inputs.RECENT :, :, 1].swapaxes(0, 1)
        layer = np.rint(read, out=read).reshape(len(turns), -1) @ self._context
        layer += rows[windows[-1], :hidden]
        if self._echoes is not None:
            layer += self._echoes.take([window.echo(*turn) for turn in turns], 0)
        scores: Array = rectified(layer) @ self._out
        scores += self._bias
        return scores

    def find_cuts(self, texts: Sequence[str]) -> list[list[int] | None]:
        """List the words at which each text's later segments start."""
        found: list[list[int]] = [[] for _ in texts]
        places, owners, words = self._encoder.vocabulary.word_starts(texts)
        if len(places):
            chosen = np.flatnonzero(self.score_cuts(texts, places + 2 * owners) > CUT_ABOVE)
            for owner, word in zip(owners[chosen].tolist(), words[chosen].tolist(), strict=True):
                found[owner].append(word)
        return list(found)

    def score_cuts(self, texts: Sequence[str], places: Array) -> Array:
        """Give the log odds that a segment starts at these places of the texts' convolution."""
        values = np.maximum(self._encoder.convolve(texts)[0], 0)
        around = values.take(places[:, None] + inputs.AROUND, 0).reshape(len(places), -1)
        layer = around.astype(np.float32) @ self._edge[0]
        layer += self._edge[1]
        odds: Array = rectified(layer) @ self._cut[0] + self._cut[1]
        return odds

    def warm(self, utterances: Sequence[Utterance]) -> None:
        """Encode these utterances ahead of need."""
        self._encodings(utterances)

    def forget(self) -> None:
        """Empty the cache."""
        self._cache.clear()

    def save(self) -> dict[str, bytes]:
        """Write the pieces, the cues and the weights."""
        return self._weights.save()

    @classmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Read the weights, and work the tables out from them."""
        return cls(acts, Weights.load(files))

    def _encodings(self, turns: Sequence[Utterance]) -> Array:
        """Give each turn's row, from the cache or afresh. Other threads may empty the cache."""
        keys = [None if turn is _NOBODY else inputs.key(turn) for turn in turns]
        found = {key: self._cache.get(key) for key in keys}
        found[None] = self._encoder.nobody.tobytes()
        if missing := {key: turn for key, turn in zip(keys, turns, strict=True) if not found[key]}:
            rows = self._encoder.encode(list(missing.values()))
            fresh = dict(zip(missing, map(np.ndarray.tobytes, rows), strict=True))
            if len(self._cache) > CACHE_SIZE:
                self._cache.clear()
            self._cache.update(fresh)
            found.update(fresh)
        data = b"".join(map(found.__getitem__, keys))  # type: ignore[arg-type]
        return np.frombuffer(data, np.float32).reshape(len(turns), len(self._encoder.nobody))


def _sides(speakers: list[str], windows: Array) -> Array:
    """Give 1 for each earlier turn that `window.roles` takes for another speaker's, and else 0."""
    numbers = {speaker: number for number, speaker in enumerate(dict.fromkeys(("", *speakers)))}
    who = np.array(list(map(numbers.__getitem__, speakers))).take(windows)
    return np.where(who[-1], who[:-1] != who[-1], _ALTERNATING)
