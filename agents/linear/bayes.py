"""Naive Bayes, after Black et al. (2003)."""

from collections.abc import Sequence

import numpy as np

from uptake.agents.examples import Labels, Table
from uptake.agents.linear.weights import BIAS, Weights

_SMOOTHING = 4.0


def fit(table: Table, labels: Labels, families: Sequence[str]) -> Weights:
    """Estimate P(feature | act) for these families.

    Each estimate is smoothed toward the feature's overall rate. Add-one smoothing would hand every
    rare word to the rarest act.
    """
    columns = table.columns(families)
    counts = (table.best[:, columns].T @ labels.soft).toarray()
    totals = labels.soft.sum(0)
    rates = (counts.sum(1, keepdims=True) + 0.5) / totals.sum()
    ratios = (counts + _SMOOTHING * rates) / (totals + _SMOOTHING) / rates
    weights = np.log(np.vstack([labels.prior, ratios]))
    return Weights(labels.acts, [BIAS, *(table.names[c] for c in columns)], weights.astype(np.float16))
