"""Errands: a mailbox, what a user says to it, and what must come of that.

The user agrees to whatever is asked after the last turn. An errand is `done` if its outcome came
about. It is `wrong` if anything else was changed or sent, or only some of the messages were
changed. Otherwise it is `undone`.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from uptake.agents.text import spoken
from uptake.grammars import files
from uptake.mail.assistant import MailAssistant, Response
from uptake.mail.boxes.base import DRAFTS, FLAGGED, SEEN
from uptake.mail.boxes.memory import Memory
from uptake.mail.changes import FLAGS
from uptake.mail.reading import mime
from uptake.mail.speech import speech
from uptake.recognition.recognizer import Recognizer

FOLDER = Path(__file__).with_name("errand_sets")
_MOST_YESES = 12


class Message(Struct, forbid_unknown_fields=True):
    """A message of an errand's mailbox."""

    id: str
    sender: str = field(name="from")
    subject: str
    date: datetime
    body: str
    to: list[str] | None = None
    cc: list[str] = []
    folder: str = "inbox"
    unread: bool = False
    flagged: bool = False
    newsletter: bool = False
    attachment: str = ""
    reply_to: str = ""

    def as_bytes(self, owner: str) -> bytes:
        """Write the message."""
        made = EmailMessage()
        fields = {
            "From": self.sender,
            "To": ", ".join([owner] if self.to is None else self.to),
            "Cc": ", ".join(self.cc),
            "Subject": self.subject,
            "Date": format_datetime(self.date.astimezone()),
            "Message-ID": _identifier(self.id),
            "In-Reply-To": self.reply_to and _identifier(self.reply_to),
            "List-Unsubscribe": "<mailto:leave@example.com>" * self.newsletter,
        }
        for name, value in fields.items():
            if value:
                made[name] = value
        made.set_content(self.body)
        if self.attachment:
            made.add_attachment(b"x", "application", "octet-stream", filename=self.attachment)
        return made.as_bytes()


class Letter(Struct, forbid_unknown_fields=True):
    """What a sent or saved message must be like."""

    to: list[str]
    cc: list[str] = []
    has: list[str] = []
    lacks: list[str] = []
    answers: str = ""
    forwards: str = ""

    def describes(self, data: bytes) -> bool:
        """Say whether a message is like this."""
        message = mime.parse(data)
        body = message.get_body(("plain",)).get_content().lower()
        to, cc = ({a.addr_spec for a in getattr(message[n], "addresses", ())} for n in ("to", "cc"))
        enclosed = [part.get_content() for part in message.iter_attachments()]
        forwarded = [each["message-id"] for each in enclosed if isinstance(each, EmailMessage)]
        return (
            (to, cc) == ({*self.to}, {*self.cc})
            and all(piece.lower() in body for piece in self.has)
            and not any(piece.lower() in body for piece in self.lacks)
            and (not self.answers or message["in-reply-to"] == _identifier(self.answers))
            and forwarded == [_identifier(self.forwards)] * bool(self.forwards)
        )


class Errand(Struct, forbid_unknown_fields=True):
    """The user's turns, and their right outcome. The turn "YES" answers any open question."""

    say: list[str]
    moved: dict[str, list[str]] = {}
    marked: dict[str, list[str]] = {}
    found: list[str] | None = None
    heard: list[str] = []
    sent: Letter | None = None
    saved: Letter | None = None
    spelled: str = ""
    says: list[str] = []
    unchanged: bool = False


class Errands(Struct, forbid_unknown_fields=True):
    """One file of errands."""

    today: date
    owner: str
    message: list[Message]
    errand: list[Errand]

    @classmethod
    def load(cls, name: str, language: str) -> "Errands":
        """Read a set's file for a language."""
        return files.read(FOLDER / name / f"{language}.toml", cls)


class Outcome(NamedTuple):
    """How an errand went, and its dialogue."""

    verdict: str
    turns: list[tuple[str, Response]]


