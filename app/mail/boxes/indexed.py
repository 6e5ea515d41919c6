"""A mailbox on this machine, searched through an index of its headers that is kept in memory."""

import os
import time
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from uptake.mail.boxes import headers
from uptake.mail.boxes.base import (
    INBOX,
    RECENT,
    SEEN,
    Envelope,
    Mailbox,
    MailError,
    Person,
    Query,
    check_size,
)
from uptake.mail.boxes.headers import Head

_FIRST_READ = 8192
_CLOCK_TICK_S = 0.011


@dataclass
class _Folder:
    name: str
    version: Hashable
    flags: Mapping[str, str | None]
    order: list[tuple[str, Head]]

    @cached_property
    def people(self) -> list[Person]:
        return list(dict.fromkeys([head.person(self.name) for _, head in self.order]))


class Indexed(Mailbox):
    """The base of the local mailboxes, which keeps their index.

    A message keeps its key when it moves, and its headers are read once.
    """

    def __init__(self) -> None:
        self._heads: dict[str, Head] = {}
        self._folders: dict[str, _Folder] = {}
        self._announced: set[str] | None = None
        self._checked: _Folder | None = None

    @abstractmethod
    def _version(self, folder: str) -> Hashable:
        """Give something cheap that changes whenever the folder does."""

    @abstractmethod
    def _list(self, folder: str) -> Mapping[str, str | None]:
        """Give each message's flags, or None where its headers have them."""

    @abstractmethod
    def _start(self, folder: str, key: str) -> bytes:
        """Read at least the headers of a message that was just listed."""

    def find(self, query: Query) -> list[str]:
        """Filter the index."""
        folder = self._folder(query.folder)
        found = folder.order
        if addresses := set(query.addresses):
            found = [each for each in found if each[1].person(folder.name).address in addresses]
        if query.since or query.before:
            start, stop = _midnight(query.since, 1), _midnight(query.before, float("inf"))
            found = [each for each in found if start <= each[1].time < stop]
        for word in query.words:
            found = [each for each in found if word in each[1].subject.lower()]
        if query.unread:
            return [key for key, _ in found if SEEN not in self._flags(folder, key)]
        return [key for key, _ in found]

    def envelopes(self, folder: str, keys: Sequence[str]) -> list[Envelope]:
        """Describe messages from the index."""
        index = self._folder(folder)
        return [
            self._heads[key].envelope(folder, key, self._flags(index, key))
            for key in keys
            if key in index.flags
        ]

    def people(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List everyone, the most recent first. That is complete, so `hint` isn't needed."""
        return [] if hint else self._folder(folder).people

    def subjects(self, folder: str) -> list[str]:
        """List the recent subjects."""
        return [head.subject for _, head in self._folder(folder).order[:RECENT]]

    def arrivals(self) -> list[str]:
        """List the messages that the inbox has never had before."""
        inbox = self._folder(INBOX)
        if self._announced is None:
            self._announced = set(inbox.flags)
        if inbox is self._checked:
            return []
        fresh, self._checked = inbox.flags.keys() - self._announced, inbox
        self._announced |= fresh
        return sorted(fresh)

    def _flags(self, folder: _Folder, key: str) -> str:
        flags = folder.flags[key]
        return self._heads[key].flags if flags is None else flags

    def _folder(self, name: str) -> _Folder:
        with file_errors():
            version, known = self._version(name), self._folders.get(name)
            if known and known.version == version:
                return known
            flags = self._list(name)
        order = known.order if known else []
        if not known or known.flags.keys() != flags.keys():
            order = [each for each in order if each[0] in flags]
            for key in [key for key in flags if not (known and key in known.flags)]:
                order.append((key, self._heads.get(key) or self._read_head(name, key)))
            order.sort(key=lambda each: (each[1].time, each[0]), reverse=True)
        self._folders[name] = _Folder(name, version, flags, order)
        return self._folders[name]

    def _read_head(self, folder: str, key: str) -> Head:
        try:
            self._heads[key] = headers.read(self._start(folder, key))
        except OSError:  # it is listed all the same, and announced as broken when it is read
            self._heads[key] = headers.read(b"")
        return self._heads[key]


@contextmanager
def file_errors() -> Iterator[None]:
    """Turn the file system's errors into MailErrors."""
    try:
        yield
    except FileNotFoundError as error:
        raise MailError("vanished", f"{error.filename}: {error.strerror}") from None
    except OSError as error:
        raise MailError("file_error", f"{error.filename}: {error.strerror}") from None


def stamp(path: Path) -> Hashable:
    """Give a value that changes whenever a file or folder does."""
    try:
        if 0 <= (age := time.time() - path.stat().st_mtime) < _CLOCK_TICK_S:
            time.sleep(_CLOCK_TICK_S - age)
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def read_start(path: str) -> bytes:
    """Read a file's headers, with the fewest system calls."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, _FIRST_READ)
        if len(data) == _FIRST_READ and not headers.ends(data):
            data += os.read(descriptor, headers.HEAD_BYTES)
        return data
    finally:
        os.close(descriptor)


def read_whole(path: Path) -> bytes:
    """Read a message's file."""
    with file_errors():
        check_size(path.stat().st_size)
        return path.read_bytes()


def with_flag(flags: str, flag: str, on: bool) -> str:
    """Set or clear a letter, and keep the letters sorted."""
    return "".join(sorted({*flags, flag} if on else {*flags} - {flag}))


def _midnight(day: date | None, otherwise: float) -> float:
    return datetime(day.year, day.month, day.day).timestamp() if day else otherwise
