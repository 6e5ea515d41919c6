"""Find the lines with which a mail program introduces its copy of another message.

It goes by layout as far as it can, so that it works on a program's wording in other languages too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from uptake.grammars.language import Header, Language

ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+")

_QUOTE_MARKS = re.compile(r"(?:>[ \t]?)*+")
_FIELD = re.compile(r"\*?(\w[\w -]{0,19}?) ?[:\uff1a]\*?(?:\s|$|(?<=\uff1a))")
_CLOCK = re.compile(r"\d[:.]\d\d\b")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_TITLE = re.compile(r"-{2,} ?\w[^-]{3,40}-{2,}")
_RULE = re.compile(r"[_-]{20,}")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\ufeff]")
_LAST_LATIN = "\u036f"
_LONGEST_LINE, _WRAPPED_AFTER = 400, 50  # characters
_LONGEST_BLOCK = 20  # lines
_BRIEF, _BRIEF_WITH_DATE = 3, 8  # words, as in "Anna Berg wrote:"


class Line(Struct, frozen=True, gc=False):
    """A line that isn't empty.

    `text` is `raw` without the ">" marks that `depth` counts. `gap` says that a paragraph begins.
    """

    raw: str
    text: str
    depth: int
    gap: bool


class Introduction(Struct, frozen=True):
    """The lines above a copied message, which begins at `end`.

    They are a "Forwarded message" line, copied headers, or an attribution such as "On Monday, Anna
    wrote:". `sender` is the text that names the author. `sure` is false for words that a person
    may have typed.
    """

    kind: Literal["forward", "headers", "attribution"]
    end: int
    sender: str = ""
    subject: str = ""
    sure: bool = True


class _Field(Struct, frozen=True):
    """A line that looks like a header. `kind` is None for a name that no language lists."""

    name: str
    kind: Header | None
    value: str
    end: int


def split(text: str) -> list[Line]:
    """Split a text into lines."""
    lines, gap = [], True
    for raw in _DIRECTION_MARKS.sub("", text).splitlines():
        marks = found[0] if (found := _QUOTE_MARKS.match(raw)) else ""
        if words := raw[len(marks) :].strip():
            lines.append(Line(raw, words, marks.count(">"), gap))
        gap = not words
    return lines


def joined(lines: Iterable[Line]) -> str:
    """Make a text of lines, without their quotation marks."""
    return "".join(("\n\n" if line.gap else "\n") + line.text for line in lines).lstrip()


def introduction(
    lines: Sequence[Line], place: int, language: Language, subject: str = ""
) -> Introduction | None:
    """Read the introduction that begins at a line, if one does.

    `subject` is that of the message itself, by which headers in an unknown language are known.
    """
    text = lines[place].text
    if len(text) > _LONGEST_LINE:
        return None
    if language.forwarded.fullmatch(text):
        if copied := _headers(lines, place + 1, language, subject, titled=True):
            return Introduction("forward", copied.end, copied.sender, copied.subject)
        if text.endswith(("-", ":")):
            return Introduction("forward", place + 1, sure=False)
    titled = bool(_TITLE.fullmatch(text))
    start = place + bool(titled or _RULE.fullmatch(text))
    return _headers(lines, start, language, subject, titled) or _attribution(lines, start, language)


def _headers(
    lines: Sequence[Line], place: int, language: Language, subject: str, titled: bool
) -> Introduction | None:
    """Read copied headers. A ticket or a web form has some such lines too, but not all of them."""
    fields = list(_fields(lines, place, language))
    if len(fields) < 2:
        return None
    known = {field.kind: field for field in fields if field.kind}
    addressed = any(ADDRESS.search(field.value) for field in fields)
    if fields[0].kind and "sender" in known and (addressed or "subject" in known):
        if len(known) < 2 or not (titled or {"recipient", "date"} <= known.keys()):
            return None
        about = known["subject"].value if "subject" in known else ""
        end = max(field.end for field in fields if field.kind)
        return Introduction("headers", end, known["sender"].value, about)
    dated = len(fields) > 2 and any(_CLOCK.search(field.value) for field in fields)
    same_subject = len(fields) > 3 and fields[-1].value and subject.endswith(fields[-1].value)
    other_script = all(field.name[0] > _LAST_LATIN for field in fields)
    if (titled and ADDRESS.search(fields[0].value)) or (dated and (same_subject or other_script)):
        return Introduction("headers", fields[-1].end, fields[0].value, sure=False)
    return None


def _fields(lines: Sequence[Line], start: int, language: Language) -> Iterator[_Field]:
    """Yield the headers from a line on, passing over the rest of a wrapped list of addresses."""
    seen, listing = set[str](), False
    for end, line in enumerate(lines[start : start + _LONGEST_BLOCK], start + 1):
        if not (found := _FIELD.match(line.text)):
            if listing and not line.gap:
                continue
            return
        name = found[1].lower()
        kind = language.headers.get(name)
        key = kind if kind and kind != "other" else name
        if key in seen or (seen and line.gap and not kind):
            return
        seen.add(key)
        value = line.text[found.end() :][:_LONGEST_LINE].strip()
        listing = kind != "subject" and (len(line.text) > _WRAPPED_AFTER or "@" in value)
        yield _Field(name, kind, value, end)


def _attribution(lines: Sequence[Line], place: int, language: Language) -> Introduction | None:
    """Read "On Monday at 10:00, Anna wrote:", which a mail program may have wrapped."""
    texts = [line.text for line in lines[place : place + 2]]
    wrapped = (
        len(texts) == 2 and not lines[place + 1].gap and _is_wrapped(texts[0], texts[1], language)
    )
    text = " ".join(texts[: 1 + wrapped])
    if len(text) > _LONGEST_LINE or not text.endswith((":", "\uff1a", "--")):
        return None
    wrote, address, clock = language.wrote.search(text), ADDRESS.search(text), _CLOCK.search(text)
    year = _YEAR.search(text)
    sure = bool((address and clock) or (wrote and ((address and year) or (clock and year))))
    brief = len(text.split()) <= (_BRIEF_WITH_DATE if re.search(r"[\d,@]", text) else _BRIEF)
    if sure or (wrote and brief) or text.endswith(">:"):
        return Introduction("attribution", place + 1 + wrapped, text, sure=sure)
    return None


def _is_wrapped(first: str, second: str, language: Language) -> bool:
    """Say whether two lines are one attribution, and not a sentence with an attribution below."""
    if not second.endswith(":") or first.endswith((".", "!", "?", ":")) or _YEAR.search(second):
        return False
    if not (_YEAR.search(first) and (len(first) > _WRAPPED_AFTER or first.endswith("<"))):
        return False
    return "@" in first + second or bool(language.wrote.match(second))
