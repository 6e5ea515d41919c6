"""Decide whether a message meets a query. Every kind of mailbox gives the same answer."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import NamedTuple

from uptake.mail.boxes.base import FLAGGED, SEEN, Query
from uptake.mail.boxes.headers import Head
from uptake.mail.reading import mime

Listing = list[tuple[str, Head]]
"""Messages of one folder: their keys and headers."""

_words = re.compile(r"[^\W_]+").findall


class Content(NamedTuple):
    """What a search needs of a message's body. `words` is as `spaced` gives it."""

    words: str
    attachment: bool

    @classmethod
    def of(cls, message: bytes) -> "Content":
        """Read a whole message."""
        return cls(spaced(mime.searchable_text(message)), mime.has_attachment(message))

    def meets(self, query: Query) -> bool:
        """Check a query's conditions on the body."""
        return (self.attachment or not query.attachment) and (
            not query.body or any(needle in self.words for needle in needles(query.body))
        )


def folded(text: str) -> str:
    """Drop differences of case, and of how an accented letter is composed."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def spaced(text: str) -> str:
    """Give a text's words, folded, with one space before and after each."""
    return f" {' '.join(_words(folded(text)))} "


def needles(terms: Iterable[str]) -> list[str]:
    """Turn terms into the strings to look for in a spaced text.

    A term such as "e-mail" is its words in a row. One without any word matches nothing.
    """
    return [
        " " * (term[0] != "*") + words + " " * (term[-1] != "*")
        for term in terms
        if (words := spaced(term).strip())
    ]


def by_headers(query: Query, listing: Listing) -> Listing:
    """Keep the messages that meet a query's conditions on headers."""
    if senders := set(map(str.lower, query.senders)):
        listing = [each for each in listing if each[1].sender.address in senders]
    if query.since or query.before:
        start, stop = _midnight(query.since, 1), _midnight(query.before, float("inf"))
        listing = [each for each in listing if max(start, 1) <= each[1].time < stop]
    if query.newsletter:
        listing = [each for each in listing if each[1].newsletter]
    if query.subject:
        listing = _by_subject(needles(query.subject), listing)
    if recipients := set(map(str.lower, query.recipients)):
        listing = [
            each
            for each in listing
            if any(person.address in recipients for person in each[1].recipients)
        ]
    return listing


def has_flags(query: Query, flags: str) -> bool:
    """Check a query's conditions on flags."""
    return not ((query.unread and SEEN in flags) or (query.flagged and FLAGGED not in flags))


def with_flag(flags: str, flag: str, on: bool) -> str:
    """Set or clear a letter, and keep the letters sorted."""
    return "".join(sorted({*flags, flag} if on else {*flags} - {flag}))


def _by_subject(wanted: Sequence[str], listing: Listing) -> Listing:
    if not wanted:
        return []
    # Splitting a subject into words is slow, so only the likely ones are split.
    likely = re.compile("|".join(re.escape(max(each.split(), key=len)) for each in wanted)).search
    exact = re.compile("|".join(map(re.escape, wanted))).search
    return [
        each
        for each in listing
        if likely(folded(each[1].subject)) and exact(spaced(each[1].subject))
    ]


def _midnight(day: date | None, otherwise: float) -> float:
    if not day:
        return otherwise
    return datetime(day.year, day.month, day.day).timestamp() if day.year >= 1970 else 0
