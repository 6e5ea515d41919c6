"""Write one dialogue state's grammar as JSGF, for a speech recogniser."""

import itertools
import re
from collections.abc import Callable, Iterable

from hassil.expression import (
    Alternative,
    Expression,
    ListReference,
    Permutation,
    RuleReference,
    Sequence,
    TextChunk,
)
from hassil.sample import sample_expression

from uptake.bus.errors import unknown
from uptake.grammars.commands import STATES, Commands, unspaced_runs

Fillers = Callable[[ListReference], Iterable[str]]
"""Gives the phrases that may stand for a wildcard."""

_WORD = re.compile(r"\w+(?:['-]\w+)*")


def export(
    commands: Commands, state: str, fillers: Fillers, known: Callable[[str], bool] = bool
) -> str:
    """Write the grammar. JSGF has no wildcards, so a part that needs an unfilled one is left out.

    So is a part with a word that isn't `known`, since a recogniser refuses a grammar with a word
    that it can't pronounce.
    """
    if state not in STATES:
        raise unknown("state", state, STATES)
    writer = _Writer(commands, fillers, known)
    acts = []
    for act, rules in itertools.groupby(commands.rules, lambda rule: rule.act):
        sentences = [writer.write(rule.expression) for rule in rules if state in rule.states]
        acts.append(writer.define(f"act_{act}", _either(sentences)))
    lines = [
        f"#JSGF V1.0 UTF-8 {commands.intents.language};",
        f"grammar {state};",
        f"public <utterance> = {_either(acts)};",
        *(f"<{name}> = {body};" for name, body in writer.rules.items() if body),
    ]
    return "\n".join(lines) + "\n"


class _Writer:
    """Writes templates as JSGF. A part that can't be said is None, and an empty one is ""."""

    def __init__(self, commands: Commands, fillers: Fillers, known: Callable[[str], bool]) -> None:
        self._commands, self._fillers, self._known = commands, fillers, known
        self.rules: dict[str, str | None] = {}

    def define(self, name: str, body: str | None) -> str | None:
        self.rules[name] = body
        return body and f"<{name}>"

    def write(self, part: Expression) -> str | None:
        if isinstance(part, RuleReference):
            return self.define(f"rule_{part.rule_name}", self.write(self._commands.body(part)))
        if isinstance(part, ListReference):
            name = part.list_name
            phrases = self._commands.values.get(name) or self._fillers(part)
            written, shape = self._phrases(phrases), self._commands.wildcards.get(name)
            repeats = written and shape and not (shape.most or shape.pattern)
            return self.define(f"list_{name}", f"{written}+" if repeats else written)
        if isinstance(part, Alternative):
            return _either(map(self.write, part.items))
        if isinstance(part, Permutation):
            items = list(map(self.write, part.items))
            return None if None in items else f"({_either(_required(i) for i in items if i)})*"
        rules = self._commands.intents.expansion_rules
        pieces = [
            self.write(run[0])
            if len(run) == 1 and not isinstance(run[0], TextChunk)
            else self._phrases(sample_expression(Sequence(run), expansion_rules=rules))
            for run in unspaced_runs(part)
        ]
        return None if None in pieces else " ".join(filter(None, pieces))

    def _phrases(self, phrases: Iterable[str]) -> str | None:
        split = (_WORD.findall(phrase.lower()) for phrase in phrases)
        return _either(" ".join(words) for words in split if all(map(self._known, words)))


def _either(options: Iterable[str | None]) -> str | None:
    possible = dict.fromkeys(option for option in options if option is not None)
    if not (worded := " | ".join(filter(None, possible))):
        return "" if possible else None
    return f"[{worded}]" if "" in possible else f"({worded})"


def _required(option: str) -> str:
    return f"({option[1:-1]})" if option.startswith("[") else option
