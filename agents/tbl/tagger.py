"""A trained committee of rule lists, compiled for answering in microseconds."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache, reduce
from operator import or_
from typing import Self

import msgspec
import numpy as np

from uptake.agents.learner import (
    Array,
    Files,
    RowLearner,
    check_table,
    pack_array,
    pack_lines,
    unpack_array,
)
from uptake.bus.costs import CACHE_SIZE


class Rule(msgspec.Struct, frozen=True):
    """A TBL rule: if all of these features are present, set the act.

    `gain` is how many tags it mended in training.
    """

    when: tuple[str, ...]
    act: str
    gain: int


class Cue(msgspec.Struct, frozen=True):
    """A dialogue act cue: a word string, the entropy in bits of its acts, and the commonest."""

    words: str
    entropy: float
    count: int
    act: str


class Tagger(RowLearner):
    """The tagger of Samuel et al., with a distribution from each member in place of a bare vote.

    A member's answer is that of its last rule to match, so all rules are tested at once, as bits of
    one integer: there is a block of bits for each place in a condition, and a feature sets the bits
    of the tests that it passes.
    """

    def __init__(
        self, acts: Sequence[str], members: list[list[Rule]], leaves: Array, cues: list[Cue]
    ) -> None:
        """`leaves` holds a row of scores for each rule of each member."""
        self.acts, self.members, self._leaves, self.cues = acts, members, leaves, cues
        rules = [rule for member in members for rule in member]
        check_table(leaves, len(rules), acts)
        if any(member[0].when for member in members):
            raise ValueError("a rule list must begin with a rule that always holds")
        places = max(len(rule.when) for rule in rules) or 1
        self._passes: dict[str, int] = defaultdict(int)
        self._untested = 0
        for number, rule in enumerate(rules):
            for place, feature in itertools.zip_longest(range(places), rule.when):
                if feature is None:
                    self._untested |= 1 << place * len(rules) + number
                else:
                    self._passes[feature] |= 1 << place * len(rules) + number
        self._shifts = [place * len(rules) for place in range(1, places)]
        self._up_to = [(1 << end) - 1 for end in itertools.accumulate(map(len, members))]
        self.table = leaves.astype(np.float32)
        # The same few rules decide most utterances.
        self.add_rows = lru_cache(CACHE_SIZE)(self.add_rows)  # type: ignore[method-assign]

    def rows(self, features: Sequence[str]) -> tuple[int, ...]:
        """Find each member's last matching rule, numbered through the whole committee."""
        passed = reduce(or_, filter(None, map(self._passes.get, features)), 0) | self._untested
        fired = passed
        for shift in self._shifts:
            fired &= passed >> shift
        # A member's first rule always fires, so the highest bit up to its end is its own.
        return tuple([(fired & mask).bit_length() - 1 for mask in self._up_to])

    def ballots(self, features: Sequence[str]) -> list[str]:
        """Give the act of each member's last matching rule, which is the paper's vote."""
        return [self._rule_acts[number] for number in self.rows(features)]

    @cached_property
    def _rule_acts(self) -> list[str]:
        return [rule.act for member in self.members for rule in member]

    def save(self) -> dict[str, bytes]:
        """Write the rules and cues as JSON, one a line."""
        members = b",\n".join(pack_lines(member).strip() for member in self.members)
        return {
            "rules.json": b"[" + members + b"]\n",
            "cues.json": pack_lines(self.cues),
            "leaves.npy": pack_array(self._leaves),
        }

    @classmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Read and compile the rules."""
        members = msgspec.json.decode(files["rules.json"], type=list[list[Rule]])
        cues = msgspec.json.decode(files["cues.json"], type=list[Cue])
        return cls(acts, members, unpack_array(files["leaves.npy"]), cues)