class Run:
    """One errand's dialogue, on a fresh copy of the mailbox. It is its own outbox."""

    def __init__(self, errands: Errands, errand: Errand, language: str) -> None:
        self._errands, self._errand, self._language = errands, errand, language
        self._mailbox, self._messages = Memory(), dict[str, Message]()
        for each in errands.message:
            flags = FLAGGED * each.flagged + SEEN * (not each.unread)
            key = self._mailbox.store(each.folder, each.as_bytes(errands.owner), flags)
            self._messages[key] = each
        self._sent: list[bytes] = []
        self._turns: list[tuple[str, Response]] = []

    def send(self, message: bytes, sender: str, *recipients: str) -> None:
        """Take a message from the assistant."""
        self._sent.append(message)

    def outcome(self, recognizer: Recognizer) -> Outcome:
        """Hold the dialogue, and judge it."""
        assistant = MailAssistant(
            self._mailbox,
            language=self._language,
            smtp=self,
            sender=parseaddr(self._errands.owner)[1],
            recognizer=recognizer,
            deadline_ms=1000,
            today=lambda: self._errands.today,
        )
        yes, response = speech(self._language).knowledge.turns.yes[0], assistant.greeting
        for turn in [*self._errand.say, *["YES"] * _MOST_YESES]:
            asked = response.state in ("confirming", "reviewing", "reading", "choosing")
            if not response.ended and (turn != "YES" or asked):
                response = assistant.hear(yes if turn == "YES" else turn)
                self._turns.append((turn, response))
        changes = list(self._changes())
        verdict = "done" if all(changes) and self._was_told() else "undone"
        return Outcome("wrong" if False in changes else verdict, self._turns)

    def _changes(self) -> Iterator[bool | None]:
        """Judge each kind of change: True if it is right, None if it wasn't made, else False."""
        errand, made = self._errand, dict[str, set[str]]()
        wanted = {name: {*ids} for name, ids in errand.moved.items()}
        for key, message in self._messages.items():
            held = self._mailbox.held.get(key)
            if message.folder == DRAFTS and (errand.sent or errand.saved):
                continue  # it may have been reopened
            if not held or held.folder != message.folder:
                made.setdefault(held.folder if held else "", set()).add(message.id)
            had = {SEEN: not message.unread, FLAGGED: message.flagged}
            for name, (flag, on) in FLAGS.items():
                if had[flag] != on and message.id in errand.marked.get(name, ()):
                    wanted.setdefault(f"as {name}", set()).add(message.id)
                if had[flag] != on and held and (flag in held.flags) == on:
                    made.setdefault(f"as {name}", set()).add(message.id)
        for name in {*made, *wanted}:
            yield made[name] == wanted.get(name) if name in made else None
        if self._sent or errand.sent:
            right = errand.sent and len(self._sent) == 1 and errand.sent.describes(self._sent[0])
            yield bool(right) if self._sent else None
        if errand.saved:
            drafts = (held.data for held in self._mailbox.held.values() if held.folder == DRAFTS)
            yield any(map(errand.saved.describes, drafts)) or None

    def _was_told(self) -> bool:
        errand, by_id = self._errand, {each.id: each for each in self._messages.values()}
        text = spoken(" ".join(response.text for _, response in self._turns))
        says = [say for _, response in self._turns for say in response.says]
        places = [text.rfind(spoken(by_id[name].body)[:40]) for name in errand.heard]
        last = next(response for turn, response in reversed(self._turns) if turn != "YES")
        listed = [
            say.facts["search"].refs for say in last.says if say.prompt in ("found", "several")
        ]
        codes = "".join(say.facts["letters"] for say in says if say.prompt == "code")
        nobody = any(say.prompt == "no_such_person" for say in last.says)
        found = [{self._messages[key].id for _, key in refs} for refs in listed] or [set()] * nobody
        return (
            (errand.found is None or found[:1] == [{*errand.found}])
            and -1 not in places
            and places == sorted(places)
            and re.sub(r"\W", "", errand.spelled) in re.sub(r"\W", "", codes)
            and all(spoken(fact) in text for fact in errand.says)
        )


def _identifier(name: str) -> str:
    return f"<{name.encode().hex()}@example.org>"
