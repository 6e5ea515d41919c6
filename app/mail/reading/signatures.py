"""Take the signature off the end of what a sender wrote.

Only a sign-off with a name and contact details goes. When a sentence follows, everything stays.
"""

import re
from collections.abc import Sequence

from uptake.grammars.language import Language
from uptake.mail.reading.copies import ADDRESS, Line

_CONTACT = re.compile(rf"{ADDRESS.pattern}|(?:https?://|www\.)\S+|(?:\+|\b0)\d[\d ()-]{{6,}}\d")
_POSTCODE = re.compile(r"\b\d{3} ?\d\d [A-ZÅÄÖ]|\b[A-Z]{1,2}\d\w? \d[A-Z]{2}\b|, [A-Z]{2} \d{5}\b")
_WORD = re.compile(r"[^\W_]+")
_POSTSCRIPT = re.compile(r"(?:p\.? ?){1,2}s\b|n\.?b\b", re.IGNORECASE)
_MOST_LINES, _MOST_WORDS, _LONGEST_LINE = 10, 7, 200


def without_signature(
    lines: Sequence[Line], sender: set[str], language: Language, preceded: bool = False
) -> tuple[Sequence[Line], bool]:
    """Give the lines above the signature, and whether it may have held more than a sign-off.

    `sender` has the words of the sender's name, in lower case. `preceded` says that the sender
    wrote something before these lines, so that all of them may go.
    """
    if len(lines) + preceded > 1 and language.footer.fullmatch(lines[-1].text[:_LONGEST_LINE]):
        lines = lines[:-1]
    doubt = False
    for place in reversed(range(max(len(lines) - _MOST_LINES - 1, 0), len(lines))):
        line, below = lines[place], [each.text for each in lines[place + 1 :]]
        if any(len(text) > _LONGEST_LINE for text in (line.text, *below)):
            break
        if line.text == "--":
            signed = _follows_dashes(below, sender, standard=line.raw.endswith(" "))
        elif closing := language.closing.fullmatch(line.text):
            last_words = (preceded and bool(below)) or _is_preceded(lines, place)
            signed = last_words and _follows_closing(closing[0], below, sender)
        else:
            continue
        if not signed:
            break
        doubt = doubt or not all(_is_plain(text, sender) for text in below)
        lines = lines[:place]
    return lines, doubt


def words(text: str) -> set[str]:
    """Give the words of a text, in lower case."""
    return set(_WORD.findall(text.lower()))


def _is_preceded(lines: Sequence[Line], place: int) -> bool:
    """Say whether more than a greeting stands above a closing, which may be all there is to say."""
    if place != 1:
        return place > 1
    return len(lines[0].text.split()) > 3 or lines[0].text.endswith((".", "?"))


def _follows_dashes(below: list[str], sender: set[str], standard: bool) -> bool:
    """Say whether two dashes begin a signature. The standard mark has a space after them."""
    if not below:
        return True
    named = _is_name(below[0].partition(",")[0])
    if standard:
        return named or all(map(_is_detail, below))
    return _is_signed(below[0], sender) and all(map(_is_detail, below))


def _follows_closing(closing: str, below: list[str], sender: set[str]) -> bool:
    if not all(map(_is_detail, below)) or (closing.endswith(".") and len(closing) > 6):
        return False
    if not below:
        return True
    contact = any(map(_CONTACT.search, below))
    if _is_signed(below[0], sender) or words(closing) & sender:
        return contact or all(_is_plain(text, sender) for text in below)
    nameless = len(sender) < 2  # the From header has only an address, or a firm
    return _is_name(below[0]) and (contact or (nameless and len(below) == 1))


def _is_signed(text: str, sender: set[str]) -> bool:
    """Say whether a line is the sender's name, perhaps with a title after a comma or a bar."""
    name = re.split("[,|]", text)[0]
    return bool(words(name) & sender) and (_is_name(name) or words(name) <= sender)


def _is_name(text: str) -> bool:
    parts = text.split()
    return 0 < len(parts) <= 3 and all(part[0].isupper() for part in parts) and _is_title(text)


def _is_title(text: str) -> bool:
    """Say whether a line has capitals as a name, a job or a firm has, and no figures."""
    found = _WORD.findall(text)
    small = [word for word in found if not word[0].isupper()]
    joining = all(len(word) <= 3 for word in small) and 2 * len(small) < max(len(found), 1)
    return joining and not any(map(str.isdigit, text))


def _is_plain(text: str, sender: set[str]) -> bool:
    """Say whether a line is surely no more than a name, a title or a way to reach the sender."""
    rest, contacts = _CONTACT.subn("", text)
    labelled = len(_WORD.findall(rest)) <= contacts or text.isalpha()
    known = labelled or _is_title(rest) or _is_signed(text, sender) or bool(_POSTCODE.search(text))
    return known and _is_detail(text)


def _is_detail(text: str) -> bool:
    """Say whether a line is short and no sentence, as those of a signature are."""
    found = _WORD.findall(_CONTACT.sub("", text))
    sentence = text.endswith(("?", "!", ":", "。")) or (text.endswith(".") and len(found) > 3)
    prose = sentence or sum(word.islower() for word in found) > 2
    return len(found) <= _MOST_WORDS and not prose and not _POSTSCRIPT.match(text)
