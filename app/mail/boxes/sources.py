"""The files that an archive reads its messages from: an mbox, or a folder's .eml files.

A message's key comes from its content and its folder. It survives the renaming of a file and the
compacting of an mbox, and another message in the same place gets another key.
"""

import hashlib
import os
import re
import time
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path

from msgspec import Struct

from uptake.mail.boxes import exports, headers
from uptake.mail.boxes.base import DRAFTS, SEEN, SENT
from uptake.mail.boxes.files import read_message, stamp, write_durably
from uptake.mail.boxes.headers import Head

# A body's own "From " lines aren't always quoted, so a separator must have a header after it.
_separator = re.compile(rb"From [^\n]*\n(?=[!-9;-~]+:|\r?\n)|From \S+ [^\n]*\d:\d\d[^\n]*\n").match
_received = re.compile(rb"(?:^|\n)Received:.*(?:\n[ \t].*)*").findall
_is_ours = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}\.eml").fullmatch
_NAMING = (b"message-id", b"from", b"to", b"cc", b"subject", b"date")
_BLOCK = 2**20
_WATCHED = 1000  # files. In a larger folder, one that is rewritten in place is noticed when used


class Entry(Struct, frozen=True, gc=False):
    """A message as its file has it, before any of the user's marks."""

    head: Head
    flags: str
    folders: tuple[str, ...]
    path: str
    start: int = 0
    stop: int | None = None


class Source(ABC):
    """Messages in files. `home` is their folder, or empty if each one's labels name its folders."""

    def __init__(self, path: Path, home: str) -> None:
        self.path, self.home = path, home
        self._entries: dict[str, Entry] = {}
        self._scanned: Hashable = object()

    @abstractmethod
    def version(self) -> Hashable:
        """Give something cheap that changes whenever the messages do."""

    @abstractmethod
    def _scan(self) -> dict[str, Entry]: ...

    @abstractmethod
    def read(self, entry: Entry) -> bytes | None:
        """Read a message. Gives None if its file has changed since it was listed."""

    def entries(self) -> dict[str, Entry]:
        """List the messages by their keys."""
        if (version := self.version()) != self._scanned:
            self._entries, self._scanned = self._scan(), version
        return self._entries

    def _key(self, digest: str, copy: int | str) -> str:
        return f"{digest}-{copy}:{self.home}"


class MboxFile(Source):
    """The messages of an mbox."""

    def __init__(self, path: Path, home: str) -> None:
        super().__init__(path, "" if exports.from_takeout(first_head(path)) else home)

    def version(self) -> Hashable:
        """Look at the file."""
        return stamp(self.path)

    def read(self, entry: Entry) -> bytes | None:
        """Read the message's part of the file."""
        data = read_message(self.path, entry.start, entry.stop)
        if self.version() != self._scanned:
            return None
        return re.sub(rb"\n>(>*From )", rb"\n\1", data)

    def _scan(self) -> dict[str, Entry]:
        entries, copies = {}, defaultdict[str, int](int)
        path, home = str(self.path), (self.home,)
        for line, start, data in split(self.path):
            head = headers.read(data[: headers.HEAD_BYTES])
            if not exports.is_gone(head):
                digest = _digest(head, data, b"" if head.time or head.id else line)
                copies[digest] += 1
                folders = home if self.home else exports.labelled_folders(head)
                entry = Entry(head, exports.flags(head), folders, path, start, start + len(data))
                entries[self._key(digest, copies[digest])] = entry
        return entries


