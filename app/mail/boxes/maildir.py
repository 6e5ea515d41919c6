"""A Maildir, with .Trash, .Drafts and .Sent inside it, as in Maildir++."""

import mailbox
import os
from collections.abc import Hashable, Mapping
from pathlib import Path

from uptake.mail.boxes.base import DRAFTS, INBOX, MailError
from uptake.mail.boxes.indexed import Indexed, file_errors, read_start, read_whole, stamp, with_flag

_INFO = ":2,"


class Maildir(Indexed):
    """A mailbox in a Maildir.

    Every change is one rename, so a message is never in two places or in none.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._root = path
        self._files: dict[str, dict[str, str]] = {}

    def load(self, folder: str, key: str) -> bytes:
        """Read the message's file."""
        return read_whole(self._file(folder, key))

    def move(self, folder: str, key: str, to: str) -> str:
        """Move a message. It keeps its name and subfolder, so moving it back leaves no trace."""
        source = self._file(folder, key)
        name, moved = source.name, key
        while moved in self._folder(to).flags:  # a copy is there already, and must stay
            name, moved = f"0{name}", f"0{moved}"
        with file_errors():
            self._made(to)
            source.rename(self._path(to) / source.parent.name / name)
        self._folder(folder)  # list it again now, or the next turn might have that to do twice
        return moved

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Change the letters in the file's name."""
        source = self._file(folder, key)
        flags = with_flag(source.name.partition(_INFO)[2], flag, on)
        with file_errors():
            self._made(folder)
            source.rename(self._path(folder) / "cur" / f"{key}{_INFO}{flags}")

    def store(self, folder: str, message: bytes) -> None:
        """Deliver into the folder, as read."""
        with file_errors():
            box = self._made(folder)
            key = box.add(message.replace(b"\r\n", b"\n"))
            flags = "DS" if folder == DRAFTS else "S"
            path = self._path(folder)
            (path / "new" / key).rename(path / "cur" / f"{key}{_INFO}{flags}")

    def _path(self, folder: str) -> Path:
        return self._root if folder == INBOX else self._root / f".{folder.title()}"

    def _made(self, folder: str) -> mailbox.Maildir:
        self._path(folder).mkdir(0o700, exist_ok=True)
        for part in ("cur", "new", "tmp"):
            (self._path(folder) / part).mkdir(0o700, exist_ok=True)
        return mailbox.Maildir(self._path(folder))

    def _file(self, folder: str, key: str) -> Path:
        if key not in self._folder(folder).flags:
            raise MailError("vanished")
        return Path(self._files[folder][key])

    def _version(self, folder: str) -> Hashable:
        return stamp(self._path(folder) / "cur"), stamp(self._path(folder) / "new")

    def _list(self, folder: str) -> Mapping[str, str | None]:
        files, flags = {}, {}
        for part in filter(Path.is_dir, (self._path(folder) / "new", self._path(folder) / "cur")):
            prefix = f"{part}{os.sep}"
            for name in os.listdir(part):  # noqa: PTH208  a Path for each would take ten times as long
                key, _, letters = name.partition(_INFO)
                if name[0] != "." and "T" not in letters:  # T: deleted, and waiting to be expunged
                    files[key], flags[key] = prefix + name, letters
        self._files[folder] = files
        return flags

    def _start(self, folder: str, key: str) -> bytes:
        return read_start(self._files[folder][key])
