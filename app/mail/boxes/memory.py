"""Mailboxes whose changes last only as long as the process: the demo, and a rehearsal."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from uptake.grammars import files
from uptake.mail.boxes.base import INBOX, SEEN, Envelope, Mailbox, Person, Query
from uptake.mail.boxes.indexed import Indexed, with_flag


@dataclass
class Held:
    """A message in memory."""

    data: bytes
    folder: str
    flags: str


class Memory(Indexed):
    """A mailbox in memory. `held` has every message by its key."""

    def __init__(self, messages: Iterable[tuple[bytes, str]] = ()) -> None:
        super().__init__()
        self.held: dict[str, Held] = {}
        self._changes = 0
        for data, flags in messages:
            self.store(INBOX, data, flags)

    def load(self, folder: str, key: str) -> bytes:
        """Give the message."""
        return self.held[self.envelope(folder, key).key].data

    def move(self, folder: str, key: str, to: str) -> str:
        """Move the message."""
        self.held[self.envelope(folder, key).key].folder = to
        self._changes += 1
        return key

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Set or clear a flag."""
        self.held[key].flags = with_flag(self.envelope(folder, key).flags, flag, on)
        self._changes += 1

    def store(self, folder: str, message: bytes, flags: str = SEEN) -> None:
        """Add a message."""
        self.held[f"{len(self.held):06}"] = Held(message, folder, flags)
        self._changes += 1

    def _version(self, folder: str) -> Hashable:
        return self._changes

    def _list(self, folder: str) -> Mapping[str, str | None]:
        return {key: held.flags for key, held in self.held.items() if held.folder == folder}

    def _start(self, folder: str, key: str) -> bytes:
        return self.held[key].data


class Invented(Struct, frozen=True, forbid_unknown_fields=True):
    """A demo message. `topic` is how the simulated user speaks of it."""

    sender: str
    subject: str
    topic: str
    days_ago: int
    body: str
    unread: bool = False
    html: bool = False
    attachment: str = ""


class Demo(Struct, frozen=True, forbid_unknown_fields=True):
    """A language's demo.toml: invented mail, newest first, and a short dialogue about it."""

    owner: str
    script: list[str]
    message: list[Invented]

    @classmethod
    def load(cls, language: str | Path) -> "Demo":
        """Read a language's demo."""
        return files.read(files.language(language) / "demo.toml", cls)

    def messages(self, today: date) -> list[tuple[bytes, str]]:
        """Write the messages out, each with its flags."""
        written = []
        for number, each in enumerate(self.message):
            message = EmailMessage()
            sent = datetime.combine(today - timedelta(each.days_ago), time(9))
            message["From"], message["To"], message["Subject"] = (
                each.sender,
                self.owner,
                each.subject,
            )
            message["Date"] = format_datetime((sent - timedelta(minutes=7 * number)).astimezone())
            message["Message-ID"] = f"<demo-{number}@example.org>"
            message.set_content(each.body, subtype="html" if each.html else "plain")
            if each.attachment:
                message.add_attachment(b"", "application", "octet-stream", filename=each.attachment)
            written.append((message.as_bytes(), "" if each.unread else SEEN))
        return written


class Rehearsal(Mailbox):
    """A mailbox that reads a real one, and only pretends to change it."""

    def __init__(self, real: Mailbox) -> None:
        self._real = real
        self._homes: dict[str, str] = {}  # where a message that was moved really is
        self._folders: dict[str, str] = {}
        self._flags: dict[str, str] = {}

    def find(self, query: Query) -> list[str]:
        """Search the real mailbox, and apply the pretended changes."""
        keys: list[str] = []
        for home in dict.fromkeys([query.folder, *self._homes.values()]):
            there = replace(query, folder=home)
            fitting = set(self._real.find(there))
            keys += [
                key
                for key in self._real.find(replace(there, unread=False))
                if self._folders.get(key, home) == query.folder
                and not (query.unread and SEEN in self._flags.get(key, SEEN * (key not in fitting)))
            ]
        return keys

    def envelopes(self, folder: str, keys: Sequence[str]) -> list[Envelope]:
        """Describe messages, with the pretended folders and flags."""
        return [
            replace(each, folder=folder, flags=self._flags.get(key, each.flags))
            for key in keys
            if self._folders.get(key, folder) == folder
            for each in self._real.envelopes(self._homes.get(key, folder), [key])
        ]

    def people(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List the real correspondents."""
        return self._real.people(folder, hint)

    def subjects(self, folder: str) -> list[str]:
        """List the real subjects."""
        return self._real.subjects(folder)

    def arrivals(self) -> list[str]:
        """List the real arrivals."""
        return self._real.arrivals()

    def load(self, folder: str, key: str) -> bytes:
        """Fetch the real message."""
        return self._real.load(self._homes.get(key, folder), key)

    def move(self, folder: str, key: str, to: str) -> str:
        """Remember the folder."""
        self._homes.setdefault(key, folder)
        self._folders[key] = to
        return key

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Remember the flag."""
        self._flags[key] = with_flag(self.envelope(folder, key).flags, flag, on)

    def store(self, folder: str, message: bytes) -> None:
        """Keep nothing."""

    def close(self) -> None:
        """Close the real mailbox."""
        self._real.close()
