"""The interface of a mailbox. A message is named by its folder and by a key that doesn't change."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, datetime
from typing import Protocol

from msgspec import Struct

from uptake.bus.errors import UptakeError

INBOX, TRASH, DRAFTS, SENT = FOLDERS = ("inbox", "trash", "drafts", "sent")
SEEN, FLAGGED = "S", "F"  # Maildir's letters

MAX_MAIL_BYTES = 64 * 2**20
RECENT = 1000
"""How many of the newest messages supply the words that a misheard topic may be."""


class MailError(UptakeError):
    """A fault of the mailbox that the user must be told of. `prompt` names the explanation."""

    def __init__(self, prompt: str, detail: str = "") -> None:
        super().__init__(detail or prompt.replace("_", " "))
        self.prompt = prompt


class Person(Struct, frozen=True, order=True, gc=False):
    """A correspondent. `name` is the address if the header gives no name."""

    name: str
    address: str


class Envelope(Struct, frozen=True):
    """A message without its body. In Sent and Drafts, `person` is whom it is to."""

    folder: str
    key: str
    person: Person
    subject: str
    date: datetime | None
    flags: str


class Query(Struct, frozen=True):
    """A search: for mail from any of `addresses`, with all `words` in its subject, on some days."""

    folder: str = INBOX
    addresses: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    since: date | None = None
    before: date | None = None
    unread: bool = False


class Mailbox(ABC):
    """The interface of every mailbox.

    Only `move`, `flag` and `store` change anything. Any method may raise MailError.
    """

    @abstractmethod
    def find(self, query: Query) -> list[str]:
        """List the keys that match, newest first."""

    @abstractmethod
    def envelopes(self, folder: str, keys: Sequence[str]) -> list[Envelope]:
        """Describe those of the messages that are still there."""

    @abstractmethod
    def people(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List the correspondents. A server lists the recent ones, or those that match `hint`."""

    @abstractmethod
    def subjects(self, folder: str) -> list[str]:
        """List the recent subjects."""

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
        """Set or clear SEEN or FLAGGED."""

    @abstractmethod
    def store(self, folder: str, message: bytes) -> None:
        """Add a message to Drafts or Sent."""

    def close(self) -> None:  # noqa: B027
        """Close any connection."""

    def envelope(self, folder: str, key: str) -> Envelope:
        """Describe one message, which must still be there."""
        for envelope in self.envelopes(folder, [key]):
            return envelope
        raise MailError("vanished")


class Outbox(Protocol):
    """The interface for sending mail."""

    def send(self, message: bytes, sender: str, recipient: str) -> None:
        """Send once. Raises MailError, whose prompt is `maybe_sent` if the outcome is unknown."""


def check_size(size: int) -> None:
    """Refuse a message that is too large to load."""
    if size > MAX_MAIL_BYTES:
        raise MailError(
            "too_large", f"the message has {size:,} bytes; the limit is {MAX_MAIL_BYTES:,}"
        )
