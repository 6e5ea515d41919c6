"""Compile hassil templates to a graph without cycles, whose steps are phrases and wildcards.

hassil's own matcher takes milliseconds on a grammar of this size, and can't find a phrase inside a
sentence that it doesn't know. A test holds the two to the same answers.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    RuleReference,
    TextChunk,
)
from hassil.expression import Sequence as InOrder
from hassil.sample import sample_expression
from msgspec import Struct

from uptake.grammars.commands import Commands, unspaced_runs


class Phrase(NamedTuple):
    """Some words in a row, and the slot that they fill if they are from a closed list."""

    words: tuple[str, ...]
    slots: tuple[tuple[str, str], ...]


Phrases = dict[str, list[Phrase]]
"""Phrases by their first word, in the order to try them."""


class Step(Struct, eq=False, gc=False):
    """A step that takes one of some phrases, or the words of a wildcard."""

    takes: Phrases | ListReference
    to: "GraphNode"


class GraphNode(Struct, eq=False, gc=False):
    """A place in a template. Its `choices` are tried in order.

    Each is a step, another node, or the number of the template, which then ends here.
    """

    choices: Sequence["Step | GraphNode | int"]
    _by_word: "dict[str, list[Step | int]] | None" = None

    def onward(self, word: str) -> "list[Step | int]":
        """List the steps and ends that might follow when this word is next, in order."""
        by_word = self._by_word or self._index()
        return by_word.get(word) or by_word[""]

    def _index(self) -> "dict[str, list[Step | int]]":
        """File the steps under their first words. Those that need no one word are under all."""
        by_word: dict[str, list[Step | int]] = {"": []}
        for step in self._reached(set()):
            if isinstance(step, Step) and isinstance(step.takes, dict):
                for word in step.takes:
                    by_word.setdefault(word, by_word[""][:]).append(step)
            else:
                for steps in by_word.values():
                    steps.append(step)
        self._by_word = by_word
        return by_word

    def _reached(self, seen: "set[GraphNode]") -> "Iterator[Step | int]":
        """Yield what this node leads to without taking a word."""
        seen.add(self)
        for choice in self.choices:
            if not isinstance(choice, GraphNode):
                yield choice
            elif choice not in seen:
                yield from choice._reached(seen)


class _Choice(NamedTuple):
    """A part of a template that is any one of these runs of parts."""

    runs: list[list["_Part"]]


class _AnyOrder(NamedTuple):
    """A part of a template that is each of these runs once, in any order, unless it is optional."""

    runs: list[list["_Part"]]
    optional: frozenset[int]


_Part = Phrases | ListReference | _Choice | _AnyOrder


class Compiler:
    """Compiles the templates of one grammar. An expansion rule or a list is read only once."""

    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._rules: dict[str, list[_Part]] = {}
        self._lists: dict[tuple[str, str], list[_Part]] = {}

    def compile(self, expression: Expression, number: int) -> GraphNode:
        """Make the first node of a template, which is known by this number."""
        return _link(self._parts(expression), GraphNode([number]))

    def _parts(self, part: Expression) -> list[_Part]:
        if isinstance(part, RuleReference):
            if part.rule_name not in self._rules:
                self._rules[part.rule_name] = self._parts(self._commands.body(part))
            return self._rules[part.rule_name]
        if isinstance(part, ListReference):
            return self._list(part) if part.list_name in self._commands.values else [part]
        if isinstance(part, Permutation):
            return self._in_any_order(part.items)
        if self._is_one_place(part):
            return self._spelled_out(part)
        if isinstance(part, Alternative):
            return [_Choice(list(map(self._parts, part.items)))]
        return [each for run in unspaced_runs(part) for each in self._run(run)]

    def _is_one_place(self, part: Expression) -> bool:
        """Say whether a part is plain text, or a choice among plain texts."""
        items = part.items if isinstance(part, Alternative) else [part]
        texts = (each for i in items for each in (i.items if isinstance(i, InOrder) else [i]))
        return all(isinstance(each, TextChunk) for each in texts)

    def _run(self, run: list[Expression]) -> list[_Part]:
        """Compile items with no space between them, as in "mail[s]". A list is a word apart."""
        inside = (each for item in run for each in self._commands.walk(item))
        if len(run) == 1 or any(isinstance(each, ListReference) for each in inside):
            return [each for item in run for each in self._parts(item)]
        return self._spelled_out(InOrder(run))

    def _spelled_out(self, part: Expression) -> list[_Part]:
        rules = self._commands.intents.expansion_rules
        return _phrases(
            Phrase(_words(w), ()) for w in sample_expression(part, expansion_rules=rules)
        )

    def _list(self, slot: ListReference) -> list[_Part]:
        if (key := (slot.list_name, slot.slot_name)) not in self._lists:
            values = self._commands.values[slot.list_name]
            self._lists[key] = _phrases(
                Phrase(_words(wording), ((slot.slot_name, values[wording]),))
                for wording in sorted(values, key=len, reverse=True)
            )
        return self._lists[key]

    def _in_any_order(self, items: list[Expression]) -> list[_Part]:
        options = list(map(_only_option, items))
        runs = [self._parts(option or item) for option, item in zip(options, items, strict=True)]
        return [_AnyOrder(runs, frozenset(n for n, option in enumerate(options) if option))]


def _link(parts: list[_Part], rest: GraphNode) -> GraphNode:
    """Make the node from which these parts lead to `rest`."""
    for part in reversed(parts):
        if isinstance(part, _Choice):
            rest = GraphNode([_link(run, rest) for run in part.runs])
        elif isinstance(part, _AnyOrder):
            rest = _link_any_order(part, rest)
        else:
            rest = GraphNode([Step(part, rest)])
    return rest


def _link_any_order(part: _AnyOrder, rest: GraphNode) -> GraphNode:
    """Make a node for each set of runs that may be left, which is far fewer than every order."""

    @cache
    def node(left: frozenset[int]) -> GraphNode:
        choices = [_link(part.runs[number], node(left - {number})) for number in sorted(left)]
        return GraphNode([*choices, rest] if left <= part.optional else choices)

    return node(frozenset(range(len(part.runs))))


def _phrases(phrases: Iterable[Phrase]) -> list[_Part]:
    """Make the parts that take one of these phrases, of which one may have no words."""
    table: Phrases = {}
    listed = list(dict.fromkeys(phrases))
    for phrase in listed:
        if phrase.words:
            table.setdefault(phrase.words[0], []).append(phrase)
    if all(phrase.words for phrase in listed):
        return [table]
    return [_Choice([[table], []])] if table else []


def _words(wording: str) -> tuple[str, ...]:
    return tuple(wording.lower().split())


def _only_option(item: Expression) -> Expression | None:
    """Give what is inside an item that is just one [optional part]."""
    parts = item.items if isinstance(item, Group) else []
    parts = [p for p in parts if not (isinstance(p, TextChunk) and not p.text.strip())]
    if len(parts) == 1 and isinstance(parts[0], Alternative) and parts[0].is_optional:
        return Alternative(parts[0].items[:-1])
    return None
