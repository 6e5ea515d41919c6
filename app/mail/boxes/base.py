"""The interface of a mailbox. A message is named by its folder and by a key that doesn't change."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, datetime
from typing import Protocol

from msgspec import Struct

from uptake.bus.errors import UptakeError

FOLDERS = ("inbox", "trash", "drafts", "sent", "archive", "junk")
"""The roles of folders. Any other folder goes by the name that the user's mail program shows."""
INBOX, TRASH, DRAFTS, SENT, ARCHIVE, JUNK = FOLDERS
SEEN, FLAGGED, ANSWERED = "S", "F", "R"  # Maildir's letters

MAX_MAIL_BYTES = 64 * 2**20
RECENT = 1000
"""How many of the newest messages supply the words that a misheard topic may be."""
_LONGEST_REASON = 200  # characters


class MailError(UptakeError):
    """A fault of the mailbox that the user must be told of.

    `prompt` names the explanation. `reason` is the server's own words, as one short line.
    """

    def __init__(self, prompt: str, detail: str = "", reason: str = "") -> None:
        self.prompt, self.reason = prompt, plain(reason)[:_LONGEST_REASON]
        super().__init__(": ".join(filter(None, [detail or prompt.replace("_", " "), self.reason])))


class Person(Struct, frozen=True, order=True, gc=False):
    """A correspondent. `name` is the address if the header gives no name."""

    name: str
    address: str


NOBODY = Person("", "")


class Envelope(Struct, frozen=True):
    """A message without its body. `person` is its sender, or in Sent and Drafts whom it is to."""

    folder: str
    key: str
    person: Person
    subject: str
    date: datetime | None
    flags: str
    sender: Person = NOBODY
    to: tuple[Person, ...] = ()
    cc: tuple[Person, ...] = ()
    newsletter: bool = False


class Query(Struct, frozen=True):
    """A search of one folder, for the messages that meet all of its conditions.

    A tuple is met by any one of its items. An empty tuple, None or False is no condition.
    `senders` and `recipients` are whole addresses, the latter in To or Cc. `subject` and `body`
    are terms: "word" for a whole word in any case, and "word*", "*word" or "*word*" for a part of
    one. `since` is the first day by the local clock, and `before` the day after the last.
    """

    folder: str = INBOX
    senders: tuple[str, ...] = ()
    recipients: tuple[str, ...] = ()
    subject: tuple[str, ...] = ()
    body: tuple[str, ...] = ()
    since: date | None = None
    before: date | None = None
    unread: bool = False
    flagged: bool = False
    attachment: bool = False
    newsletter: bool = False


class Mailbox(ABC):
    """The interface of every mailbox.

    Only `move`, `flag`, `store` and `discard_draft` change anything. Any method may raise
    MailError. A folder that doesn't exist reads as empty, and is made when mail is put in it.
    """

    @abstractmethod
    def folders(self) -> list[str]:
        """List the folders that exist: the inbox, the other roles, and then the rest by name."""

    @abstractmethod
    def find(self, query: Query) -> list[str]:
        """List exactly the keys that match, newest first. It raises rather than leave one out."""

    @abstractmethod
    def envelopes(self, folder: str, keys: Sequence[str]) -> list[Envelope]:
        """Describe those of the messages that are still there."""

    @abstractmethod
    def people(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List the senders. A server lists the recent ones, or those that match `hint`."""

    @abstractmethod
    def recipients(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List those in To and Cc, as `people` lists the senders."""

    @abstractmethod
    def subjects(self, folder: str) -> list[str]:
        """List the recent subjects."""

    @abstractmethod
    def thread(self, folder: str, key: str) -> list[Envelope]:
        """List a message's thread, oldest first. Others in Trash, Junk and Drafts are left out."""

    @abstractmethod
    def arrivals(self) -> list[str]:
        """List what has come into the inbox since the last call."""

    @abstractmethod
    def load(self, folder: str, key: str) -> bytes:
        """Fetch a whole message, and leave it unread."""

    @abstractmethod
    def move(self, folder: str, key: str, to: str) -> str | None:
        """Move one message, and give its key there, if that can be known."""

    @abstractmethod
    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Set or clear SEEN, FLAGGED or ANSWERED."""

    @abstractmethod
    def store(self, folder: str, message: bytes) -> str | None:
        """Add a message as read, whole or not at all, and give its key, if that can be known."""

    @abstractmethod
    def discard_draft(self, key: str) -> None:
        """Remove one message of Drafts for good. It is no error if it has gone already."""

    def close(self) -> None:  # noqa: B027
        """Close any connection, and stop any work in the background."""

    def envelope(self, folder: str, key: str) -> Envelope:
        """Describe one message, which must still be there."""
        for envelope in self.envelopes(folder, [key]):
            return envelope
        raise MailError("vanished")

    def envelopes_at(self, places: Sequence[tuple[str, str]]) -> list[Envelope]:
        """Describe the messages that are still at some folders and keys, in the same order."""
        found = {
            (folder, each.key): each
            for folder in {folder for folder, _ in places}
            for each in self.envelopes(folder, [key for home, key in places if home == folder])
        }
        return [found[place] for place in places if place in found]


class Outbox(Protocol):
    """The interface for sending mail."""

    def send(self, message: bytes, sender: str, *recipients: str) -> None:
        """Send once, to all of the recipients or to none.

        Raises MailError, whose prompt is `maybe_sent` if the outcome is unknown.
        """


def check_size(size: int) -> None:
    """Refuse a message that is too large to load."""
    if size > MAX_MAIL_BYTES:
        raise MailError("too_large", f"the message is too large; the limit is {MAX_MAIL_BYTES:,}")


def plain(text: str) -> str:
    """Make one line of text, without the control characters that a terminal or header obeys."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = "".join(filter(str.isprintable, text))
    return text if text.isascii() else unicodedata.normalize("NFC", text)
