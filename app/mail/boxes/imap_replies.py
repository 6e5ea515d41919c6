"""Read an IMAP server's replies, which imaplib leaves as bytes."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from uptake.mail.reading import mime

_tokens = re.compile(rb'[()]|"(?:[^"\\]|\\.)*+"|(?:\[[^\]]*+\]|[^\s()"])++').findall
_noise = re.compile(r"\[[A-Z][^\]]*\] ?| ?\([\d.+ ]+ secs\)\.?").sub
_type = re.compile(rb"[\w.+-]+").fullmatch


def lists(data: Iterable[Any]) -> list[Any]:
    """Parse replies into nested lists of bytes, in which NIL is None."""
    stack: list[list[Any]] = [[]]
    for part in filter(None, data):
        line = part[0].rpartition(b"{")[0] if isinstance(part, tuple) else part
        for token in _tokens(line):
            if token == b"(":
                stack[-1].append(inner := list[Any]())
                stack.append(inner)
            elif token == b")":
                del stack[max(1, len(stack) - 1) :]
            elif token[:1] == b'"':
                stack[-1].append(re.sub(rb"\\(.)", rb"\1", token[1:-1]))
            else:
                stack[-1].append(None if token == b"NIL" else token)
        if isinstance(part, tuple):
            stack[-1].append(part[1])
    return stack[0]


def fetched(data: Iterable[Any]) -> dict[int, dict[bytes, Any]]:
    """Give each message's items by its UID. Any part of the message itself is named BODY."""
    found: dict[int, dict[bytes, Any]] = {}
    for reply in lists(data):
        if isinstance(reply, list):
            pairs = zip(reply[::2], reply[1::2], strict=False)
            items = {name.upper().partition(b"[")[0]: value for name, value in pairs}
            if b"UID" in items:  # without it, this is news of another client's change
                found.setdefault(int(items[b"UID"]), {}).update(items)
    return found


def reason(data: Iterable[Any]) -> str:
    """Give the words of a refusal, without the codes and timings that are meant for programs."""
    lines = (mime.decoded(line, None) for line in data if isinstance(line, bytes))
    return " ".join(dict.fromkeys(_noise("", line).strip() for line in lines))


def has_attachment(structure: list[Any]) -> bool:
    """Judge a BODYSTRUCTURE as the whole message would be judged, without fetching that."""
    return _has_attachment(_outline(structure, 0))


_has_attachment = lru_cache(2**10)(mime.has_attachment)


def _outline(part: list[Any], depth: int) -> bytes:
    """Write a message that has this structure and no content."""
    children = next((n for n, each in enumerate(part) if not isinstance(each, list)), len(part))
    if children:
        kind = _word(part[children] if children < len(part) else None)
        inner = part[:children] if depth < mime.MAX_DEPTH else []
        body = b"".join(b"\n--%d-\n%b" % (depth, _outline(each, depth + 1)) for each in inner)
        head = b'Content-Type: multipart/%b; boundary="%d-"\n' % (kind, depth)
        return head + body + b"\n--%d---\n" % depth
    maintype, subtype, parameters, identifier, *rest = part + [None] * 4
    if not subtype:  # RFC 2045 takes a type that can't be read for plain text
        maintype, subtype = b"text", b"plain"
    # The disposition's place depends on the type. It is the only pair among the rest.
    pairs = (each for each in rest if isinstance(each, list) and len(each) == 2)
    disposition, more = next(pairs, None) or (b"inline", ())
    names = [*(parameters or ())[::2], *(more or ())[::2]]
    named = any(name.lower().startswith((b"name", b"filename")) for name in names)
    return b"Content-Type: %b/%b\nContent-Disposition: %b%b\n%b\n" % (
        _word(maintype),
        _word(subtype),
        _word(disposition),
        b"; filename=x" * named,
        b"Content-ID: <x>\n" * bool(identifier),
    )


def _word(value: Any) -> bytes:
    return value if isinstance(value, bytes) and _type(value) else b"unknown"
