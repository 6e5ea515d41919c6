"""The conditions that rules may have, and the utterances that each one matches.

A condition is a set of features, all of which must be present. `enumerated` instantiates the
templates in every way that the corpus allows, and `drawn` in a random few.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from uptake.agents.learner import Array
from uptake.bus.errors import InputError
from uptake.grammars.templates import MAX_CONDITIONS, Template

MAX_MATCHES = 60_000_000
"""The most pairs of an utterance and a condition that one template may enumerate."""
_CHUNK = 4_000_000

Families = Mapping[str, Array]
"""The columns of the feature table that belong to each family, in ascending order."""


@dataclass(frozen=True)
class Conditions:
    """A set of conditions for rules, and the utterances that each matches.

    `features` is [conditions, MAX_CONDITIONS], padded with -1. `matches` is by utterance.
    """

    features: Array
    matches: sparse.csr_array

    @classmethod
    def join(cls, parts: Sequence["Conditions"]) -> "Conditions":
        """Put sets of conditions side by side."""
        matches = sparse.hstack([part.matches for part in parts], format="csr")
        return cls(np.concatenate([part.features for part in parts]), matches)


def enumerated(
    table: sparse.csr_array, families: Families, templates: Sequence[Template], support: int
) -> Conditions:
    """List the conditions with at least `support` matches, by template and then by feature."""
    by_family = {name: table[:, columns].astype(bool) for name, columns in families.items()}
    rows = table.shape[0]
    everything = Conditions(np.full((1, MAX_CONDITIONS), -1), sparse.csr_array(np.ones((rows, 1))))
    parts = []
    for template in templates:
        part = everything
        for place, name in enumerate(template):
            part = _narrow(part, template, place, by_family[name], families[name], support)
        parts.append(part)
    return Conditions.join(parts)


def _narrow(
    left: Conditions,
    template: Template,
    place: int,
    right: sparse.csr_array,
    columns: Array,
    support: int,
) -> Conditions:
    """Add a template's next test to each condition, in each way that some utterance allows."""
    rows = np.repeat(np.arange(right.shape[0]), np.diff(left.matches.indptr))
    if (size := np.diff(right.indptr)[rows].sum(dtype=np.int64)) > MAX_MATCHES:
        raise InputError(
            f"the template {list(template)} has {size:,} instances in this corpus, and exact "
            f"search stops at {MAX_MATCHES:,}; use --search monte-carlo"
        )
    pairs = right[rows]
    counts = np.diff(pairs.indptr)
    rows, old, new = np.repeat(rows, counts), np.repeat(left.matches.indices, counts), pairs.indices
    for earlier in range(place):
        if template[earlier] == template[place]:  # {a, b} is {b, a}
            ordered = left.features[old, earlier] < columns[new]
            rows, old, new = rows[ordered], old[ordered], new[ordered]
    width = max(len(columns), 1)
    keys, which, seen = np.unique(
        old.astype(np.int64) * width + new, return_inverse=True, return_counts=True
    )
    common = seen >= support
    features = left.features[keys[common] // width]
    features[:, place] = columns[keys[common] % width]
    kept = common[which]
    return Conditions(
        features, _matrix(rows[kept], (common.cumsum() - 1)[which[kept]], right.shape[0], features)
    )


def drawn(
    table: sparse.csr_array,
    families: Families,
    templates: Sequence[Template],
    wrong: Array,
    draws: int,
    rng: np.random.Generator,
    support: int,
) -> Conditions:
    """Instantiate `draws` random templates, each in one random way, for each wrong utterance."""
    by_family = {name: table[:, columns] for name, columns in families.items()}
    sources = np.repeat(wrong, draws)
    chosen = rng.integers(len(templates), size=len(sources))
    found = []
    for number, template in enumerate(templates):
        rows = sources[chosen == number]
        for name in template:
            rows = rows[np.diff(by_family[name].indptr)[rows] > 0]
        features = np.full((len(rows), MAX_CONDITIONS), -1)
        for place, name in enumerate(template):
            ends = by_family[name].indptr
            picks = rng.integers(ends[rows], ends[rows + 1])
            features[:, place] = families[name][by_family[name].indices[picks]]
        features[:, : len(template)].sort()
        found.append(np.unique(features, axis=0))
    return _match(table, np.concatenate(found), support)


def _match(table: sparse.csr_array, features: Array, support: int) -> Conditions:
    """Start each condition from the utterances with its rarest feature, and test the others."""
    by_feature = table.T.tocsr()
    frequency = np.append(np.diff(by_feature.indptr), np.iinfo(np.int32).max)  # padding goes last
    features = np.take_along_axis(features, frequency[features].argsort(1, kind="stable"), 1)
    features = features[frequency[features[:, 0]] >= support]
    # One bit for each utterance and each feature that is tested second or later.
    tested, slots = np.unique(features[:, 1:], return_inverse=True)
    slots = slots.reshape(len(features), MAX_CONDITIONS - 1)
    bits = np.full((len(tested), (table.shape[0] + 7) // 8), 255, np.uint8)
    for row, feature in zip(bits, tested, strict=True):
        if feature >= 0:
            row[:] = np.packbits(by_feature[[feature]].toarray()[0] > 0, bitorder="little")
    work = frequency[features[:, 0]].cumsum(dtype=np.int64)
    parts = []
    for group in np.split(np.arange(len(features)), np.flatnonzero(np.diff(work // _CHUNK)) + 1):
        candidates = by_feature[features[group, 0]]
        which, rows = np.repeat(group, np.diff(candidates.indptr)), candidates.indices
        for place in np.flatnonzero((features[group, 1:] >= 0).any(0)):
            present = (bits[slots[which, place], rows >> 3] >> (rows & 7) & 1).astype(bool)
            which, rows = which[present], rows[present]
        common = np.bincount(which, minlength=len(features)) >= support
        kept = common[which]
        number = (common.cumsum() - 1)[which[kept]]
        matches = _matrix(rows[kept], number, table.shape[0], features[common])
        parts.append(Conditions(features[common], matches))
    return Conditions.join(parts)


def _matrix(rows: Array, columns: Array, height: int, features: Array) -> sparse.csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), places), shape=(height, len(features)))
