"""Compile hassil templates to regular expressions over an utterance's words.

hassil's own matcher takes milliseconds on a grammar of this size, and can't find a phrase inside a
sentence that it doesn't know. A test holds the two to the same answers.

The text that a pattern reads has a separator before each word and after the last. It is a tab
before a stop word and a space before any other, so that "a name" is a short pattern.
"""

import itertools
import re
from collections.abc import Iterable

from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    RuleReference,
    TextChunk,
)

from uptake.grammars.commands import FREE_TEXT, Commands

TAKEN = "|"
"""Stands for a word that a slot has taken."""

_GAP = r"\s?+(?<=\s)"


def lay_out(words: Iterable[str], stop_words: frozenset[str]) -> str:
    """Write words as the patterns read them."""
    return "".join([("\t" if w in stop_words or w == TAKEN else " ") + w for w in words]) + " "


class Pattern:
    """`slots` has the list and the slot of each group. With `greedy`, open slots take all."""

    def __init__(self, commands: Commands, expression: Expression, greedy: bool = False) -> None:
        self._commands, self._lazy = commands, "" if greedy else "?"
        self.slots: list[ListReference] = []
        source = f"\\s{self._write(expression)}{_GAP}"
        self.regex = re.compile(re.sub(f"({re.escape(_GAP)})+", lambda _: _GAP, source))

    def _write(self, part: Expression) -> str:
        if isinstance(part, TextChunk):
            return _GAP.join(map(re.escape, re.split(r"\s+", part.text.lower())))
        if isinstance(part, RuleReference):
            return self._write(self._commands.body(part))
        if isinstance(part, ListReference):
            self.slots.append(part)
            return f"({self._list(part.list_name)})"
        assert isinstance(part, Group)
        if isinstance(part, Permutation):
            return self._in_any_order(part.items)
        written = map(self._write, part.items)
        return f"(?:{'|'.join(written)})" if isinstance(part, Alternative) else "".join(written)

    def _in_any_order(self, items: list[Expression]) -> str:
        options = [_only_option(item) for item in items]
        if all(options):  # a repeat lets one come twice, but is far smaller than every order
            each = "|".join(self._write(option) for option in options if option)
            return f"(?:{_GAP}(?:{each})){{0,{len(items)}}}"
        orders = ("".join(map(self._write, order)) for order in itertools.permutations(items))
        return f"(?:{'|'.join(orders)})"

    def _list(self, name: str) -> str:
        if name in self._commands.values:
            wordings = sorted(self._commands.values[name], key=len, reverse=True)
            return _trie([wording.replace(" ", "\t") for wording in wordings])
        shape = self._commands.wildcards[name]
        if shape.pattern:
            return "(?:{})".format(re.sub(r"\((?!\?)", "(?:", shape.pattern).replace(" ", r"\s"))
        if shape.most:
            ending = f"(?:{shape.ending})" if shape.ending else ""
            return rf"(?<= )(?:\S++ ){{0,{shape.most - 1}}}\S+{ending}(?=\s)"
        # Several unbounded wildcards in one sentence could take minutes to fail.
        length = "+" if name == FREE_TEXT else "{1,80}"
        return rf"(?=\S)[^|]{length}{self._lazy}(?<=\S)(?=\s)"


def _only_option(item: Expression) -> Expression | None:
    """Give what is inside an item that is just one [optional part]."""
    parts = item.items if isinstance(item, Group) else []
    parts = [p for p in parts if not (isinstance(p, TextChunk) and not p.text.strip())]
    if len(parts) == 1 and isinstance(parts[0], Alternative) and parts[0].is_optional:
        return Alternative(parts[0].items[:-1])
    return None


def _trie(wordings: list[str]) -> str:
    """Factor out common beginnings, which makes a list quick to compile and to rule out."""
    if len(wordings) == 1:
        return re.escape(wordings[0])
    branches: dict[str, list[str]] = {}
    for wording in wordings:
        branches.setdefault(wording[:1], []).append(wording[1:])
    written = [re.escape(first) + _trie(rest) if first else "" for first, rest in branches.items()]
    return written[0] if len(written) == 1 else f"(?:{'|'.join(written)})"