class EmlFiles(Source):
    """The .eml files in one folder."""

    def __init__(self, path: Path, home: str) -> None:
        super().__init__(path, home)
        self._files: dict[str, tuple[Hashable, str, Entry]] = {}
        self._rewritten = 0

    def version(self) -> Hashable:
        """Look at the folder, and at its files too unless they are many."""
        if len(self._files) <= _WATCHED and any(map(self._has_changed, self._files)):
            self._rewritten += 1
        return stamp(self.path), self._rewritten

    def read(self, entry: Entry) -> bytes | None:
        """Read the message's file."""
        if self._has_changed(entry.path):
            self._rewritten += 1
            return None
        return read_message(entry.path)

    def add(self, message: bytes) -> str:
        """Write a new file, and give its key."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}.eml"
        write_durably(self.path / name, message)
        return self._key(self._described(str(self.path / name))[0], name)

    def _has_changed(self, path: str) -> bool:
        return stamp(path) != self._files[path][0]

    def _scan(self) -> dict[str, Entry]:
        entries, copies, files = {}, defaultdict[str, int](int), {}
        for name in sorted(eml_names(self.path)):
            path = f"{self.path}{os.sep}{name}"
            if version := stamp(path):
                known = self._files.get(path)
                same = known and known[0] == version
                files[path] = known if known and same else (version, *self._described(path))
                _, digest, entry = files[path]
                copies[digest] += not _is_ours(name)
                entries[self._key(digest, name if _is_ours(name) else copies[digest])] = entry
        self._files = files
        return entries

    def _described(self, path: str) -> tuple[str, Entry]:
        try:
            data, size = read_message(path, 0, headers.HEAD_BYTES), Path(path).stat().st_size
        except OSError:  # it is listed all the same, and the fault is explained when it is read
            data, size = b"", zlib.crc32(os.fsencode(path))
        head = headers.read(data)
        seen = self.home in (SENT, DRAFTS) or is_ours(path)
        entry = Entry(head, SEEN if seen else exports.flags(head), (self.home,), path)
        return _digest(head, data, b"%d" % (size - len(data))), entry


def home_of(key: str) -> str:
    """Give the `home` of the source that a key is from."""
    return key.partition(":")[2]


def is_ours(path: str) -> bool:
    """Say whether this is a file that `EmlFiles.add` wrote."""
    return bool(_is_ours(path.rpartition(os.sep)[2]))


def eml_names(folder: Path) -> list[str]:
    """List a folder's .eml files."""
    try:
        with os.scandir(folder) as entries:
            files = [entry.name for entry in entries if entry.is_file()]
    except FileNotFoundError:
        return []
    return [name for name in files if name[-4:].lower() == ".eml" and name[0] != "."]


def first_head(mbox: Path) -> Head:
    """Read the headers of an mbox's first message, which show what program wrote it."""
    try:
        return headers.read(read_message(mbox, 0, headers.HEAD_BYTES).lstrip())
    except OSError:
        return headers.read(b"")


def split(mbox: Path) -> Iterator[tuple[bytes, int, bytes]]:
    """Yield each message of an mbox: its "From " line, its place in the file, and its bytes.

    The file isn't mapped into memory, since the process would die if another one shortened it.
    """
    with mbox.open("rb") as file:
        data, offset, ended = b"", 0, False
        while not ended:
            block = file.read(max(_BLOCK, len(data)))
            data, ended = data + block, not block
            found = list(_separators(data))
            stops = [each.start() for each in found[1:]] + [len(data)] * ended
            for line, stop in zip(found, stops, strict=False):
                yield line[0], offset + line.end(), data[line.end() : stop]
            if found:
                data, offset = data[found[-1].start() :], offset + found[-1].start()


def _separators(data: bytes) -> Iterator[re.Match[bytes]]:
    place = data.find(b"From ", 0, 1024)
    while place >= 0:
        if found := _separator(data, place):
            yield found
        place = data.find(b"\nFrom ", place) + 1 or -1


def _digest(head: Head, data: bytes, more: bytes) -> str:
    """Name a message by what no mail program rewrites. Its status headers don't count."""
    length = headers.length(data) or len(data)
    named = [head.fields.get(name, b"") for name in _NAMING]
    if b"message-id" not in head.fields:
        named += _received(data, 0, length)
    body = data[length:].replace(b"\r", b"").rstrip()
    named += [more, b"%d/%d" % (zlib.crc32(body), len(body))]
    return hashlib.blake2b(b"".join(b"\0".join(named).split()), digest_size=12).hexdigest()
