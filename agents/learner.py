"""What the built-in learners share: how they are asked, and how they are stored."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from uptake.bus.values import MAX_CHARACTERS, History, Hypothesis, RawVote, Utterance

Array = NDArray[Any]
Scores = NDArray[np.float32]
"""Log probabilities of the acts, in the tag set's order, give or take a constant."""

Files = Mapping[str, bytes]
Dialogues = Sequence[Sequence[Utterance]]
Turns = Sequence[tuple[Utterance, History]]

_ONES = np.ones(8 * MAX_CHARACTERS, np.float32)  # a dot product is the quickest way to a sum


class Learner(ABC):
    """A trained agent. It is read-only, so any number of threads may ask it."""

    acts: Sequence[str]

    @abstractmethod
    def scores(self, utterance: Utterance, history: History) -> Scores:
        """Score the acts. The utterance has the features or the parse that the learner needs."""

    def score_turns(self, turns: Turns) -> Array:
        """Give a row of scores for each utterance."""
        return np.array([self.scores(*turn) for turn in turns], np.float32)

    @abstractmethod
    def save(self) -> dict[str, bytes]:
        """Write the model as named files."""

    @classmethod
    @abstractmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Read what `save` wrote."""

    def act(self, scores: Scores) -> str:
        """Name the best-scoring act."""
        return self.acts[int(scores.argmax())]

    def __call__(self, utterance: Utterance, history: History) -> RawVote:
        """Vote, as a stage of a pipeline."""
        return RawVote(self.scores(utterance, history).tobytes())


class FeatureLearner(Learner):
    """A learner that reads features alone, and weighs a recogniser's hypotheses by their scores."""

    @abstractmethod
    def score_features(self, features: Sequence[str]) -> Scores:
        """Score the acts for one hypothesis."""

    def scores(self, utterance: Utterance, history: History) -> Scores:
        """Score the acts."""
        nbest = utterance.nbest
        if not (nbest and nbest[0].features):
            return self.score_features(utterance.features)
        each = np.array([self.score_features(hypothesis.features) for hypothesis in nbest])
        mixed: Scores = np.array(shares(nbest), np.float32) @ each
        return mixed


class RowLearner(FeatureLearner):
    """A learner whose scores are a sum of rows of a table."""

    table: Scores

    @abstractmethod
    def rows(self, features: Sequence[str]) -> Sequence[int]:
        """Find the rows, at least one, that count for these features."""

    def score_features(self, features: Sequence[str]) -> Scores:
        """Add up the rows that count for these features."""
        return self.add_rows(self.rows(features))

    def add_rows(self, rows: Sequence[int]) -> Scores:
        """Add up these rows of the table."""
        scores: Scores = _ONES[: len(rows)].dot(self.table.take(rows, 0))
        return scores


def shares(nbest: Sequence[Hypothesis]) -> list[float]:
    """Scale the hypotheses' scores to sum to 1."""
    total = sum(hypothesis.score for hypothesis in nbest)
    return [hypothesis.score / total if total else 1 / len(nbest) for hypothesis in nbest]


def softmax(scores: Array) -> Array:
    """Turn scores into probabilities along the last axis."""
    odds: Array = np.exp(scores - scores.max(-1, keepdims=True))
    odds /= odds.sum(-1, keepdims=True)
    return odds


def check_table(table: Array, rows: int, acts: Sequence[str]) -> None:
    """Raise ValueError unless a loaded table has a finite score for each row and act."""
    if table.shape != (rows, len(acts)) or not np.isfinite(table).all():
        raise ValueError(f"expected {rows} by {len(acts)} finite scores, not {table.shape}")


def pack_array(array: Array) -> bytes:
    """Write a .npy file."""
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def unpack_array(data: bytes) -> Array:
    """Read a .npy file, which can hold no code."""
    array: Array = np.load(io.BytesIO(data), allow_pickle=False)
    return array


def pack_lines(items: Sequence[object]) -> bytes:
    """Write a JSON list with one item a line, for people and for diffs."""
    return b"[\n" + b",\n".join(map(msgspec.json.encode, items)) + b"\n]\n"
