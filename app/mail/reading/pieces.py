"""Cut a text into the pieces that are spoken between two chances to stop."""

import re
from collections.abc import Iterator

from uptake.grammars.language import Language, fill
from uptake.mail.boxes.base import plain

PIECE = 320  # characters, or about twenty seconds of speech

_UNSPACED = "\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef"  # Thai, Lao, Chinese and Japanese
_LABEL = rf"(?:[^\W{_UNSPACED}]|-)++"
_LINK = re.compile(
    rf"<?(?<![a-z0-9])(?:https?://(?:[^\s/@]{{0,200}}@)?|(?=www\.))(?:www\.)?"
    rf"({_LABEL}(?:\.{_LABEL})*+)(?:[^\s<>{_UNSPACED}]*[^\s<>.,;:!?)\]{_UNSPACED}])?>?",
    re.IGNORECASE,
)
_CLUTTER = re.compile(r"<(?:mailto|tel):[^<>\s]{0,200}>|\[cid:[^\[\]]{0,200}\]|([-=_*~#])\1{3,}+")
_COLOUR_CODE = r"\x1b\[[\d;]{0,20}m"
_PADDING = re.compile(f"{_COLOUR_CODE}|[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\ufffc]")
_BREAK = re.compile(r"\n(?:\s*|[-=_]{2,3} ?)\n")
_RULE = re.compile(r"[-=_*~#|•·\u2013— ]*+")
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。\uff01\uff1f])")
_PAUSE = re.compile(r".*[ 、\uff0c\uff1b]")
_SYLLABLE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_LETTERS_IN_SYLLABLE = 3


def with_short_links(text: str, language: Language) -> str:
    """Cut each link to its host."""
    return _LINK.sub(
        lambda link: " " * link[0].startswith("<") + fill(language.link, host=link[1]), text
    )


def sentences(text: str) -> list[str]:
    """Split one line after each sentence. The parts add up to the line."""
    return list(filter(None, _SENTENCE_END.split(text)))


def split(text: str) -> list[str]:
    """Cut a text into pieces, between sentences where it can, and drop what is only layout."""
    pieces: list[str] = []
    for written in _BREAK.split(_CLUTTER.sub(" ", _PADDING.sub("", text))):
        printable = ("".join(filter(str.isprintable, word)) for word in written.split())
        paragraph = " ".join(filter(None, printable))
        if _RULE.fullmatch(paragraph):
            continue
        # A voice pauses at a full stop, and not at a line break.
        paragraph += ". " if plain(paragraph[-4:])[-1].isalnum() else " "
        syllabic = 2 * len(_SYLLABLE.findall(paragraph)) > len(paragraph)
        room = PIECE // _LETTERS_IN_SYLLABLE if syllabic else PIECE
        for sentence in sentences(paragraph):
            for part in _wrapped(sentence, room):
                if pieces and len(pieces[-1]) + len(part) <= room:
                    pieces[-1] += part
                else:
                    pieces.append(part)
    return list(filter(None, map(plain, pieces)))


def _wrapped(sentence: str, room: int) -> Iterator[str]:
    start = 0
    while len(sentence) - start > room + 1:
        pause = _PAUSE.match(sentence, start, start + room)
        end = pause.end() if pause else start + room
        yield sentence[start:end]
        start = end
    yield sentence[start:]
