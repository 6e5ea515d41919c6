"""Serve the network from ONNX, on one thread."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from uptake.agents.learner import Array, Files, Learner, Scores
from uptake.agents.neural import inputs
from uptake.agents.neural.inputs import WINDOW
from uptake.bus.costs import CACHE_SIZE
from uptake.bus.values import History, Utterance

_FILES = ("encoder.onnx", "context.onnx", "tokenizer.json")


class Neural(Learner):
    """The `neural` agent. It reads the words and speakers of the last few turns, but no acts.

    Texts are encoded one at a time. In a batch they would share a quantisation scale, and an answer
    would depend on what else had been in the cache.
    """

    def __init__(self, files: Files, acts: Sequence[str]) -> None:
        self.acts, self._files = acts, files
        self._encoder = _session(files["encoder.onnx"])
        self._context = _session(files["context.onnx"])
        self._tokenizer = Tokenizer.from_str(files["tokenizer.json"].decode())
        self._encode = lru_cache(CACHE_SIZE + CACHE_SIZE // 4)(self._encode_afresh)
        self._width = len(self._encode(""))  # the first run also sets the session up

    def forget(self) -> None:
        """Empty the cache."""
        self._encode.cache_clear()

    def scores(self, utterance: Utterance, history: History) -> Scores:
        """Score the acts."""
        turns = (*history[-WINDOW:], utterance)
        window = np.zeros((1, WINDOW + 1, self._width), np.float32)
        window[0, -len(turns) :] = [self._encoding(turn) for turn in turns]
        roles = np.zeros((1, WINDOW + 1), np.int64)
        roles[0, -len(turns) :] = inputs.roles(turns)
        doubt = np.array([inputs.doubt(utterance)], np.float32)
        feed = {"window": window, "roles": roles, "doubt": doubt}
        scores: Scores = self._context.run(None, feed)[0][0]
        return scores

    def warm(self, utterances: Sequence[Utterance]) -> None:
        """Encode these utterances ahead of need."""
        for utterance in utterances:
            self._encoding(utterance)

    def _encoding(self, utterance: Utterance) -> Array:
        if not utterance.nbest:
            return self._encode(utterance.text)
        parts = [share * self._encode(wording) for wording, share in inputs.wordings(utterance)]
        return np.asarray(np.sum(parts, axis=0))

    def _encode_afresh(self, wording: str) -> Array:
        tokens = inputs.tokenise(self._tokenizer, wording)
        encoding: Array = self._encoder.run(None, {"tokens": np.array([tokens], np.int64)})[0][0]
        return encoding.copy()  # or the cache would hold on to ONNX's larger buffer

    def save(self) -> dict[str, bytes]:
        """Give back the files that it was made from."""
        return {name: self._files[name] for name in _FILES}

    @classmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Open the graphs and the tokeniser."""
        return cls(files, acts)


def _session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # its copy of the graph, 18 MB, serves only to change providers
    return session
