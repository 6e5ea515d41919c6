"""Take a message apart into its text, its attachments and the messages inside it."""

import codecs
import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage, Message
from email.utils import unquote
from typing import Any, Literal, cast

from msgspec import Struct

from uptake.mail.boxes.base import MailError
from uptake.mail.reading import decoding, markup
from uptake.mail.reading.decoding import decoded as decoded

MAX_DEPTH = 50
"""How deep parts may lie inside parts."""

_LONGEST_HEADER = 2000
_BOUNDARY = re.compile(rb"^--(\S{1,70})\r?\nContent-", re.IGNORECASE | re.MULTILINE)

_Kind = Literal["text", "calendar", "message", "report", "returned", "picture", "file", "seal"]
_KINDS: dict[str, _Kind] = {
    "text/calendar": "calendar",
    "application/ics": "calendar",
    "message/rfc822": "message",
    "message/global": "message",
    "message/delivery-status": "report",
    "message/global-delivery-status": "report",
    "text/rfc822-headers": "returned",
    "message/global-headers": "returned",
    "message/disposition-notification": "seal",
    "application/pgp-encrypted": "seal",
    "application/pgp-signature": "seal",
    "application/pkcs7-signature": "seal",
    "application/x-pkcs7-signature": "seal",
}
_ENDINGS: dict[str, _Kind] = {".eml": "message", ".ics": "calendar"}


class File(Struct, frozen=True):
    """An attachment. `name` may be empty, and `type` is a MIME type."""

    name: str
    type: str


class Contents(Struct):
    """What a message holds.

    In `texts`, a quoted line begins with ">". `spare` has the plain versions of those that came as
    HTML too. `reports` are the blocks of fields in a mail server's delivery report.
    """

    head: Message
    texts: list[str] = []
    spare: list[str] = []
    calendars: list[str] = []
    reports: list[Message] = []
    enclosed: list["Contents"] = []
    files: list[File] = []
    pictures: set[str] = set()
    sources: set[str] = set()


class _Guarded(Message):
    """A part that stops the parser when it lies too deep, and passes over damaged parameters."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = _deeper(self.depth)
        super().attach(payload)

    def get_param(self, param: str, failobj: Any = None, *args: Any, **options: Any) -> Any:
        try:
            return super().get_param(param, failobj, *args, **options)
        except TypeError:  # how the email package meets both "name*" and "name*0"
            return failobj


class _GuardedEmail(_Guarded, EmailMessage):
    """The same, with parsed headers."""


class _RawHeaders(email.policy.Compat32):
    """The policy that leaves headers unparsed, which is quicker and can't fail."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value[:_LONGEST_HEADER].strip()


_RAW = _RawHeaders()


def parse(data: bytes) -> EmailMessage:
    """Parse a whole message. Raises MailError if its parts lie more than MAX_DEPTH deep."""
    data = data.removeprefix(codecs.BOM_UTF8)
    return email.message_from_bytes(data, _GuardedEmail, policy=email.policy.default)


def contents(data: bytes, depth: int = 0) -> Contents:
    """Take a message apart. Raises MailError if its parts lie more than MAX_DEPTH deep."""
    return _contents(_parsed(data), depth)


def searchable_text(data: bytes) -> str:
    """Give all the text that a message shows, with that of attached messages. It never fails."""
    try:
        return "\n".join(_texts(contents(data)))
    except Exception:  # the email package fails on damaged mail in many undeclared ways
        return ""


def has_attachment(data: bytes) -> bool:
    """Say whether a mail program would show a paper clip. It never fails."""
    try:
        return _has_attachment(_parsed(data))
    except Exception:  # as in searchable_text
        return False


def header(part: Message, name: str) -> bytes:
    """Give a header of one of the parts in Contents as it was written, or nothing."""
    return part.get(name, "").encode(errors="surrogateescape")


def _parsed(data: bytes) -> Message:
    return email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8), _Guarded, policy=_RAW)


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise MailError("broken", f"the message's parts lie more than {MAX_DEPTH} deep")
    return depth + 1


def _texts(found: Contents) -> Iterator[str]:
    yield from found.texts
    for enclosed in found.enclosed:
        yield from _texts(enclosed)


def _has_attachment(part: Message, related: bool = False) -> bool:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        related = part.get_content_subtype() == "related"
        return any(_has_attachment(child, related) for child in _children(part))
    kind = _kind(part)
    if kind == "picture":
        return not (related and "content-id" in part)
    return kind in ("file", "message") or (kind != "seal" and bool(part.get_filename()))


