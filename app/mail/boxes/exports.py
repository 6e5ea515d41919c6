"""What other mail programs note in a message's headers: its flags, its folders, that it is gone."""

import csv
from functools import lru_cache

from uptake.mail.boxes import headers
from uptake.mail.boxes.base import ANSWERED, ARCHIVE, FLAGGED, SEEN
from uptake.mail.boxes.folders import role_of
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.matching import folded

# The bits of X-Mozilla-Status and X-Mozilla-Status2.
_MOZILLA_FLAGS = {FLAGGED: 0x4, ANSWERED: 0x2, SEEN: 0x1}
_EXPUNGED, _DELETED_ON_SERVER = 0x8, 0x200000

# Gmail's labels that aren't folders. Takeout writes them in the account's language.
_UNREAD = {"unread", "lukematon", "lukemattomat", "oläst", "olästa"}
_STARRED = {"starred", "tähdellä merkitty", "tähdellä merkityt", "stjärnmärkt", "stjärnmärkta"}
_OTHER = {"opened", "avattu", "avatut", "öppnat", "öppnade", "important", "tärkeä", "viktigt"}
_OTHER_STARTS = ("category ", "luokka ", "kategori ", "imap_")


def from_thunderbird(head: Head) -> bool:
    """Say whether Thunderbird stored this message."""
    return b"x-mozilla-status" in head.fields


def from_takeout(head: Head) -> bool:
    """Say whether this message is as Google Takeout exported it."""
    return b"x-gmail-labels" in head.fields and not from_thunderbird(head)


def is_gone(head: Head) -> bool:
    """Say whether a message in an mbox is only waiting for the file to be compacted.

    The same goes for the dummy in which an IMAP server keeps its own data.
    """
    if from_thunderbird(head):
        return bool(
            _bits(head.field(b"x-mozilla-status")) & _EXPUNGED
            or _bits(head.field(b"x-mozilla-status2")) & _DELETED_ON_SERVER
        )
    return b"D" in head.field(b"x-status") or (
        b"x-imap" in head.fields and "FOLDER INTERNAL DATA" in head.subject
    )


def flags(head: Head) -> str:
    """Read a message's flags, as Thunderbird, Takeout or a Unix mail reader wrote them."""
    if from_thunderbird(head):
        bits = _bits(head.field(b"x-mozilla-status"))
        return "".join(flag for flag, bit in _MOZILLA_FLAGS.items() if bits & bit)
    if from_takeout(head):
        labels = set(map(folded, _labels(head.field(b"x-gmail-labels"))))
        return FLAGGED * bool(labels & _STARRED) + SEEN * labels.isdisjoint(_UNREAD)
    more = head.field(b"x-status")
    seen = b"R" in head.field(b"status")
    return FLAGGED * (b"F" in more) + ANSWERED * (b"A" in more) + SEEN * seen


def labelled_folders(head: Head) -> tuple[str, ...]:
    """List the folders of a message from Takeout. Gmail calls one that is in none archived."""
    found = (
        role_of(label) or label
        for label in _labels(head.field(b"x-gmail-labels"))
        if (name := folded(label)) not in _UNREAD | _STARRED | _OTHER
        and not name.startswith(_OTHER_STARTS)
    )
    return tuple(dict.fromkeys(found)) or (ARCHIVE,)


@lru_cache(2**10)
def _labels(value: bytes) -> list[str]:
    (row,) = csv.reader([headers.text(value)], skipinitialspace=True)
    return [label.strip() for label in row if label.strip()]


def _bits(value: bytes) -> int:
    try:
        return int(value, 16)
    except ValueError:
        return 0
