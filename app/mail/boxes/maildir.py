"""A mailbox in a Maildir, which a server, a mail reader or mbsync may be using too."""

import os
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from uptake.mail.boxes import headers
from uptake.mail.boxes.base import DRAFTS, INBOX, SEEN
from uptake.mail.boxes.files import (
    file_errors,
    make_private,
    names_in,
    read_message,
    read_start,
    stamp,
    write_durably,
)
from uptake.mail.boxes.folders import in_order
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.indexed import Indexed
from uptake.mail.boxes.maildir_layout import Layout, is_maildir
from uptake.mail.boxes.matching import with_flag

T = TypeVar("T")

_INFO = ":2,"
# mbsync and OfflineIMAP add a message's UID in its folder to the name, when they first sync it.
_without_uid = re.compile(r",U=\d+|,FMD5=[0-9a-f]+").sub
_TRIES = 5


class _Files(NamedTuple):
    version: Hashable
    paths: dict[str, str]
    flags: dict[str, str]


class Maildir(Indexed):
    """A mailbox in a Maildir. A key is a file's name without its flags and UID.

    Every change is one rename, so a message is never in two places or in none.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._layout = Layout(path.resolve())
        self._paths = {INBOX: path.resolve()}
        self._listed: dict[str, _Files] = {}
        self._checksums: dict[str, dict[str, int]] = defaultdict(dict)

    def folders(self) -> list[str]:
        """Look for the folders."""
        with file_errors():
            self._paths = self._layout.folders()
        return in_order(self._paths)

    def fingerprint(self, folder: str, key: str) -> str:
        """Add a checksum of the file's start, since not every program makes names unique."""
        return f"{key!a}{self._checksums[folder].get(key)}"

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Change the letters in the file's name."""

        def rename(path: str) -> None:
            name, _, letters = Path(path).name.partition(_INFO)
            Path(path).rename(
                self._made(folder) / "cur" / f"{name}{_INFO}{with_flag(letters, flag, on)}"
            )

        with file_errors():
            self._with_file(folder, key, rename)

    def store(self, folder: str, message: bytes) -> str:
        """Deliver into the folder, as read."""
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        key = f"{seconds}.M{nanoseconds // 1000:06}R{os.urandom(8).hex()}.uptake"
        name = f"{key}{_INFO}{'D' * (folder == DRAFTS)}{SEEN}"
        with file_errors():
            path = self._made(folder)
            write_durably(path / "cur" / name, message.replace(b"\r\n", b"\n"), path / "tmp")
        return key

    def discard_draft(self, key: str) -> None:
        """Delete the draft's file."""
        with file_errors(), suppress(FileNotFoundError):
            self._with_file(DRAFTS, key, os.unlink)

    def _move(self, folder: str, key: str, to: str) -> str:
        """Rename the file, without its UID, which in another folder would be another message's."""

        def rename(path: str) -> str:
            source, target = Path(path), self._made(to)
            name, info, letters = source.name.partition(_INFO)
            name = _without_uid("", name)
            while name in self._files(to).paths or any(
                (target / part / f"{name}{info}{letters}").exists() for part in ("new", "cur")
            ):
                name = f"0{name}"  # a copy is there already, and must stay
            source.rename(target / source.parent.name / f"{name}{info}{letters}")
            return name

        return self._with_file(folder, key, rename)

    def _read(self, folder: str, key: str) -> bytes:
        return self._with_file(folder, key, read_message)

    def _head(self, folder: str, key: str) -> Head:
        try:
            data = self._with_file(folder, key, read_start)
        except OSError:  # it is listed all the same, and the fault is explained when it is read
            data = b""
        self._checksums[folder][key] = zlib.crc32(data)
        return headers.read(data)

    def _with_file(self, folder: str, key: str, action: Callable[[str], T]) -> T:
        """Act on a message's file, and look for it again if another program has renamed it."""
        files = self._listed.get(folder)
        for _ in range(_TRIES):
            if files and key in files.paths:
                try:
                    return action(files.paths[key])
                except FileNotFoundError:
                    pass
            if key not in (files := self._files(folder)).paths:
                break
        raise FileNotFoundError(2, "the message is no longer there", key)

    def _path(self, folder: str) -> Path | None:
        if folder != INBOX and not (folder in self._paths and is_maildir(self._paths[folder])):
            self.folders()
        return self._paths.get(folder)

    def _made(self, folder: str) -> Path:
        path = self._paths[folder] = self._path(folder) or self._layout.place_for(folder)
        for part in ("tmp", "new", "cur"):
            make_private(path / part)
        return path

    def _version(self, folder: str) -> Hashable:
        path = self._path(folder)
        return path and (stamp(path / "cur"), stamp(path / "new"))

    def _list(self, folder: str) -> Mapping[str, str]:
        return self._files(folder).flags

    def _files(self, folder: str) -> _Files:
        """List a folder. A listing can miss a file that is being renamed, so it is then redone."""
        for _ in range(_TRIES):
            version, known = self._version(folder), self._listed.get(folder)
            if known and known.version == version:
                break
            self._listed[folder] = _Files(version, *_messages(self._paths.get(folder)))
        return self._listed[folder]


def _messages(folder: Path | None) -> tuple[dict[str, str], dict[str, str]]:
    """Give the path and the flags of each message, by its key."""
    paths: dict[str, str] = {}
    flags: dict[str, str] = {}
    for part in (folder / "new", folder / "cur") if folder else ():
        prefix = f"{part}{os.sep}"
        for name in names_in(part):
            unique, _, letters = name.partition(_INFO)
            if name[0] != "." and "T" not in letters:  # T: deleted, and waiting to be expunged
                key = _without_uid("", unique) if "," in unique else unique
                key = unique if key in paths else key
                paths[key], flags[key] = prefix + name, letters
    return paths, flags
