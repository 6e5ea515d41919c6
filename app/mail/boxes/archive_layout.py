"""Where an archive's folders are, as Thunderbird, Apple Mail and others lay them out."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from uptake.mail.boxes import exports
from uptake.mail.boxes.base import INBOX
from uptake.mail.boxes.files import names_in, read_message, subfolders
from uptake.mail.boxes.folders import named, role_of
from uptake.mail.boxes.marks import FILE_NAME
from uptake.mail.boxes.sources import eml_names, first_head

_DEEPEST = 6
_OWN = ".uptake"


@dataclass(frozen=True)
class Found:
    """An archive's mbox files and folders of .eml files, by the names of their folders.

    The answer holds until one of the folders in `searched` changes.
    """

    mboxes: dict[str, Path]
    emls: dict[str, Path]
    searched: list[Path]


@dataclass(frozen=True)
class Layout:
    """The places that make up an archive.

    `own` has the marks and the mail that the assistant stores. For .eml files, it is their folder.
    `inbox` is an mbox file, and `tree` a folder that has more of them.
    """

    own: Path
    inbox: Path | None = None
    tree: Path | None = None

    @classmethod
    def of_mbox(cls, file: Path) -> "Layout":
        """Lay out an mbox. Thunderbird's and Apple Mail's inboxes bring their neighbours along."""
        apple = file.name == "mbox" and file.parent.suffix == ".mbox"
        shown = file.parent if apple else file
        several = role_of(shown.stem) == INBOX and (
            apple or _has_summary(file) or exports.from_thunderbird(first_head(file))
        )
        return cls(file.with_name(file.name + _OWN), file, shown.parent if several else None)

    @classmethod
    def of_folder(cls, folder: Path) -> "Layout | None":
        """Lay out a folder of .eml or mbox files. Gives None if it has neither."""
        if eml_names(folder) or (folder / FILE_NAME).exists():
            return cls(folder)
        if folder.suffix == ".mbox" and (folder / "mbox").is_file():
            return cls.of_mbox(folder / "mbox")
        mboxes = dict(_mboxes(folder, []))
        if any(name.count("/") == 0 for name in mboxes):
            only = next(iter(mboxes.values())) if len(mboxes) == 1 else None
            inbox = named(mboxes).get(INBOX, only)
            return cls(Path(f"{inbox or folder / 'Inbox'}{_OWN}"), inbox, folder)
        names = [name for name in names_in(folder) if name[0] != "."]
        if all(map(role_of, names)) or any(map(eml_names, subfolders(folder))):
            return cls(folder)
        return None

    def find(self) -> Found:
        """Look for the folders."""
        searched: list[Path] = []
        mboxes = dict(_mboxes(self.tree, searched)) if self.tree else {}
        mboxes = {name: path for name, path in mboxes.items() if path != self.inbox}
        emls = dict(_eml_folders(self.own, searched))
        mboxes = named({"": self.inbox} | mboxes, {INBOX: ""}) if self.inbox else named(mboxes)
        if self.inbox or self.tree or (INBOX in named(emls) and not eml_names(self.own)):
            return Found(mboxes, named(emls), searched)
        return Found(mboxes, named({"": self.own} | emls, {INBOX: ""}), searched)


def is_mbox(file: Path) -> bool:
    """Say whether a file is empty or begins as an mbox does. Raises OSError."""
    start = read_message(file, 0, 1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    return not start or start.startswith(b"From ")


def _has_summary(file: Path) -> bool:
    return file.with_name(f"{file.name}.msf").exists()


def _is_folder_file(file: Path) -> bool:
    try:
        declared = file.suffix == ".mbox" or _has_summary(file) or role_of(file.name)
        likely = not file.suffix or file.parent.suffix == ".sbd"
        return (
            file.is_file() and bool(declared or (likely and file.stat().st_size)) and is_mbox(file)
        )
    except OSError:
        return False


def _mboxes(top: Path, searched: list[Path], above: str = "") -> Iterator[tuple[str, Path]]:
    """Find `Work`, `Work.mbox` and `Work.mbox/mbox`, and what is in `Work.sbd/` or `Work/`."""
    searched.append(top)
    inner = subfolders(top)
    for path in sorted(top / name for name in names_in(top) if name[0] != "."):
        name = above + (path.stem if path.suffix in (".mbox", ".sbd") else path.name)
        if path not in inner:
            if _is_folder_file(path):
                apple = path.name == "mbox" and top.suffix == ".mbox"
                yield above.removesuffix("/") if apple else name, path
        elif path.suffix != _OWN and name.count("/") < _DEEPEST and _may_have_mboxes(path):
            yield from _mboxes(path, searched, f"{name}/")


def _may_have_mboxes(folder: Path) -> bool:
    try:
        return folder.suffix in (".mbox", ".sbd") or any(
            name.endswith(".mbox") for name in names_in(folder)
        )
    except OSError:
        return False


def _eml_folders(top: Path, searched: list[Path], above: str = "") -> Iterator[tuple[str, Path]]:
    """Find the folders that have .eml files, and the empty ones."""
    searched.append(top)
    for path in subfolders(top):
        name = above + path.name
        if path.name[0] != "." and name.count("/") < _DEEPEST:
            try:
                if eml_names(path) or not names_in(path):
                    yield name, path
            except OSError:
                continue
            yield from _eml_folders(path, searched, f"{name}/")
