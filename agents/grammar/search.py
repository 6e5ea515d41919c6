"""Search a template graph for the first path that fits some words, in time linear in the words.

The search goes depth first, and remembers each node and place from which it has failed. So it tries
no pair twice, however many wildcards could share the words between them.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from hassil.expression import ListReference

from uptake.agents.grammar.patterns import GraphNode
from uptake.grammars.commands import FREE_TEXT, Commands, Wildcard

TAKEN = "|"
"""Stands for a word that a slot has already taken."""

_LONGEST_OPEN, _LONGEST_PATTERN = 80, 500  # characters


class Span(NamedTuple):
    """The words from `start` up to `end`, which a wildcard took."""

    wildcard: ListReference
    start: int
    end: int


class TemplateMatch(NamedTuple):
    """The number of the template that fitted, where it ended, and its slots in the order said."""

    number: int
    end: int
    slots: list[tuple[str, str] | Span]


class GraphSearch:
    """The state of a search in one list of words.

    A `whole` match must end with the words, and its open wildcards take as few as they can. Any
    other may end anywhere, and its open wildcards take as many as they can.
    """

    def __init__(self, commands: Commands, words: Sequence[str], whole: bool) -> None:
        self._commands, self._words, self._whole = commands, (*words, ""), whole
        self._line = f" {' '.join(words)} "
        self._offsets = list(accumulate((len(word) + 1 for word in words), initial=1))  # in `_line`
        self._stops = [place for place, word in enumerate(self._words) if word in ("", TAKEN)]
        self._failed: set[tuple[GraphNode, int]] = set()
        self._tried_from: dict[tuple[GraphNode, int], int] = {}

    def match(self, node: GraphNode, place: int = 0) -> TemplateMatch | None:
        """Find the first path from a node that fits the words from this place."""
        words, word = self._words, self._words[place]
        if not (steps := node.onward(word)) or (node, place) in self._failed:
            return None
        for step in steps:
            if isinstance(step, int):
                if not (self._whole and word):
                    return TemplateMatch(step, place, [])
            elif isinstance(takes := step.takes, dict):
                for said, slots in takes[word]:
                    end = place + len(said)
                    if words[place:end] == said and (found := self.match(step.to, end)):
                        found.slots[:0] = slots
                        return found
            elif word:
                for end in self._ends(takes, place, step.to):
                    if found := self.match(step.to, end):
                        found.slots.insert(0, Span(takes, place, end))
                        return found
        self._failed.add((node, place))
        return None

    def _ends(self, wildcard: ListReference, start: int, to: GraphNode) -> Iterable[int]:
        """List the places at which a wildcard that starts here may end, in the order to try."""
        shape = self._commands.wildcards[wildcard.list_name]
        if shape.pattern:
            return self._pattern_ends(shape, start)
        if shape.most:
            return self._name_ends(shape, start)
        last = self._stops[bisect_left(self._stops, start)]
        if wildcard.list_name == FREE_TEXT:
            # It has no limit, so leave out the ends that failed when it started further on.
            tried = self._tried_from.get((to, last), last)
            self._tried_from[to, last] = min(start, tried)
            last = tried
        else:
            last = min(last, self._reach(start, _LONGEST_OPEN))
        return range(start + 1, last + 1) if self._whole else range(last, start, -1)

    def _name_ends(self, shape: Wildcard, start: int) -> list[int]:
        ends = []
        for end, word in enumerate(self._words[start : start + shape.most], start + 1):
            if word in ("", TAKEN) or word in self._commands.stop_words:
                break
            if not shape.ending or re.search(f".(?:{shape.ending})$", word):
                ends.append(end)
        return ends[::-1]

    def _pattern_ends(self, shape: Wildcard, start: int) -> Iterator[int]:
        line, offsets, last = self._line, self._offsets, self._reach(start, _LONGEST_PATTERN)
        pattern, begin = re.compile(f"(?:{shape.pattern})(?![^ ])"), offsets[start]
        if last > start and (first := pattern.match(line, begin, offsets[last] - 1)):
            yield max(bisect_left(offsets, first.end()), start + 1)
            for end in range(last, start, -1):
                if pattern.fullmatch(line, begin, offsets[end] - 1):
                    yield end

    def _reach(self, start: int, characters: int) -> int:
        """Find the furthest place at which a phrase of at most this length could end."""
        return bisect_right(self._offsets, self._offsets[start] + characters + 1) - 1
