"""Split text into words, in the same way for every agent."""

import re
import unicodedata
from typing import NamedTuple

from uptake.bus.values import Utterance

WORD = r"\w++(?:['-]\w++)*+"
_words, _ascii_words = re.compile(WORD).findall, re.compile(WORD, re.ASCII).findall
_words_or_addresses = re.compile(rf"\w[\w.+'-]{{0,63}}@[\w-]+(?:\.[\w-]+)+|{WORD}").finditer
_has_words = re.compile(r"\w").search


def tidy(text: str) -> str:
    """Compose accents and straighten apostrophes, which no speaker can hear."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("\u2019", "'")


def cased_words(text: str) -> list[str]:
    """Split into words, keeping "don't" and "uh-huh" whole and dropping punctuation."""
    return _words(tidy(text))


def words(text: str) -> list[str]:
    """Split into lower-case words."""
    return _ascii_words(text.lower()) if text.isascii() else _words(tidy(text).lower())


class Word(NamedTuple):
    """A word in lower case, and where it stands."""

    text: str
    start: int
    end: int


def located_words(text: str) -> tuple[str, list[Word]]:
    """Give the tidied text, and its words. An e-mail address is one word."""
    text = tidy(text)
    return text, [Word(found[0].lower(), *found.span()) for found in _words_or_addresses(text)]


def spoken(text: str) -> str:
    """Write as a plain speech recogniser would: in lower case, without punctuation."""
    return " ".join(words(text))


def is_silent(utterance: Utterance) -> bool:
    """Say whether an utterance has no word, in its text or in any hypothesis."""
    return not (_has_words(utterance.text) or any(_has_words(h.text) for h in utterance.nbest))
