"""Read the few headers that a listing needs, twenty times as fast as a full parse would."""

import re
import unicodedata
from datetime import datetime
from email.errors import MessageError
from email.header import decode_header
from email.utils import mktime_tz, parseaddr, parsedate_tz, unquote
from functools import lru_cache

from msgspec import Struct

from uptake.mail.boxes.base import DRAFTS, FLAGGED, SEEN, SENT, Envelope, Person

HEAD_BYTES = 2**18

_fields = re.compile(
    rb"\n((?i:from|to|subject|date|message-id|status|x-status)):[ \t]*(.*(?:\n[ \t].*)*)"
).findall
_named = re.compile(r'("(?:[^"\\]|\\.)*+" ?|[^<@"]*+)<([^<>]*)>').match
_clock = re.compile(rb"([^:]* )(\d\d):(\d\d):(\d\d)(.*)").match
_end = re.compile(rb"\n\r?\n").search
_encoded_words = re.compile(r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bBqQ]\?[^?]*\?=)*")
_LONGEST = 500  # characters of a header
_LATEST = 4e9  # seconds. A later date is junk, and too late for some platforms


class Head(Struct, frozen=True, gc=False):
    """The headers that a listing needs.

    `time` is 0 where the date can't be read. `flags` are those of an mbox's Status headers.
    """

    sender: Person
    to: bytes
    subject: str
    time: float
    flags: str
    id: bytes

    def person(self, folder: str) -> Person:
        """Give the other party."""
        return person(self.to) if folder in (SENT, DRAFTS) else self.sender

    def envelope(self, folder: str, key: str, flags: str) -> Envelope:
        """Describe the message, by the local clock."""
        date = datetime.fromtimestamp(self.time) if self.time else None
        return Envelope(folder, key, self.person(folder), self.subject, date, flags)


def ends(data: bytes) -> bool:
    """Say whether this start of a message has all of its headers."""
    return bool(_end(data))


def read(data: bytes) -> Head:
    """Read the start of a message. It never fails: what is broken is left empty."""
    end = _end(data)
    head = b"\n" + (data[: end.start()] if end else data).removeprefix(b"\xef\xbb\xbf")
    fields = {name.lower(): value for name, value in reversed(_fields(head))}
    flags = SEEN * (b"R" in fields.get(b"status", b"")) + FLAGGED * (
        b"F" in fields.get(b"x-status", b"")
    )
    return Head(
        person(fields.get(b"from", b"")),
        fields.get(b"to", b""),
        _subject(fields.get(b"subject", b"")),
        _time(fields.get(b"date", b"")),
        flags,
        fields.get(b"message-id", b"")[:_LONGEST],
    )


def plain(text: str) -> str:
    """Make one line of text, without the control characters that a terminal or header obeys."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    return text if text.isascii() else unicodedata.normalize("NFC", text)


@lru_cache(2**16)
def person(value: bytes) -> Person:
    """Read the first address of a header."""
    text = plain(_text(value))
    if found := _named(text):  # a name often has a comma or a bracket that it should have quoted
        name, address = unquote(found[1].strip()), found[2].strip()
    else:
        name, address = parseaddr(text[:200])  # any longer, and nested comments could overflow it
    return Person(_decoded(name) or address, address.lower())


@lru_cache(2**12)
def _subject(value: bytes) -> str:
    return _decoded(_text(value))


def _text(value: bytes) -> str:
    return value[: 4 * _LONGEST].decode(errors="replace")


def _decoded(text: str) -> str:
    return plain(_encoded_words.sub(_decode, text) if "=?" in text else text)[:_LONGEST]


def _decode(found: re.Match[str]) -> str:
    try:
        parts = decode_header("".join(found[0].splitlines()))
        return "".join(part.decode(charset or "ascii", "replace") for part, charset in parts)
    except (LookupError, ValueError, MessageError):
        return "\ufffd"


def _time(value: bytes) -> float:
    """Read a date. Many messages share a day and a zone, so that part is parsed once."""
    if not (found := _clock(value, 0, 80)):
        return _instant(value[:80])
    before, hours, minutes, seconds, after = found.groups()
    midnight = _instant(before + b"00:00:00" + after)
    return midnight and midnight + 3600 * int(hours) + 60 * int(minutes) + int(seconds)


@lru_cache(2**14)
def _instant(value: bytes) -> float:
    try:
        parts = parsedate_tz(value.decode("ascii", "replace"))
        time = mktime_tz(parts) if parts else 0
    except (ValueError, OverflowError, IndexError):
        return 0
    return time if 0 < time < _LATEST else 0
