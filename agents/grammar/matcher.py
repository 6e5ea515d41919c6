"""Read an utterance by a command grammar: the rule that it matches, if any, and its slots."""

import re
from functools import lru_cache
from typing import NamedTuple

from uptake.agents.grammar.patterns import TAKEN, Pattern, lay_out
from uptake.agents.text import Word, located_words, words
from uptake.bus.costs import CACHE_SIZE
from uptake.grammars.commands import FREE_TEXT, STATES, Commands, GrammarRule

_MOST_SPOTS = 4  # of one phrase. The last one heard counts, as when a speaker corrects a slip


class Reading(NamedTuple):
    """`rule` numbers the grammar's rules. `rest` has the words that the grammar can't explain."""

    rule: int | None
    act: str | None
    slots: dict[str, str]
    rest: tuple[str, ...]


class Matcher:
    """The first rule that matches the whole utterance wins. With none, slots are still spotted."""

    def __init__(self, commands: Commands) -> None:
        self.commands = commands
        rules = [
            (n, rule, Pattern(commands, rule.expression)) for n, rule in enumerate(commands.rules)
        ]
        self._rules: dict[str | None, list[tuple[int, GrammarRule, Pattern]]] = {
            state: [entry for entry in rules if state in entry[1].states] for state in STATES
        }
        self._spot = [Pattern(commands, expression, greedy=True) for expression in commands.spot]
        self._skips: dict[str, list[list[str]]] = {}
        for phrase in sorted(map(words, commands.intents.skip_words), key=len, reverse=True):
            self._skips.setdefault(phrase[0], []).append(phrase)
        spelled = commands.words(*(rule.expression for rule in commands.rules))
        self.vocabulary = commands.stop_words.union(spelled)
        self.read = lru_cache(CACHE_SIZE)(self._read)

    def _read(self, text: str, state: str | None = None) -> Reading:
        """Read text in a dialogue state. With no state, or an unknown one, it is `browsing`."""
        text, heard = located_words(text)
        kept = self._without_skips(heard)
        rules = self._rules.get(state) or self._rules[STATES[0]]
        for attempt in (kept, heard) if len(kept) < len(heard) else (heard,):
            line = lay_out([word.text for word in attempt], self.commands.stop_words)
            for number, rule, pattern in rules:
                if match := pattern.regex.fullmatch(line):
                    slots = self._slots(pattern, match, text, attempt)
                    return Reading(number, rule.act, rule.slots | slots, ())
        return self._spotted(text, [] if state == "dictating" else kept)

    def _spotted(self, text: str, heard: list[Word]) -> Reading:
        slots: dict[str, str] = {}
        left = [word.text for word in heard]
        line = lay_out(left, self.commands.stop_words)
        for pattern in self._spot:
            for _ in range(_MOST_SPOTS):
                if not (match := pattern.regex.search(line)):
                    break
                slots |= self._slots(pattern, match, text, heard)
                first, end = _word_span(line, match.start() + 1, match.end() - 1)
                left[first:end] = [TAKEN] * (end - first)
                line = lay_out(left, self.commands.stop_words)
        rest = tuple(word for word in left if word != TAKEN and word not in self.vocabulary)
        return Reading(None, None, slots, rest)

    def _slots(
        self, pattern: Pattern, match: re.Match[str], text: str, heard: list[Word]
    ) -> dict[str, str]:
        slots = {}
        for group, (slot, found) in enumerate(zip(pattern.slots, match.groups(), strict=True), 1):
            if found is None:
                continue
            value = " ".join(found.split())
            if slot.list_name in self.commands.values:
                value = self.commands.values[slot.list_name][value]
            elif slot.list_name == FREE_TEXT:  # as it was said, with its case and its skip words
                first, end = _word_span(match.string, *match.span(group))
                start = heard[first - 1].end if first else 0
                stop = heard[end].start if end < len(heard) else len(text)
                value = text[start:stop].lstrip(" ,:;.").rstrip(" ,:;")
            slots[slot.slot_name] = value
        return slots

    def _without_skips(self, heard: list[Word]) -> list[Word]:
        said, kept, place = [word.text for word in heard], [], 0
        while place < len(heard):
            for phrase in self._skips.get(said[place], ()):
                if said[place : place + len(phrase)] == phrase:
                    place += len(phrase)
                    break
            else:
                kept.append(heard[place])
                place += 1
        return kept or heard


def _word_span(line: str, start: int, end: int) -> tuple[int, int]:
    first = len(line[:start].split())
    return first, first + len(line[start:end].split())
