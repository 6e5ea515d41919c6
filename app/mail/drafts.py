"""A message being written, and its bytes. Nothing that was said or received can add a header."""

import re
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from uptake.agents.text import words
from uptake.grammars.language import Spelling
from uptake.mail.boxes.base import Envelope, MailError, Person
from uptake.mail.boxes.headers import HEAD_BYTES, plain

MAX_DRAFT = 20_000  # characters
_SUBJECT_WORDS = 6
_ADDRESS = re.compile(r"[a-z0-9_+'=-]+(\.[a-z0-9_+'=-]+)*@([a-z0-9-]+\.)+[a-z]{2,}", re.IGNORECASE)
_MESSAGE_ID = re.compile(r"<[\w.$%+=/!#&*~-]{1,250}@[\w.-]{1,200}>", re.ASCII)


@dataclass(eq=False)
class Draft:
    """A message that is being written.

    `kind` is reply, forward or compose. The first two keep a copy of the original, in case it
    leaves the mailbox.
    """

    kind: str
    to: Person
    subject: str = ""
    pieces: list[str] = field(default_factory=list)
    about: Envelope | None = None
    original: bytes = b""
    saved: str | None = None  # the text that is in Drafts already

    @property
    def text(self) -> str:
        """Give what has been dictated."""
        return " ".join(self.pieces)

    def replace(self, old: str, new: str) -> bool:
        """Change the last place where these words stand. Says whether there was one."""
        pattern = r"\b" + r"\W+".join(map(re.escape, words(old))) + r"\b"
        for place in reversed(range(len(self.pieces))):
            piece = self.pieces[place]
            if found := list(re.finditer(pattern, piece, re.IGNORECASE)):
                start, stop = found[-1].span()
                self.pieces[place] = piece[:start] + plain(new).rstrip(".") + piece[stop:]
                return True
        return False

    def as_bytes(self, sender: str | None) -> bytes:
        """Write the message. A forward has the original attached."""
        message = EmailMessage(policy.SMTP.clone(cte_type="7bit", refold_source="none"))
        if sender:
            message["From"] = sender
        name = "" if self.to.name == self.to.address else _inert(self.to.name)
        message["To"] = Address(name, addr_spec=self.to.address)
        message["Subject"] = _inert(self.subject or " ".join(self.text.split()[:_SUBJECT_WORDS]))
        message["Date"] = formatdate(localtime=True)
        message["Message-ID"] = make_msgid(domain=(sender or "@localhost").rpartition("@")[2])
        if self.kind == "reply":
            _thread(message, self.original)
        message.set_content(self.text)
        if self.kind == "forward":
            message.add_attachment(message_from_bytes(self.original, policy=message.policy))
        try:
            # Our own text is 7-bit by now, and what is forwarded goes as it came.
            return message.as_bytes(policy=message.policy.clone(cte_type="8bit"))
        except (ValueError, LookupError, TypeError, MessageError) as error:
            raise MailError("broken", str(error)) from error


def is_address(text: str) -> bool:
    """Say whether mail can be sent to this as it stands."""
    return len(text) <= 254 and text.isascii() and bool(_ADDRESS.fullmatch(text))


def spelled(text: str, spelling: Spelling) -> str:
    """Write down an address, or part of one, from words like "b as in bravo o b at x dot org"."""
    text = " ".join(re.findall(r"[\w'-]+(?:[.@+][\w'-]+)*|[@+]", text.lower()))
    for rewrite in spelling.rewrites:
        text = re.sub(*rewrite, text)
    letters = {name: letter for letter, names in spelling.letters.items() for name in names.split()}
    said = text.split()
    single = [False, *(len(word) == 1 or word in letters for word in said), False]
    return "".join(
        letters[word]
        if word in letters and (single[place] or single[place + 2] or len(said) == 1)
        else spelling.symbols.get(word, word)
        for place, word in enumerate(said)
    )


def _inert(text: str) -> str:
    """Break up "=?", or the email package would decode what follows, line breaks and all."""
    return plain(text).replace("=?", "= ?")


def _thread(message: EmailMessage, original: bytes) -> None:
    head = message_from_bytes(original[:HEAD_BYTES])
    own, earlier = (_MESSAGE_ID.findall(str(head.get(n, ""))) for n in ("Message-ID", "References"))
    if own:
        # The usual folding would encode a long identifier, which no client could then match.
        message.set_raw("In-Reply-To", own[0])
        message.set_raw("References", "\r\n ".join([*earlier[-10:], own[0]]))
