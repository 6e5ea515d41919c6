"""Serve the network from ONNX, on one thread."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from uptake.agents import window
from uptake.agents.learner import Array, Files, Turns
from uptake.agents.network import POSSIBLE, Cuts, NetworkLearner
from uptake.agents.neural import inputs
from uptake.agents.window import WINDOW
from uptake.bus.costs import CACHE_SIZE
from uptake.bus.values import History, Utterance

_FILES = ("encoder.onnx", "context.onnx", "tokenizer.json")


class Neural(NetworkLearner):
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
        self.cuts_turns = len(self._encoder.get_outputs()) > 1
        self._reads_cues = any(each.name == "cues" for each in self._context.get_inputs())
        self._width = len(self._encode("")[0])  # the first run also sets the session up
        self.check(self.score_turns([(Utterance(""), ())]))

    def forget(self) -> None:
        """Empty the cache."""
        self._encode.cache_clear()

    def score_turns(self, turns: Turns) -> Array:
        """Score the acts, and then any further outputs, with a row for each utterance."""
        return np.vstack([self._score(*turn) for turn in turns])

    def find_cuts(self, texts: Sequence[str]) -> list[Cuts | None]:
        """Find where each text's later segments may start, if it read the whole text."""
        return [self._encode(text)[1] for text in texts]

    def warm(self, utterances: Sequence[Utterance]) -> None:
        """Encode these utterances ahead of need."""
        for utterance in utterances:
            self._encoding(utterance)

    def _score(self, utterance: Utterance, history: History) -> Array:
        turns = (*history[-WINDOW:], utterance)
        encodings = np.zeros((1, WINDOW + 1, self._width), np.float32)
        encodings[0, -len(turns) :] = [self._encoding(turn) for turn in turns]
        roles = np.zeros((1, WINDOW + 1), np.int64)
        roles[0, -len(turns) :] = window.roles(turns)
        doubt = np.array([window.doubt(utterance)], np.float32)
        feed: dict[str, Array] = {"window": encodings, "roles": roles, "doubt": doubt}
        if self._reads_cues:
            feed["cues"] = np.array([inputs.cues(utterance, history, self.acts)], np.float32)
        scores: Array = self._context.run(None, feed)[0]
        return scores

    def _encoding(self, utterance: Utterance) -> Array:
        if not utterance.nbest:
            return self._encode(utterance.text)[0]
        parts = [share * self._encode(text)[0] for text, share in window.wordings(utterance)]
        return np.asarray(np.sum(parts, axis=0))

    def _encode_afresh(self, wording: str) -> tuple[Array, Cuts | None]:
        tokens, starts = inputs.tokenise(self._tokenizer, wording, self.cuts_turns)
        encoding, *cuts = self._encoder.run(None, {"tokens": np.array([tokens], np.int64)})
        found = None
        if starts is not None:
            odds = enumerate(cuts[0][0].take(starts).tolist(), 1)
            found = [(word, each) for word, each in odds if each > POSSIBLE]
        return encoding[0].copy(), found  # or the cache would hold on to ONNX's larger buffer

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
