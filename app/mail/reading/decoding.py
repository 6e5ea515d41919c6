"""Turn the bytes of a text part into the text that its sender wrote."""

import codecs
import re
from contextlib import suppress
from typing import cast

import webencodings

_NOT_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}?charset=[\"' ]?([\w-]+)", re.IGNORECASE)


def decoded(data: bytes, label: str | None) -> str:
    """Decode text by its charset label, as the WHATWG Encoding Standard says. It never fails.

    Python's codecs serve for labels that only mail uses, such as UTF-7. Text with no usable label
    is UTF-8 if it is valid as that, and otherwise Windows-1252.
    """
    with suppress(LookupError, ValueError):
        encoding = webencodings.lookup(label or "")
        if encoding and encoding.name != "replacement":
            return cast(str, webencodings.decode(data, encoding)[0])
        if label and codecs.lookup(label).name not in _NOT_CHARSETS:
            return data.decode(label, "replace").encode(errors="replace").decode()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return decoded(data, "windows-1252")


def declared_in(html: bytes) -> str | None:
    """Give the charset label in a page's meta tag."""
    found = _META_CHARSET.search(html, 0, 4096)
    return found[1].decode() if found else None


def unflowed(text: str, delete_space: bool) -> str:
    """Join the lines that the sender's program wrapped, as RFC 3676 says.

    A ">" that isn't a quotation mark keeps a space before it.
    """
    joined: list[str] = []
    flowing = None
    for line in text.splitlines():
        quotes = len(line) - len(line.lstrip(">"))
        words = line[quotes:].removeprefix(" ")
        if quotes != flowing or words == "-- ":
            joined.append("\n" + ">" * quotes + " " * bool(quotes or words.startswith(">")))
        flowing = quotes if words.endswith(" ") and words != "-- " else None
        joined.append(words[:-1] if delete_space and flowing is not None else words)
    return "".join(joined)[1:]
