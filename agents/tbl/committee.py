"""Train a committee of rule lists, each weighted toward the mistakes of those before it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from uptake.agents.learner import Array
from uptake.agents.linear.logistic import descend
from uptake.agents.tbl import conditions, cues
from uptake.agents.tbl.search import Candidates, RuleList
from uptake.agents.tbl.tagger import Rule, Tagger
from uptake.agents.training.examples import Labels, Progress, Table, quiet
from uptake.agents.training.settings import TblSettings
from uptake.grammars.templates import Template

_HEAVIEST = 64
_CUES_KEPT = 1000  # for people to read: the rules need none of them
_RATE = 0.5
_DROPOUT = 0.25


class Committee:
    """Trains a committee of rule lists on the utterances that are `seen`, and tags them all."""

    def __init__(
        self,
        table: Table,
        labels: Labels,
        templates: Sequence[Template],
        settings: TblSettings,
        phrases: Sequence[str] = (),
        seed: int = 0,
        seen: Array | None = None,
    ) -> None:
        self._table, self._labels, self._settings = table, labels, settings
        self._templates, self._rng = templates, np.random.default_rng(seed)
        self._seen = (
            np.ones(len(labels.allowed), np.int64) if seen is None else seen.astype(np.int64)
        )
        # In a large corpus chance alone mends a few tags, and in a small one late rules are noise.
        size = int(self._seen.sum())
        usual = float(np.clip(math.log10(size) - 2.5, 0, 3))
        self._threshold = usual if settings.threshold is None else settings.threshold
        self._max_rules = settings.max_rules or int(np.clip(2.4 * math.sqrt(size), 100, 1000))
        names = {name for template in templates for name in template}
        self.cues = cues.select(table, labels, self._seen, settings) if "cue" in names else {}
        self.families = {name: table.columns([name]) for name in names}
        if "cue" in names:
            self.families["cue"] = np.array(list(self.cues), int)
        if "phrase" in names:
            listed = set(phrases)
            self.families["phrase"] = np.flatnonzero([name in listed for name in table.names])

    def members(self) -> Iterator[RuleList]:
        """Train each member in turn. An utterance's weight doubles with each that gets it wrong."""
        settings, table = self._settings, self._table.best
        support = math.floor(self._threshold) + 1
        passes = self._max_rules - 1

        def draw(wrong: Array) -> conditions.Conditions:
            return conditions.drawn(
                table, self.families, self._templates, wrong, settings.draws, self._rng, support
            )

        exact = settings.search == "exact" and Candidates(
            conditions.enumerated(table, self.families, self._templates, support)
        )
        weights = self._seen
        for _ in range(settings.committee):
            member = RuleList(self._labels.allowed, weights)
            # Θ counts utterances, so it is scaled by the weight of a typical one that is at stake.
            threshold = self._threshold * (weights**2).sum() / weights.sum()
            if exact:
                member.grow(exact, threshold, passes)
            else:
                member.grow_by_chance(draw, threshold, passes, settings.redraw)
            yield member
            weights = np.where(member.right, weights, np.minimum(2 * weights, _HEAVIEST))

    def fit(self, progress: Progress = quiet) -> Tagger:
        """Train the committee, and give each rule its distribution."""
        rules: list[list[Rule]] = []
        last: list[Array] = []
        names, acts = self._table.names, self._labels.acts
        for member in self.members():
            last.append(member.last + sum(map(len, rules)))
            rules.append(
                [
                    Rule(tuple(names[f] for f in rule.features), acts[rule.act], round(rule.score))
                    for rule in member.rules
                ]
            )
            progress(len(rules) / self._settings.committee)
        # The surest cues are mostly rare, so they are ranked by the uncertainty that they remove.
        worst = max((cue.entropy for cue in self.cues.values()), default=0.0)
        ranked = sorted(self.cues.values(), key=lambda cue: cue.count * (cue.entropy - worst))
        return Tagger(
            acts, rules, self._leaves(last, sum(map(len, rules)), len(rules)), ranked[:_CUES_KEPT]
        )

    def _leaves(self, last: list[Array], rules: int, members: int) -> Array:
        """Give each rule scores for the acts, to be added up over the members' last rules.

        Florian, Henderson and Ngai (2000) count the acts of the utterances on which the same rules
        fired. Boosted members go wrong on purpose in different places, so averaging such counts
        does worse than the first member alone. Fitting all the rules' scores together does better.
        """
        columns = np.column_stack([np.full(len(last[0]), -1), *last]).ravel() + 1
        ends = np.arange(0, len(columns) + 1, members + 1)
        fired = sparse.csr_array(
            (np.ones(len(columns), np.float32), columns, ends), (len(ends) - 1, rules + 1)
        )
        weights = descend(fired, self._labels, self._rng, rate=_RATE, dropout=_DROPOUT)
        leaves: Array = (weights[1:] + weights[0] / members).astype(np.float16)
        return leaves
