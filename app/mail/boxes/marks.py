"""The file in which an archive notes what the user has moved and flagged."""

import fcntl
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec

from uptake.mail.boxes.base import JUNK, TRASH, MailError
from uptake.mail.boxes.files import make_private, opened_folder, stamp, write_durably
from uptake.mail.boxes.matching import with_flag
from uptake.mail.boxes.sources import Entry

FILE_NAME = "uptake-marks.json"


class Marks(msgspec.Struct):
    """How messages differ from what their files say, by their keys.

    `folders` has every folder of a message that was moved, which is none if it was discarded.
    `flags` has only the flags that were changed, so the others still follow the file.
    """

    format: Literal[2] = 2
    folders: dict[str, list[str]] = {}
    flags: dict[str, dict[str, bool]] = {}

    def is_in(self, folder: str, key: str, entry: Entry) -> bool:
        """Say whether a message shows in a folder. As in Gmail, Trash and Junk hide the others."""
        folders = self.folders.get(key, entry.folders)
        if TRASH in folders:
            return folder == TRASH
        return folder == JUNK if JUNK in folders else folder in folders

    def flags_of(self, key: str, entry: Entry) -> str:
        """Give a message's flags."""
        flags = entry.flags
        for flag, on in self.flags[key].items() if key in self.flags else ():
            flags = with_flag(flags, flag, on)
        return flags

    def move(self, key: str, entry: Entry, folder: str, to: str) -> None:
        """Note that a message has left one folder for another."""
        left = {folder, JUNK} if folder == TRASH else {folder}
        self.folders[key] = sorted({*self.folders.get(key, entry.folders)} - left | {to})
        if self.folders[key] == sorted(entry.folders):
            del self.folders[key]

    def flag(self, key: str, entry: Entry, flag: str, on: bool) -> None:
        """Note that a flag was set or cleared."""
        changed = self.flags.pop(key, {}) | {flag: on}
        if on == (flag in entry.flags):
            del changed[flag]
        if changed:
            self.flags[key] = changed


class _Format(msgspec.Struct):
    format: int = 1


class MarksFile:
    """The marks of one archive, which several assistants may share."""

    def __init__(self, folder: Path, upgrade: Callable[[bytes], Marks]) -> None:
        """`upgrade` reads a file of format 1, which is rewritten at the first change."""
        self._path, self._upgrade = folder / FILE_NAME, upgrade
        self._read: tuple[Hashable, Marks] = None, Marks()

    def version(self) -> Hashable:
        """Give something cheap that changes whenever the marks do."""
        return stamp(self._path)

    def current(self) -> Marks:
        """Give the marks as the file now has them."""
        if (version := self.version()) != self._read[0]:
            self._read = version, self._decoded(self._path.read_bytes()) if version else Marks()
        return self._read[1]

    @contextmanager
    def changing(self) -> Iterator[Marks]:
        """Give the marks to change, and then write them. Other assistants wait meanwhile."""
        make_private(self._path.parent)
        with opened_folder(self._path.parent) as folder:
            fcntl.flock(folder, fcntl.LOCK_EX)
            now = self.current()
            marks = Marks(folders=dict(now.folders), flags=dict(now.flags))
            yield marks
            write_durably(self._path, msgspec.json.encode(marks))

    def _decoded(self, data: bytes) -> Marks:
        try:
            if msgspec.json.decode(data, type=_Format).format == 1:
                return self._upgrade(data)
            return msgspec.json.decode(data, type=Marks)
        except ValueError as error:
            raise MailError("file_error", f"{self._path}: {error}") from None
