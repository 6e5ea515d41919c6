"""Mailboxes in an mbox or a folder of .eml files. Those files are only ever read."""

import hashlib
import mmap
import os
import re
import time
import uuid
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Literal

import msgspec

from uptake.bus import packing
from uptake.bus.system import write_whole
from uptake.mail.boxes import headers
from uptake.mail.boxes.base import DRAFTS, INBOX, SEEN, SENT, MailError, check_size
from uptake.mail.boxes.indexed import Indexed, file_errors, read_start, read_whole, stamp, with_flag

_OWN = {DRAFTS: "Drafts/", SENT: "Sent/"}
# A body's own "From " lines aren't always quoted, so a separator must have a header after it.
_SEPARATOR = re.compile(rb"From [^\n]*\n(?=[!-9;-~]+:|\r?\n)|From \S+ [^\n]*\d:\d\d[^\n]*\n")


class _Marks(msgspec.Struct):
    format: Literal[1] = 1
    folders: dict[str, str] = {}
    flags: dict[str, str] = {}


class _Archive(Indexed):
    def __init__(self, source: Path, beside: Path) -> None:
        super().__init__()
        self._source, self._beside = source, beside
        self._marks_file = beside / "uptake-marks.json"

    @abstractmethod
    def _originals(self) -> Iterable[str]: ...

    def load(self, folder: str, key: str) -> bytes:
        """Read the message's file."""
        self.envelope(folder, key)
        return read_whole(self._beside / key)

    def move(self, folder: str, key: str, to: str) -> str:
        """Note where the message now is."""
        self.envelope(folder, key)
        marks = self._marks()
        marks.folders[key] = to
        if to == _home(key):
            del marks.folders[key]
        _write(self._marks_file, msgspec.json.encode(marks))
        return key

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Note the message's flags."""
        marks = self._marks()
        marks.flags[key] = with_flag(self.envelope(folder, key).flags, flag, on)
        _write(self._marks_file, msgspec.json.encode(marks))

    def store(self, folder: str, message: bytes) -> None:
        """Write a new .eml file."""
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}.eml"
        _write(self._beside / _OWN[folder] / name, message)

    def _marks(self) -> _Marks:
        try:
            return msgspec.json.decode(self._marks_file.read_bytes(), type=_Marks)
        except FileNotFoundError:
            return _Marks()
        except (OSError, ValueError) as error:
            raise MailError("file_error", f"{self._marks_file}: {error}") from None

    def _version(self, folder: str) -> Hashable:
        watched = self._source, self._marks_file, *(self._beside / own for own in _OWN.values())
        return tuple(map(stamp, watched))

    def _list(self, folder: str) -> Mapping[str, str | None]:
        marks = self._marks()
        homes = dict.fromkeys(self._originals(), INBOX)
        for home, prefix in _OWN.items():
            homes |= {prefix + name: home for name in eml_names(self._beside / prefix)}
        return {
            key: marks.flags.get(key, None if home == INBOX else SEEN)
            for key, home in homes.items()
            if marks.folders.get(key, home) == folder
        }

    def _start(self, folder: str, key: str) -> bytes:
        return read_start(f"{self._beside}{os.sep}{key}")


class EmlFolder(_Archive):
    """A mailbox that is a folder of .eml files. A message's key is its file's name."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, path)

    def _originals(self) -> Iterable[str]:
        return eml_names(self._source)


class Mbox(_Archive):
    """A mailbox in an mbox file.

    A message's key is a digest of its main headers, so it stays the same when the file is
    rewritten.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, path.with_name(f"{path.name}.uptake"))
        self._spans: dict[str, tuple[int, int]] = {}
        self._scanned: Hashable = object()

    def load(self, folder: str, key: str) -> bytes:
        """Read the message's part of the file."""
        if _home(key) != INBOX:
            return super().load(folder, key)
        self.envelope(folder, key)
        start, stop = self._spans[key]
        check_size(stop - start)
        with file_errors(), self._source.open("rb") as file:
            file.seek(start)
            return re.sub(rb"\n>(>*From )", rb"\n\1", file.read(stop - start))

    def _originals(self) -> Iterable[str]:
        if (version := stamp(self._source)) != self._scanned:
            self._spans, self._scanned = {}, version
            with self._source.open("rb") as file:
                if self._source.stat().st_size:
                    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                        self._scan(data)
        return self._spans

    def _scan(self, data: mmap.mmap) -> None:
        places, place = [], data.find(b"From ", 0, 1024)
        while place >= 0:
            if separator := _SEPARATOR.match(data, place):
                places.append(separator.span())
            place = data.find(b"\nFrom ", place) + 1 or -1
        stops = [start for start, _ in places[1:]] + [len(data)]
        copies: dict[str, int] = {}
        for (_, start), stop in zip(places, stops, strict=False):
            head = headers.read(data[start : min(stop, start + headers.HEAD_BYTES)])
            named = packing.pack((head.id, head.sender, head.subject, head.time))
            digest = hashlib.sha256(named).hexdigest()[:24]
            copies[digest] = copies.get(digest, 0) + 1
            key = f"{digest}-{copies[digest]}"
            self._spans[key], self._heads[key] = (start, stop), head


def eml_names(folder: Path) -> list[str]:
    """List a folder's .eml files."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return [name for name in names if name[-4:].lower() == ".eml" and name[0] != "."]


def _home(key: str) -> str:
    return next((home for home, prefix in _OWN.items() if key.startswith(prefix)), INBOX)


def _write(path: Path, data: bytes) -> None:
    """Write a file that only this user can read, whole or not at all."""
    with file_errors():
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_whole(path, data, 0o600)
