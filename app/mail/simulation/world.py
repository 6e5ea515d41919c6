"""What has really happened in one dialogue: what was spoken, sent, deleted and marked."""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from uptake.agents.text import words
from uptake.grammars.language import Language
from uptake.mail.boxes.base import INBOX, TRASH, Envelope, Query
from uptake.mail.boxes.memory import Demo, Memory
from uptake.mail.reading import mime, speakable

TOLERANCE = 1 / 3
"""The share of a dictated message's words that the user lets a noisy recogniser get wrong."""


@dataclass(frozen=True)
class Sent:
    """A message as it left. `about` is the Message-ID that it answers or passes on."""

    to: str
    text: str
    kind: str
    about: str


@dataclass(frozen=True)
class Item:
    """A message, with how the user speaks of it and what reading it aloud must say."""

    envelope: Envelope
    topic: str
    id: str
    pieces: list[str]


def items(demo: Demo, messages: Sequence[tuple[bytes, str]], language: Language) -> list[Item]:
    """Describe a mailbox, newest first."""
    box = Memory(messages)
    return [
        Item(
            envelope,
            demo.message[int(envelope.key)].topic,
            str(mime.parse(data := box.load(INBOX, envelope.key))["Message-ID"]),
            speakable.letter(data, language).pieces,
        )
        for envelope in box.envelopes(INBOX, box.find(Query()))
    ]


class World:
    """The mailbox of one simulated dialogue, and an outbox that keeps what is sent."""

    def __init__(self, messages: Sequence[tuple[bytes, str]], contents: Sequence[Item]) -> None:
        self.mailbox, self._items = Memory(messages), contents
        self.sent: list[Sent] = []

    def send(self, message: bytes, sender: str, *recipients: str) -> None:
        """Take a message from the assistant."""
        parsed = mime.parse(message)
        body = parsed.get_body(("plain",))
        text = body.get_content().strip() if body else ""
        kind, about = ("reply", parsed["In-Reply-To"]) if parsed["In-Reply-To"] else ("compose", "")
        for attachment in parsed.iter_attachments():
            kind, about = "forward", attachment.get_content()["Message-ID"]
        self.sent.append(Sent(", ".join(recipients), text, kind, str(about)))

    def inbox(self) -> list[Item]:
        """List the messages that are still in the inbox."""
        return [
            item for item in self._items if self.mailbox.held[item.envelope.key].folder == INBOX
        ]

    def trash(self) -> set[str]:
        """List the keys in Trash."""
        return {key for key, held in self.mailbox.held.items() if held.folder == TRASH}

    def flags(self) -> dict[str, str]:
        """Give the flags of the messages that the mailbox began with."""
        return {
            item.envelope.key: self.mailbox.held[item.envelope.key].flags for item in self._items
        }

    def filed(self) -> set[str]:
        """List the keys that have left the inbox for another folder than Trash."""
        keys = (item.envelope.key for item in self._items)
        return {key for key in keys if self.mailbox.held[key].folder not in (INBOX, TRASH)}


def close_enough(meant: str, got: str, noisy: bool, vetoes: Sequence[str]) -> bool:
    """Say whether the user would send this text: right, or nearly so with no "not" lost."""
    ours, theirs = words(meant), words(got)
    if any((word in ours) != (word in theirs) for word in vetoes):
        return False
    return Levenshtein.distance(ours, theirs) <= noisy * TOLERANCE * len(ours)
