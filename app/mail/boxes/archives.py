"""A mailbox in mbox or .eml files. Those of other programs are only ever read."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from pathlib import Path

from uptake.mail.boxes import old_marks
from uptake.mail.boxes.archive_layout import Layout
from uptake.mail.boxes.base import DRAFTS, INBOX, MailError
from uptake.mail.boxes.files import file_errors, stamp
from uptake.mail.boxes.folders import in_order, new_name
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.indexed import Indexed
from uptake.mail.boxes.marks import Marks, MarksFile
from uptake.mail.boxes.sources import EmlFiles, Entry, MboxFile, Source, home_of, is_ours

_TRIES = 5


class Archive(Indexed):
    """A mailbox whose changes are noted in a file of marks, and whose new mail is .eml files."""

    def __init__(self, path: Path, layout: Layout) -> None:
        super().__init__(path)
        self._layout = layout
        self._marks = MarksFile(layout.own, self._upgraded)
        self._known: dict[tuple[Path, str], Source] = {}
        self._searched: dict[Path, Hashable] | None = None
        self._listed: dict[str, dict[str, Entry]] = {}

    def folders(self) -> list[str]:
        """List the folders of the files, of Gmail's labels and of the marks."""
        with file_errors():
            sources, marks = self._sources(), self._marks.current()
            labels = {e.folders for s in sources if not s.home for e in s.entries().values()}
        homes = [source.home for source in sources if source.home]
        return in_order(name for each in (homes, *labels, *marks.folders.values()) for name in each)

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Note the flag."""
        with file_errors(), self._marks.changing() as marks:
            marks.flag(key, self._fetch(folder, key)[0], flag, on)

    def store(self, folder: str, message: bytes) -> str:
        """Write a new .eml file."""
        with file_errors():
            own = (s for s in self._sources() if isinstance(s, EmlFiles) and s.home == folder)
            files = next(own, None) or EmlFiles(
                self._layout.own.joinpath(*new_name(folder)), folder
            )
            return files.add(message)

    def discard_draft(self, key: str) -> None:
        """Delete a draft's file if it is our own, and otherwise note that the draft is gone."""
        with file_errors(), suppress(FileNotFoundError):
            entry = self._fetch(DRAFTS, key)[0]
            if is_ours(entry.path):
                Path(entry.path).unlink()
            else:
                with self._marks.changing() as marks:
                    marks.folders[key] = []

    def _move(self, folder: str, key: str, to: str) -> str:
        if to not in self.folders():
            new_name(to)  # only to refuse what no other kind of mailbox would take
        with self._marks.changing() as marks:
            marks.move(key, self._fetch(folder, key)[0], folder, to)
        return key

    def _read(self, folder: str, key: str) -> bytes:
        return self._fetch(folder, key)[1]

    def _fetch(self, folder: str, key: str) -> tuple[Entry, bytes]:
        """Read a message, which proves that it is still the one that the key names."""
        marks = self._marks.current()
        for source in [each for each in self._sources() if each.home == home_of(key)]:
            for _ in range(_TRIES):
                entry = source.entries().get(key)
                if not (entry and marks.is_in(folder, key, entry)):
                    break
                if (data := source.read(entry)) is not None:
                    return entry, data
            else:
                raise MailError("file_error", f"{source.path} keeps changing")
        raise FileNotFoundError(2, "the message is no longer there", key)

    def _version(self, folder: str) -> Hashable:
        versions = tuple((each, each.version()) for each in self._sources_of(folder))
        return self._marks.version(), versions

    def _list(self, folder: str) -> Mapping[str, str]:
        marks = self._marks.current()
        self._listed[folder] = {
            key: entry
            for source in self._sources_of(folder)
            for key, entry in source.entries().items()
            if marks.is_in(folder, key, entry)
        }
        return {key: marks.flags_of(key, entry) for key, entry in self._listed[folder].items()}

    def _head(self, folder: str, key: str) -> Head:
        return self._listed[folder][key].head

    def _sources_of(self, folder: str) -> list[Source]:
        """List the sources that a folder may have messages from. The others need not be read."""
        moved = self._marks.current().folders
        homes = {"", folder, *(home_of(key) for key, now in moved.items() if folder in now)}
        return [source for source in self._sources() if source.home in homes]

    def _sources(self) -> list[Source]:
        searched = self._searched
        if searched is None or any(stamp(path) != was for path, was in searched.items()):
            # Stamps from before the search can only be too old, which leads to one more search.
            before = {path: stamp(path) for path in searched or ()}
            found = self._layout.find()
            self._searched = {path: before.get(path, object()) for path in found.searched}
            self._known = {
                (path, home): self._known.get((path, home)) or kind(path, home)
                for kind, places in ((MboxFile, found.mboxes), (EmlFiles, found.emls))
                for home, path in places.items()
            }
        return list(self._known.values())

    def _upgraded(self, data: bytes) -> Marks:
        sources = [s for s in self._sources() if isinstance(s, EmlFiles) or s.home in ("", INBOX)]
        return old_marks.upgraded(data, self._layout.own, sources)
