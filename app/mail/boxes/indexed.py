"""A mailbox on this machine, searched through an index of its headers that is kept in memory."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from uptake.mail.boxes import matching, threads
from uptake.mail.boxes.base import (
    DRAFTS,
    INBOX,
    RECENT,
    Envelope,
    Mailbox,
    MailError,
    Person,
    Query,
    check_size,
)
from uptake.mail.boxes.bodies import Bodies
from uptake.mail.boxes.files import file_errors
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.matching import Content, Listing


@dataclass
class _Messages:
    """The headers of a folder's messages, newest first, and what is derived from them."""

    heads: dict[str, Head]

    @cached_property
    def listing(self) -> Listing:
        return sorted(self.heads.items(), key=lambda each: (each[1].time, each[0]), reverse=True)

    @cached_property
    def people(self) -> list[Person]:
        return list(dict.fromkeys([head.sender for _, head in self.listing]))

    @cached_property
    def recipients(self) -> list[Person]:
        return list(dict.fromkeys([each for _, head in self.listing for each in head.recipients]))

    @cached_property
    def by_clue(self) -> dict[bytes | str, list[str]]:
        """The keys by each Message-ID and topic that could put a message in a thread."""
        keys: dict[bytes | str, list[str]] = defaultdict(list)
        for key, head in self.listing:
            keys[threads.topic(head)].append(key)
            for each in threads.ids(head):
                keys[each].append(key)
        return keys


@dataclass
class _Folder:
    version: Hashable
    flags: Mapping[str, str]
    messages: _Messages


class Indexed(Mailbox):
    """The base of the local mailboxes. A folder's headers are read once, when it is first used."""

    def __init__(self, path: Path | None = None) -> None:
        """With the `path` that opens it, the mailbox keeps an index of its bodies on disk."""
        self.bodies = Bodies(path)
        self._drafts = Bodies(None)  # they change with every turn of dictation
        self._folders: dict[str, _Folder] = {}
        self._announced: set[str] | None = None
        self._checked: _Messages | None = None
        self._moved: set[str] = set()

    @abstractmethod
    def _version(self, folder: str) -> Hashable:
        """Give something cheap that changes whenever the folder does."""

    @abstractmethod
    def _list(self, folder: str) -> Mapping[str, str]:
        """Give each message's flags, by its key."""

    @abstractmethod
    def _head(self, folder: str, key: str) -> Head:
        """Give the headers of a message that was just listed."""

    @abstractmethod
    def _read(self, folder: str, key: str) -> bytes:
        """Read a message, or enough to show that it is too large."""

    @abstractmethod
    def _move(self, folder: str, key: str, to: str) -> str:
        """Move a message to another folder, and give its key there."""

    def fingerprint(self, folder: str, key: str) -> str:
        """Give the name of a listed message in the index of bodies. No other content has it."""
        return key

    def find(self, query: Query) -> list[str]:
        """Filter by headers and flags, and then what is left by its bodies."""
        folder = self._folder(query.folder)
        keys = [key for key, _ in matching.by_headers(query, folder.messages.listing)]
        if query.unread or query.flagged:
            fitting = {each for each in {*folder.flags.values()} if matching.has_flags(query, each)}
            keys = [key for key in keys if folder.flags[key] in fitting]
        if keys and (query.body or query.attachment):
            named = {key: self.fingerprint(query.folder, key) for key in keys}
            bodies = self._drafts if query.folder == DRAFTS else self.bodies
            return bodies.search(query, named, partial(self.content, query.folder))
        return keys

    def envelopes(self, folder: str, keys: Sequence[str]) -> list[Envelope]:
        """Describe messages from the index."""
        index = self._folder(folder)
        heads = index.messages.heads
        return [heads[key].envelope(folder, key, index.flags[key]) for key in keys if key in heads]

    def people(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List every sender, the most recent first. That is complete, so `hint` adds nobody."""
        return [] if hint else self._folder(folder).messages.people

    def recipients(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List every recipient, the most recent first."""
        return [] if hint else self._folder(folder).messages.recipients

    def subjects(self, folder: str) -> list[str]:
        """List the recent subjects."""
        return [head.subject for _, head in self._folder(folder).messages.listing[:RECENT]]

    def thread(self, folder: str, key: str) -> list[Envelope]:
        """Gather a thread from the index."""
        self.envelope(folder, key)
        head = self._folders[folder].messages.heads[key]
        return threads.gather(self, (folder, key), head, self._related)

    def arrivals(self) -> list[str]:
        """List the messages that the inbox has never had before, and that we didn't put there."""
        inbox = self._folder(INBOX).messages
        if self._announced is None:
            self._announced = set(inbox.heads)
            self.bodies.prepare(len(inbox.heads))
        self.bodies.keep_up()
        if inbox is self._checked:
            return []
        fresh, self._checked = inbox.heads.keys() - self._announced - self._moved, inbox
        self._announced |= fresh
        return sorted(fresh, key=lambda key: (inbox.heads[key].time, key), reverse=True)

    def load(self, folder: str, key: str) -> bytes:
        """Read a message, unless it is too large."""
        with file_errors():
            data = self._read(folder, key)
        check_size(len(data))
        return data

    def content(self, folder: str, key: str) -> Content | None:
        """Read what a search needs of a message's body. Gives None if the message has gone."""
        try:
            with file_errors():
                return Content.of(self._read(folder, key))
        except MailError as error:
            if error.prompt != "vanished":
                raise
            return None

    def move(self, folder: str, key: str, to: str) -> str:
        """Move a message, which keeps its key unless a copy of it is there already."""
        if to == folder:
            return self.envelope(folder, key).key
        with file_errors():
            moved = self._move(folder, key, to)
        self._moved |= {key, moved}
        return moved

    def close(self) -> None:
        """Stop indexing."""
        self.bodies.close()

    def _related(self, folder: str, ids: set[bytes], topics: set[str]) -> Listing:
        messages = self._folder(folder).messages
        clues: list[bytes | str] = [*ids, *topics]
        keys = {key for clue in clues for key in messages.by_clue.get(clue, ())}
        return [(key, messages.heads[key]) for key in sorted(keys)]

    def _folder(self, name: str) -> _Folder:
        known = self._folders.get(name)
        with file_errors():
            version = self._version(name)
            if known and known.version == version:
                return known
            flags = self._list(name)
            messages = known.messages if known else _Messages({})
            if messages.heads.keys() != flags.keys():
                messages = self._updated(name, messages, flags)
        self._folders[name] = _Folder(version, flags, messages)
        return self._folders[name]

    def _updated(self, folder: str, old: _Messages, keys: Mapping[str, str]) -> _Messages:
        # The old order is kept, since a list that is nearly in order is quick to sort.
        heads = {key: head for key, head in old.listing if key in keys}
        if folder != DRAFTS and old.heads.keys() - heads.keys() - self._moved:
            self.bodies.outdate()
        for key in [key for key in keys if key not in heads]:
            heads[key] = self._head(folder, key)
        return _Messages(heads)
