"""Read the few headers that a listing needs, twenty times as fast as a full parse would."""

import re
from collections.abc import Iterator
from datetime import datetime
from email.errors import MessageError
from email.header import decode_header
from email.utils import mktime_tz, parseaddr, parsedate_tz, unquote
from functools import lru_cache

from msgspec import Struct

from uptake.mail.boxes.base import DRAFTS, NOBODY, SENT, Envelope, Person
from uptake.mail.boxes.base import plain as plain
from uptake.mail.reading.mime import decoded

HEAD_BYTES = 2**18
FIELDS = (
    *("from", "to", "cc", "subject", "date", "message-id", "in-reply-to", "references"),
    *("list-id", "list-unsubscribe", "precedence"),
)
"""The headers that a Head is made from."""
_STATE = ("status", "x-status", "x-mozilla-status2?", "x-gmail-labels", "x-imap")

_fields = re.compile(
    rb"\n((?i:%b))[ \t]*:[ \t]*(.*(?:\n[ \t].*)*)" % "|".join(FIELDS + _STATE).encode()
).findall
_end = re.compile(rb"\n\r?\n").search
_clock = re.compile(rb"([^:]* )(\d\d):(\d\d):(\d\d)(.*)").match
_ids = re.compile(rb"<([^<>]*)>").findall
_WORD = r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?="
ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s*{_WORD})*")
_QUOTED = r'"(?:[^"\\]|\\.){0,500}+"'
_items = re.compile(rf"(?:{_QUOTED}|<[^<>]*+>|\([^()]*+\)|{_WORD}|[^,;])++").findall
_group = re.compile(r'\s*[^"<(@:]*+:').match
_named = re.compile(rf"((?:{_QUOTED}|[^<])*+)<([^<>]*)>").match
_LONGEST = 2000  # characters of a subject or a name
_LATEST = 4e9  # seconds. A later date is junk, and too late for some platforms


class Head(Struct, gc=False):
    """A message's headers. The sender and the date are parsed at once, and the rest on demand.

    `time` is 0 where the date can't be read. `fields` has the raw values by lower-case name.
    """

    sender: Person
    time: float
    fields: dict[bytes, bytes]
    _subject: str | None = None

    def field(self, name: bytes) -> bytes:
        """Give a header's raw value, which is empty if there is no such header."""
        return self.fields.get(name, b"")

    @property
    def subject(self) -> str:
        """Give the subject, decoded."""
        if self._subject is None:
            self._subject = text(self.field(b"subject"))
        return self._subject

    @property
    def recipients(self) -> tuple[Person, ...]:
        """List those in To and Cc."""
        return people(self.field(b"to")) + people(self.field(b"cc"))

    @property
    def newsletter(self) -> bool:
        """Say whether the headers mark this as mail to a list."""
        return (
            b"list-unsubscribe" in self.fields
            or b"list-id" in self.fields
            or self.field(b"precedence").strip().lower() in (b"bulk", b"list")
        )

    @property
    def id(self) -> bytes:
        """Give the Message-ID without its brackets, or nothing."""
        return next(iter(_identifiers(self.field(b"message-id"))), b"")

    @property
    def references(self) -> list[bytes]:
        """List the Message-IDs of the earlier messages that this one names."""
        return _identifiers(self.field(b"references")) + _identifiers(self.field(b"in-reply-to"))

    def envelope(self, folder: str, key: str, flags: str) -> Envelope:
        """Describe the message, by the local clock."""
        date = datetime.fromtimestamp(self.time) if self.time else None
        to, cc = people(self.field(b"to")), people(self.field(b"cc"))
        other = (*to, *cc, NOBODY)[0] if folder in (SENT, DRAFTS) else self.sender
        return Envelope(
            folder, key, other, self.subject, date, flags, self.sender, to, cc, self.newsletter
        )


def length(data: bytes) -> int | None:
    """Measure a message's headers and the empty line after them, if this start of it has them."""
    end = _end(data)
    return end.end() if end else None


def read(data: bytes) -> Head:
    """Read the start of a message. It never fails: what is broken is left empty."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")  # as on the classic Mac OS
    found = _fields(b"\n" + data[: length(data)].removeprefix(b"\xef\xbb\xbf"))
    fields = {name.lower(): value for name, value in reversed(found)}
    if len(fields) < len(found):
        for repeated in (b"to", b"cc"):
            fields[repeated] = b",".join(value for name, value in found if name.lower() == repeated)
    return Head(person(fields.get(b"from", b"")), _time(fields.get(b"date", b"")), fields)


@lru_cache(2**16)
def person(value: bytes) -> Person:
    """Read the first address of a header."""
    return found[0] if (found := people(value[:_LONGEST])) else NOBODY


@lru_cache(2**16)
def people(value: bytes) -> tuple[Person, ...]:
    """Read every address of a header.

    Unlike the email package, this reads a name with a comma or a bracket that should have been
    quoted, and never takes an address in a name for the real one.
    """
    return tuple(map(_person, _addresses(plain(_text(value)))))


def text(value: bytes) -> str:
    """Read a header of free text."""
    return _decoded(_text(value[: 4 * _LONGEST]))


def _addresses(line: str) -> Iterator[str]:
    name: list[str] = []  # the start of a name, as in Berg, Anna <anna@example.com>
    grouped = ";" in line
    for item in _items(line):
        if grouped and (group := _group(item)):
            item = item[group.end() :]
        if "<" in item:
            yield ",".join([*name, item]).strip()
        elif "@" in item and not item.rstrip().endswith('"'):
            yield item.strip()
        elif item.strip():
            name.append(item)
            continue
        name = []
    if name:
        yield ",".join(name).strip()


def _person(item: str) -> Person:
    if found := _named(item):
        name, address = unquote(found[1].strip()), found[2].strip()
    else:
        name, address = parseaddr(item[:300])  # any longer, and nested comments could overflow it
    return Person(_decoded(name) or address, address.lower())


def _identifiers(value: bytes) -> list[bytes]:
    found = _ids(value) or [word for word in value.split() if b"@" in word]
    return [joined for each in found if (joined := b"".join(each.split()))]


def _text(value: bytes) -> str:
    return value.decode() if value.isascii() else decoded(value, None)


def _decoded(text: str) -> str:
    return plain(ENCODED_WORDS.sub(_decode, text) if "=?" in text else text)[:_LONGEST]


def _decode(found: re.Match[str]) -> str:
    try:
        parts = decode_header("".join(found[0].splitlines()))
        return "".join(
            part if isinstance(part, str) else decoded(part, (label or "").partition("*")[0])
            for part, label in parts
        )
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
