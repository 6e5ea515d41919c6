"""Turn a message into what a person would read aloud. docs/reading.md has the rules."""

import re
from email.message import Message
from typing import Literal

from msgspec import Struct

from uptake.grammars.language import Language
from uptake.mail.boxes import headers
from uptake.mail.boxes.base import MailError, plain
from uptake.mail.reading import bounces, invitations, mime, pieces, quoting
from uptake.mail.reading.mime import parse as parse
from uptake.mail.reading.pieces import PIECE as PIECE
from uptake.mail.reading.signatures import words

MAX_SPOKEN = 200_000
_MAX_SCANNED = 5 * MAX_SPOKEN  # characters, of which most may be history or links
_FIRST_EVENTS, _ALL_EVENTS = 6, 100
_LONGEST_NAME = 80

_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")
_ENCODED = re.compile(r"(?<![A-Za-z0-9+/=])[A-Za-z0-9+/=]{80,}")


class Letter(Struct, frozen=True):
    """A message as it is read out.

    `cut` says that there is more than MAX_SPOKEN characters of it. `left_out` says that what was
    taken for history or a signature may be more than that. `pictures` counts those in the text,
    and not those among `attachments`.
    """

    pieces: list[str]
    attachments: list[str]
    cut: bool
    left_out: bool
    pictures: int


def letter(data: bytes, language: Language, whole: bool = False) -> Letter:
    """Make a message speakable, if `whole` with its history and signature.

    Raises MailError if nothing of it can be read.
    """
    try:
        return _letter(data, language, whole)
    except MailError:
        raise
    except Exception as error:  # the email package fails on damaged mail in many undeclared ways
        raise MailError("broken", f"{type(error).__name__}: {error}") from error


def _letter(data: bytes, language: Language, whole: bool) -> Letter:
    contents = mime.contents(data)
    message = contents.head
    headed = any(name in message for name in ("from", "subject", "date", "content-type"))
    if not headed and (not contents.texts or _BINARY.search(data)):
        raise MailError("broken", "there are no headers, and there is no text")
    script = _Script(language, whole)
    script.add(contents)
    text = pieces.with_short_links("\n\n".join(script.paragraphs), language)
    text, encoded = (text, 0) if whole else _ENCODED.subn(" ", text)
    return Letter(
        pieces.split(text[:MAX_SPOKEN]),
        script.attachments,
        cut=script.cut or len(text) > MAX_SPOKEN,
        left_out=script.left_out or bool(encoded),
        pictures=script.pictures,
    )


class _Script:
    """What is to be said of a message and of the messages inside it."""

    def __init__(self, language: Language, whole: bool) -> None:
        self._language, self._whole = language, whole
        self._events_left = _ALL_EVENTS if whole else _FIRST_EVENTS
        self._room = _MAX_SCANNED
        self.paragraphs: list[str] = []
        self.attachments: list[str] = []
        self.pictures = 0
        self.left_out = self.cut = False

    def add(self, contents: mime.Contents, attached: bool = False) -> None:
        """Add a message's notices, its text, and then the messages attached to it."""
        language, bounce = self._language, bounces.is_bounce(contents)
        origin = _origin(contents.head, language, attached)
        if attached:
            what = language.reading.attached
            self.paragraphs.append(quoting.heading(what, origin.sender, origin.subject, language))
        self.paragraphs += bounces.told(contents, language.bounces)
        events = self._events(contents.calendars)
        self.paragraphs += [event.summary for event in events]
        for text in contents.texts:
            self._add_text(text, origin, bounce)
        self._add_other_versions(contents, [event.description for event in events])
        self.attachments += map(self._name, contents.files)
        self.pictures += len(contents.pictures)
        if self._whole or not contents.reports:  # a report returns the listener's own message
            for enclosed in contents.enclosed:
                self.add(enclosed, attached=True)

    def _events(self, calendars: list[str]) -> list[invitations.Event]:
        """Tell each event once, though an invitation often comes both inline and attached."""
        found: list[invitations.Event] = []
        for text in calendars:
            most = max(self._events_left, 0)
            told = invitations.events(text, self._language.invitations, most + 1) if most else []
            self._events_left -= len(told)
            found += told[:most]
            if len(told) > most or not most:
                self.cut |= self._whole
                self.left_out |= not self._whole
        return list(dict.fromkeys(found))

    def _add_text(self, text: str, origin: quoting.Origin, bounce: bool) -> None:
        text = self._within_room(text)
        if self._whole:
            self.paragraphs.append(quoting.whole(text))
            return
        shorter = bounces.explanation(text) if bounce else text
        passage = quoting.own_words(shorter, origin, self._language)
        self.paragraphs.append(passage.text)
        self.left_out |= passage.left_out or shorter != text

    def _add_other_versions(self, contents: mime.Contents, descriptions: list[str]) -> None:
        """Add the texts that as a rule repeat the body, where they don't."""
        shown = set().union(*(self._words(text) for text in contents.texts))
        for text in descriptions:
            new = self._words(text) - shown
            if 2 * len(new) > len(self._words(text)) or (new and self._whole):
                self.paragraphs.append(self._within_room(text))
                shown |= new
        for text in contents.spare:
            if len(self._words(text) - shown) > 2 * len(shown):
                if self._whole:
                    self.paragraphs.append(quoting.whole(self._within_room(text)))
                else:
                    self.left_out = True

    def _words(self, text: str) -> set[str]:
        return words(pieces.with_short_links(text[:_MAX_SCANNED], self._language))

    def _within_room(self, text: str) -> str:
        taken = text[: self._room]
        self._room -= len(taken)
        self.cut |= len(taken) < len(text)
        return taken

    def _name(self, file: mime.File) -> str:
        wording = self._language.reading
        kind = wording.files.get(file.type) or wording.files.get(file.type.partition("/")[0])
        return plain(file.name)[:_LONGEST_NAME] or kind or wording.file


def _origin(head: Message, language: Language, attached: bool) -> quoting.Origin:
    sender, subject = mime.header(head, "from"), mime.header(head, "subject")
    listed = headers.read(b"From: %s\nSubject: %s\n\n" % (sender, subject))
    reply = language.reply_prefix.search(listed.subject)
    forward = language.forward_prefix.search(listed.subject)
    kind: Literal["reply", "forward", "new"] = "new"
    if attached or (forward and not (reply and reply.start() < forward.start())):
        kind = "forward"
    elif reply or not listed.subject:
        kind = "reply"
    recipients = mime.decoded(mime.header(head, "to") + b", " + mime.header(head, "cc"), None)
    return quoting.Origin(
        kind, listed.sender.name, recipients, listed.subject, "in-reply-to" in head
    )
