"""What the words of a mail request mean in one language: its lexicon.toml."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from hassil.parser import ParseError
from hassil.sample import sample_expression
from msgspec import Struct
from unicode_rbnf import RbnfEngine

from uptake.bus.errors import InputError
from uptake.grammars import files
from uptake.grammars.language import Rewrite
from uptake.grammars.sampling import parsed

ORDINAL = "#"
"""Marks an ordinal among the values: "#3" is third, and "3" is three."""

_DIGITS = re.compile(r"(\d{1,4})([^\W\d]{1,2})?|(\d{4})-(\d\d)-(\d\d)", re.ASCII)
_RANGES = {"cardinals": range(1, 101), "ordinals": range(1, 51), "years": range(2000, 2061)}

Phrases = dict[tuple[str, ...], str]


class Numbers(Struct, frozen=True, forbid_unknown_fields=True):
    """The names of Unicode's rule sets that spell out a language's numbers."""

    locale: str
    cardinals: list[str]
    ordinals: list[str]
    years: list[str]


class Lexicon(Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """The contents of a language's lexicon.toml, which docs/languages.md describes.

    Each of the `tables` maps values, which are the same in every language, to hassil templates.
    """

    numbers: Numbers
    tables: dict[str, dict[str, str]]
    fillers: frozenset[str]
    every: frozenset[str]
    endings: list[str]
    plural: str
    punctuation: list[Rewrite]
    day_first: bool = False
    compounds: bool = False
    variants: list[Rewrite] = []
    replacement: list[Rewrite] = []

    @classmethod
    def load(cls, language: str | Path) -> "Lexicon":
        """Read a language's file."""
        path = files.language(language) / "lexicon.toml"
        loaded = files.read(path, cls)
        try:
            patterns = (
                pattern
                for pattern, _ in (*loaded.punctuation, *loaded.variants, *loaded.replacement)
            )
            _ = loaded.phrases, *map(re.compile, (loaded.plural, *patterns))
        except (re.error, ParseError, ValueError) as error:
            raise InputError(f"{path}: {error}") from None
        return loaded

    @cached_property
    def phrases(self) -> dict[str, Phrases]:
        """Give every wording of every table, with its value. Numbers are in their own tables."""
        found = {name: dict(self._spelled_out(name)) for name in _RANGES}
        for name, table in self.tables.items():
            found[name] = {
                tuple(wording.lower().split()): value
                for value, template in table.items()
                for wording in sample_expression(parsed(template))
            }
        return found

    def values(self, table: str, words: Sequence[str], numbers: bool = False) -> list[str] | None:
        """Read all of the words by a table, longest phrase first. Gives None if one isn't there."""
        tables = [self.phrases.get(name, {}) for name in (table, *(_RANGES if numbers else ()))]
        found, place = list[str](), 0
        while place < len(words):
            for end in range(min(place + 5, len(words)), place, -1):
                phrase = tuple(words[place:end])
                value = next((each[phrase] for each in tables if phrase in each), None)
                if value is None and numbers and len(phrase) == 1:
                    value = _in_digits(phrase[0])
                if value is not None:
                    found += value.split()
                    place = end
                    break
            else:
                return None
        return found

    def kind(self, word: str) -> str:
        """Name the class of a word, by which the tagger knows one that it has never seen."""
        if "@" in word:
            return "address"
        if value := _in_digits(word):
            long = "years" if word[:2] in ("19", "20") else ""
            return "ordinals" if ORDINAL in value else "cardinals" if len(word) < 4 else long
        return self._kinds.get(word, "")

    def is_plural(self, word: str) -> bool:
        """Say whether a noun speaks of several messages."""
        return bool(re.search(self.plural, word))

    @cached_property
    def _kinds(self) -> dict[str, str]:
        tables = reversed(self.phrases.items())
        return {said[0]: name for name, table in tables for said in table if len(said) == 1}

    def _spelled_out(self, kind: str) -> Iterator[tuple[tuple[str, ...], str]]:
        engine = RbnfEngine.for_language(self.numbers.locale)
        for number in _RANGES[kind]:
            spelled = engine.format_number(number, ruleset_names=getattr(self.numbers, kind))
            for text in spelled.text_by_ruleset.values():
                for wording in (text, text.replace("-", " ")):
                    yield tuple(wording.split()), ORDINAL * (kind == "ordinals") + str(number)


def _in_digits(word: str) -> str | None:
    """Read "3", "3rd" or "2027-01-03"."""
    if not (found := _DIGITS.fullmatch(word)):
        return None
    return ORDINAL * bool(found[2]) + str(int(found[1])) if found[1] else word
