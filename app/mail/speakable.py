"""Turn a message into what a person would read aloud: its own words, in short pieces."""

import email
import re
import textwrap
from collections.abc import Iterator
from email.message import EmailMessage
from typing import cast

from msgspec import Struct

from uptake.grammars.language import Language
from uptake.mail import quoting
from uptake.mail.boxes import headers
from uptake.mail.boxes.base import MailError, Person
from uptake.mail.mime import parse as parse

PIECE = 320  # characters, or about twenty seconds of speech
MAX_SPOKEN = 200_000
_MAX_MARKUP = 2_000_000

_LINK = re.compile(
    r"<?\b(?:https?://(?:[^\s/@]{0,200}@)?|(?=www\.))(?:www\.)?([\w-]+(?:\.[\w-]+)*)(?:[^\s<>]*[^\s<>.,;:!?)\]])?>?",
    re.IGNORECASE,
)
_CLUTTER = re.compile(
    r"<mailto:[^>\s]{0,200}>|\[(?:cid|image):[^\]]{0,200}\]|([-=_*~#])\1{3,}|\S{80,}"
)
_SENTENCE = re.compile(r"(?<=[.!?])\s+")


class Letter(Struct, frozen=True):
    """A loaded message. `cut` says that there is more than MAX_SPOKEN characters of it."""

    pieces: list[str]
    attachments: list[str]
    to: list[str]
    cut: bool


def letter(data: bytes, language: Language) -> Letter:
    """Make a message speakable. Raises MailError if it is broken."""
    try:
        return _letter(data, language)
    except Exception as error:  # the email package fails on damaged mail in many undeclared ways
        raise MailError("broken", f"{type(error).__name__}: {error}") from error


def reply_to(data: bytes) -> Person:
    """Find whom an answer should go to."""
    head = email.message_from_bytes(data[: headers.HEAD_BYTES])
    value = next((v for name, v in head.raw_items() if name.lower() == "reply-to"), "")
    asked = headers.person(value.encode(errors="surrogateescape"))
    return asked if asked.address else headers.read(data).sender


def _letter(data: bytes, language: Language) -> Letter:
    message = parse(data)
    if not any(name in message for name in ("from", "subject", "date", "content-type")):
        raise ValueError("there are no headers")
    if message.get_content_maintype() == "multipart" and not message.is_multipart():
        raise ValueError("its parts can't be told apart")
    forwarded = bool(language.forward_prefix.match(headers.read(data).subject))
    texts, attachments = [], []
    for part in _parts(message):
        is_text = part.get_content_type() in ("text/plain", "text/html")
        if is_text and not (part.is_attachment() or part.get_filename()):
            texts.append(_text(part, language, forwarded))
        elif part.is_attachment() or not part["content-id"]:
            attachments.append(headers.plain(part.get_filename() or part.get_content_type())[:80])
    text = "\n\n".join(texts)
    spoken = _LINK.sub(lambda link: language.link.replace("HOST", link[1]), text[:MAX_SPOKEN])
    fields = [str(value) for name, value in message.raw_items() if name.lower() in ("to", "cc")]
    each = (headers.person(a.encode(errors="surrogateescape")) for f in fields for a in _split(f))
    to = [person.name for person in each if person.address]
    return Letter(_pieces(_CLUTTER.sub(" ", spoken)), attachments, to, len(text) > MAX_SPOKEN)


def _split(addresses: str) -> list[str]:
    return re.findall(r'(?:"[^"]*"|[^,"])+', addresses[:10_000])


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Yield the leaves, with only the best of any alternatives."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    children = cast(list[EmailMessage], list(part.iter_parts()))
    if part.get_content_subtype() == "alternative":
        plain = [
            c for c in children if c.get_content_type() == "text/plain" and _decoded(c).strip()
        ]
        children = plain[:1] or [c for c in children if c.get_body()][-1:] or children[:1]
    for child in children:
        yield from _parts(child)


def _decoded(part: EmailMessage) -> str:
    data = cast(bytes, part.get_payload(decode=True))
    return data[:_MAX_MARKUP].decode(part.get_content_charset("utf-8"), "replace")


def _text(part: EmailMessage, language: Language, forwarded: bool) -> str:
    text = _decoded(part)
    if part.get_content_subtype() == "html":
        text = quoting.html_as_text(text)
    return quoting.own_words(text[: MAX_SPOKEN + 1000], language, forwarded)


def _pieces(text: str) -> list[str]:
    pieces: list[str] = []
    for paragraph in filter(None, map(headers.plain, re.split(r"\n\s*\n", text))):
        for sentence in _SENTENCE.split(paragraph):
            for part in textwrap.wrap(sentence, PIECE) if len(sentence) > PIECE else [sentence]:
                if pieces and len(pieces[-1]) + len(part) < PIECE:
                    pieces[-1] += f" {part}"
                else:
                    pieces.append(part)
        if pieces[-1][-1].isalnum():  # a voice pauses at a full stop, and not at a line break
            pieces[-1] += "."
    return pieces
