"""Where a Maildir's folders are. Programs lay them out in different ways."""

from collections.abc import Iterator
from pathlib import Path

from uptake.mail.boxes.base import INBOX
from uptake.mail.boxes.files import subfolders
from uptake.mail.boxes.folders import from_utf7, named, new_name, role_of, to_utf7

_PARTS = ("cur", "new", "tmp")
_DEEPEST = 8
_MBSYNC_FILES = (".mbsyncstate", ".uidvalidity")


def is_maildir(path: Path) -> bool:
    """Say whether a folder is a Maildir. One that can't be read isn't."""
    try:
        return (path / "cur").is_dir() or (path / "new").is_dir()
    except OSError:
        return False


def inbox_in(path: Path) -> Path | None:
    """Find the inbox in a folder of Maildirs."""
    inboxes = (each for each in subfolders(path) if role_of(each.name) == INBOX)
    return next(filter(is_maildir, inboxes), None)


class Layout:
    """The folders of a Maildir, which may be in three places.

    Maildir++ has them inside the inbox, as `.Projects.Alpha`. mbsync and OfflineIMAP usually
    have them beside it, as `Projects/Alpha`, and sometimes inside it under such plain names.
    """

    def __init__(self, inbox: Path) -> None:
        self._inbox = inbox

    def folders(self) -> dict[str, Path]:
        """Find every folder."""
        beside = self._beside()
        under = "INBOX/" if beside else ""
        inside = {under + name: path for name, path in _tree(self._inbox)}
        dotted = {under + name: path for name, path in self._dotted().items()}
        return named({"INBOX": self._inbox} | beside | dotted | inside, {INBOX: "INBOX"})

    def place_for(self, folder: str) -> Path:
        """Choose where to make a folder, so that the mailbox's other programs find it."""
        parts = new_name(folder)
        synced = any((self._inbox / name).exists() for name in _MBSYNC_FILES)
        if self._beside() or (synced and self._is_one_of_several() and not self._dotted()):
            return self._inbox.parent.joinpath(*parts)
        if any(_tree(self._inbox)) and not self._dotted():
            return self._inbox.joinpath(*parts)
        return self._inbox / to_utf7("." + ".".join(parts))

    def _is_one_of_several(self) -> bool:
        """Say whether the Maildirs beside this one are its folders, and not other accounts."""
        return inbox_in(self._inbox.parent) is not None

    def _beside(self) -> dict[str, Path]:
        if not self._is_one_of_several():
            return {}
        return {
            "Inbox" if name == "INBOX" else name: path
            for name, path in _tree(self._inbox.parent)
            if not path.is_relative_to(self._inbox)
        }

    def _dotted(self) -> dict[str, Path]:
        return {
            from_utf7(path.name[1:]).replace(".", "/"): path
            for path in subfolders(self._inbox)
            if path.name[0] == "." and is_maildir(path)
        }


def _tree(top: Path, above: tuple[str, ...] = (), gaps: int = 0) -> Iterator[tuple[str, Path]]:
    """Find the Maildirs under a folder, through at most two levels that aren't Maildirs."""
    for path in subfolders(top):
        maildir = is_maildir(path)
        if path.name in _PARTS or (path.name[0] == "." and not (above and maildir)):
            continue
        parts = (*above, from_utf7(path.name.removeprefix(".")))
        if maildir:
            yield "/".join(parts).replace("INBOX.", "INBOX/", 1), path
        if len(parts) < _DEEPEST and (maildir or gaps < 2):
            yield from _tree(path, parts, 0 if maildir else gaps + 1)
