"""What the mail assistant knows of a language, apart from its commands: mail.toml."""

import re
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from uptake.bus.errors import InputError
from uptake.grammars import files

Rewrite = tuple[str, str]
"""A regular expression, and what replaces it."""


class Turns(Struct, frozen=True, forbid_unknown_fields=True):
    """The words by which a turn is split, repaired or taken as consent.

    Only a `yes` word with no `veto` word beside it can send or delete.
    """

    yes: list[str]
    no: list[str]
    veto: list[str]
    connectors: list[str]
    repairs: list[str]


class Quoting(Struct, frozen=True, forbid_unknown_fields=True):
    """Regular expressions for how mail clients and writers mark what isn't worth reading out."""

    wrote: str
    closings: list[str]
    headers: list[str]
    subject: str
    reply: str
    forward: str


class Spelling(Struct, frozen=True, forbid_unknown_fields=True):
    """The words for spelling an address.

    `letters` count only beside another letter, since "Mike" is a name too.
    """

    symbols: dict[str, str]
    letters: dict[str, str]
    rewrites: list[Rewrite] = []


class Language(Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """The contents of a language's mail.toml, which docs/languages.md describes.

    An inflected form is given by rewrite rules, or by the names of other forms.
    """

    link: str
    endings: list[str]
    sounds: list[Rewrite]
    forms: dict[str, list[Rewrite | str]]
    turns: Turns
    spelling: Spelling
    quoting: Quoting
    others: list[Quoting] = []

    @classmethod
    def load(cls, language: str | Path) -> "Language":
        """Read a language's file, and every bundled language's quoting, since mail comes in all."""
        path = files.language(language) / "mail.toml"
        loaded = files.read(path, cls)
        for folder in files.languages().values():
            loaded.others.append(files.read(folder / path.name, cls).quoting)
        try:
            for form in loaded.forms:
                loaded.inflect("name", form)
            _ = loaded.closing, loaded.wrote, loaded.prefixes, loaded.sound("name")
        except (re.error, KeyError, RecursionError) as error:
            raise InputError(f"{path}: a pattern or form is wrong: {error}") from None
        return loaded

    def inflect(self, name: str, form: str) -> str:
        """Put a name, or one on each line, into a form such as "ablative"."""
        for step in self.forms[form] if form != "plain" else ():
            if isinstance(step, str):
                name = self.inflect(name, step)
            else:
                name = re.sub(*step, name, flags=re.MULTILINE)
        return name

    def stems(self, word: str) -> list[str]:
        """List the word, and what it may be without an ending."""
        cut = [word.removesuffix(ending) for ending in self.endings if word.endswith(ending)]
        return [word, *(stem for stem in cut if len(stem) > 2)]

    def sound(self, words: str) -> str:
        """Respell lower-case words, one on each line, so that those that sound alike are equal."""
        for rewrite in self.sounds:
            words = re.sub(*rewrite, words, flags=re.MULTILINE)
        return words

    @cached_property
    def wrote(self) -> re.Pattern[str]:
        """Match the line that introduces a quotation."""
        return self._any("(?:{}).*:$", "wrote")

    @cached_property
    def closing(self) -> re.Pattern[str]:
        """Match a line that begins a signature."""
        return self._any(r"(?:{})[,.!:]?", "closings")

    @cached_property
    def subject_field(self) -> re.Pattern[str]:
        """Match a copied Subject header."""
        return self._any(r"\*?(?:{}) ?:", "subject")

    @cached_property
    def forward_prefix(self) -> re.Pattern[str]:
        """Match the start of a forwarded message's subject."""
        return self._any(r"(?:{}) ?:", "forward")

    @cached_property
    def prefixes(self) -> re.Pattern[str]:
        """Match the "Re:" and "Fwd:" at the start of a subject."""
        return self._any(r"^(?:(?:{}) ?: *)+", "reply", "forward")

    @cached_property
    def header_names(self) -> frozenset[str]:
        """Give the names of the headers that clients copy into a reply."""
        return frozenset(name for each in (self.quoting, *self.others) for name in each.headers)

    def _any(self, shape: str, *parts: str) -> re.Pattern[str]:
        found = [getattr(each, part) for each in (self.quoting, *self.others) for part in parts]
        options = [
            option for each in found for option in ([each] if isinstance(each, str) else each)
        ]
        return re.compile(shape.format("|".join(dict.fromkeys(options))), re.IGNORECASE)
