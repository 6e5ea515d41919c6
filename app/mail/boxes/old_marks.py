"""Read marks of format 1, which named a message by its file or by four of its headers.

The headers are read here exactly as that format read them, faults included. Any other reading
would give other names.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from email.errors import MessageError
from email.header import decode_header
from email.utils import parseaddr, unquote
from pathlib import Path

import msgspec

from uptake.bus import packing
from uptake.mail.boxes import headers
from uptake.mail.boxes.base import DRAFTS, FLAGGED, INBOX, SEEN, SENT, Person, plain
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.marks import Marks
from uptake.mail.boxes.sources import Entry, MboxFile, Source, split

_named = re.compile(r'("(?:[^"\\]|\\.)*+" ?|[^<@"]*+)<([^<>]*)>').match
_LONGEST = 500


class _Format1(msgspec.Struct):
    folders: dict[str, str] = {}
    flags: dict[str, str] = {}


def upgraded(data: bytes, beside: Path, sources: Iterable[Source]) -> Marks:
    """Turn the marks that were kept in the folder `beside` into those of the present format."""
    old, marks = msgspec.json.decode(data, type=_Format1), Marks()
    for source in sources:
        for name, key, entry in _names(source, beside):
            if name in old.folders:
                marks.move(key, entry, source.home or INBOX, old.folders[name])
            for flag in (SEEN, FLAGGED) if name in old.flags else ():
                if (on := flag in old.flags[name]) != (flag in _flags(source, entry.head)):
                    marks.flag(key, entry, flag, on)
    return marks


def _names(source: Source, beside: Path) -> Iterator[tuple[str, str, Entry]]:
    """Yield each message's old name, its key and its entry."""
    if not isinstance(source, MboxFile):
        for key, entry in source.entries().items():
            yield str(Path(entry.path).relative_to(beside)), key, entry
    elif beside.name == f"{source.path.name}.uptake":
        places = {entry.start: (key, entry) for key, entry in source.entries().items()}
        copies = Counter[str]()
        for _, start, data in split(source.path):
            digest = _digest(headers.read(data[: headers.HEAD_BYTES]))
            copies[digest] += 1
            if start in places:
                yield f"{digest}-{copies[digest]}", *places[start]


def _flags(source: Source, head: Head) -> str:
    """Give the flags that a message had before any mark. Only a difference was the user's doing."""
    if source.home in (SENT, DRAFTS):
        return SEEN
    return SEEN * (b"R" in head.field(b"status")) + FLAGGED * (b"F" in head.field(b"x-status"))


def _digest(head: Head) -> str:
    sender, subject = (
        head.field(name)[: 4 * _LONGEST].decode(errors="replace") for name in (b"from", b"subject")
    )
    if found := _named(plain(sender)):
        name, address = unquote(found[1].strip()), found[2].strip()
    else:
        name, address = parseaddr(plain(sender)[:200])
    person = Person(_decoded(name) or address, address.lower())
    named = head.field(b"message-id")[:_LONGEST], person, _decoded(subject), head.time
    return hashlib.sha256(packing.pack(named)).hexdigest()[:24]


def _decoded(text: str) -> str:
    return plain(headers.ENCODED_WORDS.sub(_decode, text))[:_LONGEST]


def _decode(found: re.Match[str]) -> str:
    try:
        parts = decode_header("".join(found[0].splitlines()))
        return "".join(part.decode(charset or "ascii", "replace") for part, charset in parts)
    except (LookupError, ValueError, MessageError):
        return "\ufffd"
