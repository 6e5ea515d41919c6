"""Naive Bayes, after Black et al. (2003)."""

from collections.abc import Mapping, Sequence

import numpy as np

from uptake.agents.linear.weights import BIAS, Weights
from uptake.agents.training.examples import Labels, Table

_SMOOTHING = 40.0


def fit(
    table: Table, labels: Labels, families: Sequence[str], weights: Mapping[str, float], size: int
) -> Weights:
    """Estimate P(feature | act) for these families, each raised to its weight if it has one.

    Each estimate is smoothed toward the feature's overall rate. Add-one smoothing would hand every
    rare word to the rarest act.
    """
    columns = table.commonest(families, size)
    smoothing = np.clip(len(labels.allowed) / 5000, 1, _SMOOTHING)
    counts = (table.best[:, columns].T @ labels.soft).toarray()
    totals = labels.soft.sum(0)
    rates = (counts.sum(1, keepdims=True) + 0.5) / totals.sum()
    ratios = (counts + smoothing * rates) / (totals + smoothing) / rates
    ratios **= np.array([weights.get(family, 1.0) for family in table.families[columns]])[:, None]
    scores = np.log(np.vstack([labels.prior, ratios]))
    return Weights(
        labels.acts, [BIAS, *(table.names[c] for c in columns)], scores.astype(np.float16)
    )
