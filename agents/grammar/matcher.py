"""Read an utterance by a command grammar: the rule that it matches, if any, and its slots."""

from functools import lru_cache
from typing import NamedTuple

from uptake.agents.grammar.patterns import Compiler, GraphNode
from uptake.agents.grammar.search import TAKEN, GraphSearch, Span, TemplateMatch
from uptake.agents.text import Word, located_words, words
from uptake.bus.costs import CACHE_SIZE
from uptake.grammars.commands import FREE_TEXT, STATES, Commands

_MOST_SPOTS = 4  # of one phrase. The last one heard counts, as when a speaker corrects a slip


class Reading(NamedTuple):
    """What a grammar makes of an utterance.

    `rule` is the number of the rule that matched, if any.
    """

    rule: int | None
    act: str | None
    slots: dict[str, str]


class Matcher:
    """Reads utterances by a command grammar.

    The first rule that matches the whole utterance wins. If none does, it still looks for the
    grammar's `spot` phrases, which fill slots.
    """

    def __init__(self, commands: Commands) -> None:
        self.commands = commands
        compiler = Compiler(commands)
        rules = [(r, compiler.compile(r.expression, n)) for n, r in enumerate(commands.rules)]
        self._starts: dict[str | None, GraphNode] = {
            state: GraphNode([node for rule, node in rules if state in rule.states])
            for state in STATES
        }
        self._spot = [compiler.compile(expression, 0) for expression in commands.spot]
        for node in self._starts.values():
            node.onward("")  # these lead to the most steps, so they aren't left for the first call
        self._skips: dict[str, list[list[str]]] = {}
        for phrase in sorted(map(words, commands.intents.skip_words), key=len, reverse=True):
            self._skips.setdefault(phrase[0], []).append(phrase)
        self.read = lru_cache(CACHE_SIZE)(self._read)

    def _read(self, text: str, state: str | None = None) -> Reading:
        """Read text in a dialogue state. With no state, or an unknown one, it is `browsing`."""
        text, heard = located_words(text)
        kept = self._without_skips(heard)
        start = self._starts.get(state) or self._starts[STATES[0]]
        for attempt in (kept, heard) if len(kept) < len(heard) else (heard,):
            said = [word.text for word in attempt]
            if match := GraphSearch(self.commands, said, whole=True).match(start):
                rule = self.commands.rules[match.number]
                slots = rule.slots | _slots(match, text, attempt)
                return Reading(match.number, rule.act, slots)
        return self._spotted(text, [] if state == "dictating" else kept)

    def _spotted(self, text: str, heard: list[Word]) -> Reading:
        slots: dict[str, str] = {}
        left = [word.text for word in heard]
        search = GraphSearch(self.commands, left, whole=False)
        for node in self._spot:
            for _ in range(_MOST_SPOTS):
                for first in range(len(left)):
                    if match := search.match(node, first):
                        break
                else:
                    break
                slots |= _slots(match, text, heard)
                left[first : match.end] = [TAKEN] * (match.end - first)
                search = GraphSearch(self.commands, left, whole=False)
        return Reading(None, None, slots)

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


def _slots(match: TemplateMatch, text: str, heard: list[Word]) -> dict[str, str]:
    return dict(_filled(s, text, heard) if isinstance(s, Span) else s for s in match.slots)


def _filled(span: Span, text: str, heard: list[Word]) -> tuple[str, str]:
    """Give a wildcard's slot and value. Dictation is as it was said, with its case and commas."""
    wildcard, first, end = span
    if wildcard.list_name != FREE_TEXT:
        return wildcard.slot_name, " ".join(word.text for word in heard[first:end])
    start = heard[first - 1].end if first else 0
    stop = heard[end].start if end < len(heard) else len(text)
    return wildcard.slot_name, text[start:stop].lstrip(" ,:;.").rstrip(" ,:;")
