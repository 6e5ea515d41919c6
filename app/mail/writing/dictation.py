"""Turn dictated speech into text, and find sentences and words in that text."""

import re
from collections.abc import Sequence
from functools import partial

from uptake.agents.text import words
from uptake.grammars.language import Language
from uptake.grammars.lexicon import Lexicon
from uptake.mail.boxes.base import plain

Span = tuple[int, int, int]
"""A piece's number, and a start and an end in that piece."""

# What recognisers write for silence and noise: [BLANK_AUDIO], <unk>, or a whole turn in brackets.
_MARKER = re.compile(r"\[ ?([A-Z_ ]{3,30}|[^\W\d]{3,20}) ?\]|<[a-z_]{3,12}>|♪+")
_ONLY_NOISE = re.compile(r"\s*([(\[*][^\W\d]+( [^\W\d]+){0,2}[)\]*][\s.]*){1,4}")
_SENTENCE = re.compile(r"[^\s.!?,;:].*?(?:[.!?]+(?=\s|$)|$)", re.MULTILINE)
_MARK = "\0"  # stands for a mark until the spaces around it have been put right


def without_markers(text: str) -> str:
    """Drop a speech recogniser's markers for silence and noise."""
    return "" if _ONLY_NOISE.fullmatch(text) else _MARKER.sub(" ", text).strip()


def written(said: str, lexicon: Lexicon) -> str:
    """Write a turn down with its spoken punctuation, which replaces any that a recogniser added."""
    text, marks = plain(said), list[str]()

    def noted(mark: str, _: re.Match[str]) -> str:
        marks.append(mark)
        return f"{_MARK}{len(marks) - 1}{_MARK}"

    def placed(found: re.Match[str]) -> str:
        mark, following = marks[int(found[2])], found[3]
        if "\n" in mark:
            return f"{found[1]}{mark}{following.upper()}"
        return f"{mark} {following.upper() if mark in '.!?' else following}"

    for pattern, mark in lexicon.punctuation:
        text = re.sub(pattern, partial(noted, mark), text, flags=re.IGNORECASE)
    text = re.sub(rf"([,.!?]?) ?{_MARK}(\d+){_MARK}[,.!?]? ?([^\W\d]?)", placed, text)
    return re.sub(r" +(?=[\n,.!?])", "", text).strip(" ") if marks else text


def sentences(pieces: Sequence[str]) -> list[Span]:
    """Find the sentences. Speech often has no full stops, so a turn's end is one's end too."""
    return _spans(_SENTENCE, pieces)


def single_words(pieces: Sequence[str]) -> list[Span]:
    """Find the words."""
    return _spans(re.compile(r"\w+(?:['-]\w+)*"), pieces)


def occurrences(
    pieces: Sequence[str], said: str, language: Language, lexicon: Lexicon
) -> list[Span]:
    """Find where some words stand. In a language of compounds, the last may have another ending."""
    *first, last = words(said) or [""]
    start = r"\b" + "".join(re.escape(word) + r"\W+" for word in first)
    tries = [re.escape(last) + r"\b"]
    if lexicon.compounds:
        endings = "|".join([*language.endings, r"\w{1,3}"])
        stems = sorted(language.stems(last), key=len, reverse=True)
        tries += [rf"{re.escape(stem)}(?=({endings})?\b)" for stem in stems if len(stem) > 3]
    found = (_spans(re.compile(start + each, re.IGNORECASE), pieces) for each in tries if last)
    return next(filter(None, found), [])


def replaced(pieces: Sequence[str], spans: Sequence[Span], new: str) -> tuple[str, ...]:
    """Put new words in the place of some spans. With none, the gap is closed."""
    changed = list(pieces)
    for number, start, end in sorted(spans, reverse=True):
        before, old, after = (
            changed[number][a:b] for a, b in ((0, start), (start, end), (end, None))
        )
        if not new:
            after = after.lstrip(" ") if not before or before[-1] in " \n" else after
            before = before.rstrip(" ") if after[:1] in tuple(",.!?\n") else before
        fitted = new[:1].upper() + new[1:] if old[0].isupper() else new
        changed[number] = (before + fitted + after).strip(" ")
    return tuple(filter(None, changed))


def _spans(pattern: re.Pattern[str], pieces: Sequence[str]) -> list[Span]:
    return [
        (n, *found.span()) for n, piece in enumerate(pieces) for found in pattern.finditer(piece)
    ]
