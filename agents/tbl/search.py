"""Learn one rule list: in each pass, add the rule that mends the most tags.

No condition reads the tag that is being changed, so the score of "if p, set the act to y" is

    (weight of those that match p and allow y) - (weight of those that match p and are right)

The first term never changes, which fixes each condition's best act. The second changes only for the
utterances that the last rule made right or wrong, in the spirit of Ngai and Florian (2001).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from uptake.agents.learner import Array
from uptake.agents.tbl.conditions import Conditions


@dataclass(frozen=True)
class Learned:
    """A rule, with the utterances that it matches and the weight by which it gained."""

    features: tuple[int, ...]
    act: int
    score: float
    rows: Array


class Candidates:
    """Conditions, indexed for the search. One set serves a whole committee."""

    def __init__(self, conditions: Conditions) -> None:
        self.features, self.by_utterance = conditions.features, conditions.matches

    @cached_property
    def by_condition(self) -> sparse.csr_array:
        """List the utterances that each condition matches."""
        return self.by_utterance.T.tocsr()


class RuleList:
    """A rule list that is being learned, and the tags that it gives so far.

    An utterance of weight 0 is tagged, but not learned from.
    """

    def __init__(self, allowed: Array, weights: Array) -> None:
        self._allowed, self._weights = allowed, weights
        self._wanted = sparse.csr_array(allowed * weights[:, None].astype(np.float32))
        totals = self._wanted.sum(0)
        first = int(totals.argmax())
        self.rules = [Learned((), first, float(totals[first]), np.arange(len(allowed)))]
        self.last = np.zeros(len(allowed), np.int32)  # the last rule to fire on each utterance
        self.right: Array = allowed[:, first].copy()

    def tags(self) -> Array:
        """Give each utterance's present act."""
        tags: Array = np.array([rule.act for rule in self.rules])[self.last]
        return tags

    def grow(self, candidates: Candidates, threshold: float, passes: float) -> int:
        """Add up to `passes` rules that score over the threshold, and say how many."""
        by_condition = candidates.by_condition
        wanted = (by_condition @ self._wanted).toarray()
        acts = wanted.argmax(1)
        scores = wanted.max(1) - by_condition @ (self._weights * self.right).astype(np.float32)
        del wanted
        added = 0
        while added < passes and len(scores) and scores[best := scores.argmax()] > threshold:
            rows = by_condition.indices[by_condition.indptr[best] : by_condition.indptr[best + 1]]
            features = tuple(dict.fromkeys(int(f) for f in candidates.features[best] if f >= 0))
            self.last[rows] = len(self.rules)
            self.rules.append(Learned(features, int(acts[best]), float(scores[best]), rows))
            flipped = rows[self._allowed[rows, acts[best]] != self.right[rows]]
            self.right[flipped] ^= True
            change = np.where(self.right[flipped], 1, -1) * self._weights[flipped]
            touched = candidates.by_utterance[flipped]
            each = np.repeat(change.astype(np.float32), np.diff(touched.indptr))
            np.subtract.at(scores, touched.indices, each)
            added += 1
        return added

    def grow_by_chance(
        self, draw: Callable[[Array], Conditions], threshold: float, passes: float, redraw: int
    ) -> None:
        """Search as the paper's Monte Carlo version does, until a fresh draw has no good rule.

        The paper draws anew in every pass. Here one draw serves `redraw` passes, since matching it
        against the corpus costs far more than a pass.
        """
        while passes > 0 and len(wrong := np.flatnonzero(~self.right & (self._weights > 0))):
            added = self.grow(Candidates(draw(wrong)), threshold, min(passes, redraw))
            if not added:
                return
            passes -= added
