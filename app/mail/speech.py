"""Load all that the mail assistant needs of a language's folder."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from uptake.grammars.language import Language
from uptake.grammars.lexicon import Lexicon
from uptake.grammars.prompts import Prompts
from uptake.mail.requests import dates
from uptake.mail.requests.tagger import Tagger

_ENDING = 300  # characters


class Speech(NamedTuple):
    """A language's files, as the assistant uses them."""

    knowledge: Language
    prompts: Prompts
    lexicon: Lexicon
    tagger: Tagger


@cache
def speech(language: str | Path) -> Speech:
    """Load a language's files, once. Raises InputError."""
    knowledge, lexicon = Language.load(language), Lexicon.load(language)
    return Speech(knowledge, prompts(language, knowledge), lexicon, Tagger(language, lexicon))


def prompts(language: str | Path, knowledge: Language) -> Prompts:
    """Load a language's prompts, with the filters that docs/languages.md lists."""
    filters: dict[str, Callable[..., object]] = {
        "form": knowledge.inflect,
        "bare": lambda subject: knowledge.prefixes.sub("", subject),
        "recent": dates.name,
        "capitalised": lambda text: text[:1].upper() + text[1:],
        "ending": _ending,
    }
    return Prompts(language, filters)


def _ending(text: str) -> str:
    """Give a short text whole, and the last words of a long one."""
    return text if len(text) <= _ENDING else "... " + text[-_ENDING:].partition(" ")[2]
