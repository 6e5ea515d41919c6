"""Measures of a tagger. Intervals are by dialogue, since its utterances aren't independent."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from uptake.agents.learner import Array

_RESAMPLES = 2000
_BINS = 10


class ActScore(Struct, frozen=True):
    """`n` counts the utterances with this true act."""

    n: int
    precision: float
    recall: float
    f1: float


def interval(values: Array, dialogues: Array) -> tuple[float, float]:
    """Give a 95% bootstrap interval of a mean. For a paired one, pass the differences."""
    _, group = np.unique(dialogues, return_inverse=True)
    sums, sizes = np.bincount(group, values), np.bincount(group)
    if len(sizes) == 1:  # one dialogue: utterances are all that there is to resample
        sums, sizes = np.asarray(values, float), np.ones(len(values), int)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[draw].sum() / sizes[draw].sum() for draw in draws], [2.5, 97.5])
    return float(low), float(high)


def calibration_error(confidence: Array, right: Array) -> float:
    """Give the expected calibration error, over ten bins of equal width."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def by_act(
    truth: Sequence[str], answers: Sequence[str], acts: Sequence[str]
) -> dict[str, ActScore]:
    """Score each of these acts, commonest first."""
    from sklearn.metrics import precision_recall_fscore_support

    columns = precision_recall_fscore_support(truth, answers, labels=acts, zero_division=0.0)
    scores = {
        act: ActScore(int(n), float(precision), float(recall), float(f1))
        for act, precision, recall, f1, n in zip(acts, *columns, strict=True)
    }
    return dict(sorted(scores.items(), key=lambda item: -item[1].n))
