"""A message being written, and its bytes. Nothing that was said or received can add a header."""

import re
from collections import deque
from dataclasses import dataclass, field
from email import policy
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage, Message
from email.utils import formatdate, make_msgid
from typing import Self, cast

from uptake.mail.boxes import headers
from uptake.mail.boxes.base import Envelope, MailError, Person, plain
from uptake.mail.reading import mime

MAX_DRAFT = 20_000  # characters
STATUS = "X-Uptake-Draft"
"""The header by which a stored draft says how far it got, and which version it is."""

_SUBJECT_WORDS = 6
_MOST_UNDOS, _MOST_REFERENCES = 100, 10
_IDENTIFIER = re.compile(rb"[!-;=?-~]{1,900}")
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


@dataclass(frozen=True)
class Version:
    """What the user can change of a draft. Each of the `pieces` was dictated in one turn."""

    to: tuple[Person, ...] = ()
    cc: tuple[Person, ...] = ()
    bcc: tuple[Person, ...] = ()
    subject: str = ""
    pieces: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """Give what has been dictated."""
        return re.sub(r" (?=[,.;:!?](\s|$)|\n)|(?<=\n) ", "", " ".join(self.pieces)).strip()

    @property
    def recipients(self) -> tuple[Person, ...]:
        """List everyone whom it goes to."""
        return (*self.to, *self.cc, *self.bcc)


@dataclass(eq=False)
class Draft:
    """A message that is being written, with its `earlier` versions.

    `kind` is reply, forward or compose, and the first two are `about` a message. `thread` has the
    Message-IDs that a reply follows. `key` is the stored copy's, and `stored` its version.
    `failed` says that the present one couldn't be stored. An `old` draft was opened from Drafts,
    and its stored copy may be `formatted` in HTML.
    """

    kind: str
    now: Version = Version()
    about: Envelope | None = None
    thread: list[str] = field(default_factory=list)
    attachments: list[EmailMessage] = field(default_factory=list)
    id: str = ""
    key: str | None = None
    stored: Version | None = None
    revision: int = 0
    status: str = ""
    failed: bool = False
    old: bool = False
    formatted: bool = False
    earlier: deque[Version] = field(default_factory=lambda: deque(maxlen=_MOST_UNDOS))

    @classmethod
    def reopened(cls, data: bytes, key: str) -> Self:
        """Read a stored draft, which another program may have written. Raises MailError."""
        head, message = headers.read(data), mime.parse(data)
        text = "\n\n".join(mime.contents(data).texts).replace("\r\n", "\n").strip()
        if len(text) > MAX_DRAFT:
            raise MailError("too_large")
        to, cc, bcc = (_people(message, name) for name in ("to", "cc", "bcc"))
        now = Version(to, cc, bcc, head.subject, (text,) if text else ())
        thread, parts = identifiers(head.references), _leaves(message)
        attached = [part for part in parts if not _is_own_text(part)]
        draft = cls("reply" if thread else "compose", now, None, thread, attached)
        draft.id = next(iter(identifiers([head.id])), "")
        draft.key, draft.stored, draft.old = key, now, True
        draft.formatted = any(_is_own_text(p) and p.get_content_subtype() == "html" for p in parts)
        draft.status, draft.revision = status(data)
        return draft

    @property
    def files(self) -> list[str]:
        """Name the attachments of a reopened draft. One with no name has an empty one."""
        return [] if self.about else [plain(each.get_filename("")) for each in self.attachments]

    def change(self, version: Version) -> None:
        """Make a version the present one, in a way that can be undone."""
        if version != self.now:
            self.earlier.append(self.now)
            self.now = version

    def as_bytes(self, sender: str | None, status: str = "") -> bytes:
        """Write the message as it is sent or, with a `status`, as it is stored in Drafts."""
        message, now = EmailMessage(_POLICY), self.now
        self.id = self.id or make_msgid(domain=(sender or "@localhost").rpartition("@")[2])
        try:
            if sender:
                message["From"] = sender
            for name, people in (
                ("To", now.to),
                ("Cc", now.cc),
                ("Bcc", now.bcc if status else ()),
            ):
                if people:
                    message[name] = list(map(_address, people))
            first_words = " ".join(now.text.split()[:_SUBJECT_WORDS])
            message["Subject"] = _inert(now.subject or first_words)
            message["Date"] = formatdate(localtime=True)
            # The usual folding would encode a long identifier, which no client could then match.
            message.set_raw("Message-ID", self.id)
            if self.thread:
                message.set_raw("In-Reply-To", self.thread[-1])
                message.set_raw("References", "\r\n ".join(self.thread[-_MOST_REFERENCES - 1 :]))
            if status:
                message[STATUS] = f"{status} {self.revision}"
            message.set_content(now.text)
            if self.attachments:
                message.make_mixed()
            for part in self.attachments:
                message.attach(part)
            # Our own text is 7-bit by now, and what is attached goes as it came.
            return message.as_bytes(policy=_POLICY.clone(cte_type="8bit"))
        except (ValueError, LookupError, TypeError, MessageError) as error:
            raise MailError("broken", str(error)) from error


def enclosure(original: bytes) -> EmailMessage:
    """Make the attachment by which a message is forwarded. Raises MailError if it is too deep."""
    part = EmailMessage(_POLICY)
    part.set_content(mime.parse(original), disposition="attachment")
    return part


def status(data: bytes) -> tuple[str, int]:
    """Read a stored draft's status and version. Another program's has neither."""
    found = re.fullmatch(rb"(\w+) (\d{1,9})", mime.header(_head(data), STATUS))
    return (found[1].decode(), int(found[2])) if found else ("", 0)


def reply_addresses(data: bytes) -> tuple[Person, ...]:
    """List those whom an answer to a message should go to."""
    asked = headers.people(mime.header(_head(data), "reply-to"))
    return tuple(person for person in asked if person.address) or (headers.read(data).sender,)


def identifiers(found: list[bytes]) -> list[str]:
    """Put Message-IDs in their brackets, leaving out any that a header can't hold."""
    return list(
        dict.fromkeys(f"<{each.decode()}>" for each in found if _IDENTIFIER.fullmatch(each))
    )


def _head(data: bytes) -> Message:
    return mime.contents(data[: headers.length(data)]).head


def _people(message: EmailMessage, name: str) -> tuple[Person, ...]:
    values = (value for own, value in message.raw_items() if own.lower() == name)
    found = (headers.people(value.encode(errors="surrogateescape")) for value in values)
    return tuple(person for each in found for person in each if person.address)


def _leaves(part: EmailMessage) -> list[EmailMessage]:
    if part.get_content_maintype() != "multipart":
        return [part]
    return [each for child in part.iter_parts() for each in _leaves(cast(EmailMessage, child))]


def _is_own_text(part: EmailMessage) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not (part.is_attachment() or part.get_filename())


def _address(person: Person) -> Address:
    name = "" if person.name == person.address else _inert(person.name)
    return Address(name, addr_spec=person.address)


def _inert(text: str) -> str:
    """Break up "=?", or the email package would decode what follows, line breaks and all."""
    return plain(text).replace("=?", "= ?")