def _contents(message: Message, depth: int) -> Contents:
    found, images = Contents(message), list[Message]()
    _gather(message, found, images, depth)
    for number, image in enumerate(images):
        source = "cid:" + unquote(image.get("content-id", "<>"))
        if source not in found.sources and image.get_content_disposition() == "attachment":
            found.files.append(File(_name(image), image.get_content_type()))
        elif found.texts and markup.DECORATION.search(_name(image)):
            found.pictures.discard(source)
        elif source not in found.sources:
            found.pictures.add(f"part {number}")
        elif not found.texts:  # with nothing else to show, even a small picture is the content
            found.pictures.add(source)
    return found


def _gather(part: Message, found: Contents, images: list[Message], depth: int) -> None:
    if part.get_content_maintype() != "multipart" or not (children := _children(part)):
        return _add(part, found, images, depth)
    versions = []
    for child in children:
        start = len(found.texts)
        _gather(child, found, images, _deeper(depth))
        if part.get_content_subtype() == "alternative" and found.texts[start:]:
            versions.append((child.get_content_type() != "text/plain", found.texts[start:]))
            del found.texts[start:]
    if versions:  # as in a mail program, HTML wins, since the plain text may only point to it
        *others, (_, best) = sorted(versions, key=lambda version: version[0])
        found.texts += best
        found.spare += [text for _, texts in others for text in texts]
    return None


def _add(part: Message, found: Contents, images: list[Message], depth: int) -> None:
    kind, name = _kind(part), _name(part)
    if kind == "text" and (text := _text(part, found)).strip():
        found.texts.append(text)
    elif kind == "calendar":
        found.calendars.append(decoded(_body(part), part.get_content_charset()))
    elif kind in ("message", "returned"):
        found.enclosed.append(_contents(_enclosed(part), _deeper(depth)))
    elif kind == "report":
        found.reports += _children(part)
    elif kind == "picture":
        images.append(part)
    if kind == "file" or (name and kind in ("text", "calendar", "message")):
        found.files.append(File(name, part.get_content_type()))


def _kind(part: Message) -> _Kind:
    full, attached = part.get_content_type(), part.get_content_disposition() == "attachment"
    if full in _KINDS:
        return _KINDS[full]
    if full.startswith("image/"):
        return "picture"
    if full.startswith("multipart/") or (full in ("text/plain", "text/html") and not attached):
        return "text"
    return _ENDINGS.get(_name(part)[-4:].lower(), "file")


def _children(part: Message) -> list[Message]:
    """List a part's parts. If its header names the wrong boundary, the body's own is used."""
    if not part.is_multipart() and (found := _BOUNDARY.search(body := _body(part))):
        part = _parsed(b'Content-Type: multipart/mixed; boundary="%s"\n\n%s' % (found[1], body))
    return cast(list[Message], part.get_payload()) if part.is_multipart() else []


def _enclosed(part: Message) -> Message:
    if not part.is_multipart():
        return _parsed(_body(part))
    inner = _children(part)[0]
    if part.get("content-transfer-encoding", "").lower() == "base64" and not inner.keys():
        inner["Content-Transfer-Encoding"] = "base64"  # the parser doesn't decode a message
        return _parsed(_body(inner))
    return inner


def _body(part: Message) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _name(part: Message) -> str:
    """Give a part's file name, which may be encoded as RFC 2231 or RFC 2047 says, or not at all."""
    value = part.get_param("filename", "", "content-disposition") or part.get_param("name", "")
    if isinstance(value, tuple):
        return decoded(value[2].encode("latin-1", "surrogateescape"), value[0])
    name = decoded(value.encode(errors="surrogateescape"), None)
    return str(email.policy.default.header_fetch_parse("subject", name)) if "=?" in name else name


def _text(part: Message, found: Contents) -> str:
    data, label = _body(part), part.get_content_charset()
    if part.get_content_subtype() == "html":
        page = markup.render(decoded(data, label or decoding.declared_in(data)))
        found.pictures |= page.pictures
        found.sources |= page.sources
        return page.text
    text = decoded(data, label)
    if str(part.get_param("format")).lower() == "flowed":
        return decoding.unflowed(text, str(part.get_param("delsp")).lower() == "yes")
    return text
