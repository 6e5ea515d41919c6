"""The names of folders: which one is Trash, Sent and so on, and how a name is stored."""

import base64
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from uptake.mail.boxes.base import (
    ARCHIVE,
    DRAFTS,
    FOLDERS,
    INBOX,
    JUNK,
    SENT,
    TRASH,
    MailError,
    plain,
)
from uptake.mail.boxes.matching import folded

T = TypeVar("T")

# In English, Finnish and Swedish. Where a mailbox has several, the earlier one takes the role.
_USUAL_NAMES = {
    INBOX: "inbox, saapuneet, postilaatikko, inkorg, inkorgen",
    TRASH: "trash, deleted items, deleted messages, deleted, bin, roskakori, poistetut, "
    "poistetut viestit, papperskorg, papperskorgen, borttaget, borttagna objekt",
    DRAFTS: "drafts, draft, luonnokset, luonnos, utkast",
    SENT: "sent, sent items, sent messages, sent mail, sent-mail, lähetetyt, lähetetyt viestit, "
    "skickat, skickade, skickade objekt, skickade meddelanden",
    ARCHIVE: "archive, archives, archived, arkisto, arkistot, arkistoitu, arkiv, arkiverade",
    JUNK: "junk, spam, junk e-mail, junk email, junk mail, bulk mail, bulk, roskaposti, "
    "skräppost, skräp",
}
_ROLES = {name: role for role, names in _USUAL_NAMES.items() for name in names.split(", ")}
_RANKS = {name: rank for rank, name in enumerate(_ROLES)}
_PROVIDER = re.compile(r"^\[(Gmail|Google Mail)\][/.]")
_UNDER_INBOX = re.compile(r"^inbox/", re.IGNORECASE)


def role_of(name: str) -> str | None:
    """Give the role that a folder of this name usually has, if any."""
    return _ROLES.get(_bare(name))


def named(places: Mapping[str, T], marked: Mapping[str, str] | None = None) -> dict[str, T]:
    """Rename a mailbox's folders, so that each role goes by its constant.

    `places` is by the names that a mail program shows. `marked` gives the folder of any role that
    the mailbox itself declares.
    """
    roles = dict(marked or {})
    for name in sorted(places, key=lambda name: _RANKS.get(_bare(name), 0)):
        if (role := role_of(name)) and name not in roles.values():
            roles.setdefault(role, name)
    renamed = {role: places[name] for role, name in roles.items()}
    for name, place in places.items():
        if name not in roles.values():
            shown = plain(_PROVIDER.sub("", name))
            shown = shown.title() if shown in FOLDERS else shown
            while shown in renamed:
                shown += " 2"
            renamed[shown] = place
    return renamed


def in_order(names: Iterable[str]) -> list[str]:
    """Sort folders: the inbox, which is always there, the other roles, and then the rest."""
    present = {INBOX, *names}
    return [role for role in FOLDERS if role in present] + sorted(present - {*FOLDERS})


def new_name(folder: str) -> list[str]:
    """Give the parts of the name under which to make a folder. Refuses one that isn't safe."""
    parts = [folder.title()] if folder in FOLDERS else folder.split("/")
    if not all(part and part[0] != "." and part.isprintable() for part in parts):
        raise MailError("file_error", f"{folder!r} can't be the name of a folder")
    return parts


def from_utf7(name: str) -> str:
    """Read IMAP's modified UTF-7, in which Maildir++ also keeps names. Other text is unchanged."""

    def letters(found: re.Match[str]) -> str:
        with suppress(ValueError):
            return base64.b64decode(found[1] + "==", b"+,").decode("utf-16-be") or "&"
        return found[0]

    return re.sub(r"&([A-Za-z0-9+,]*)-", letters, name)


def to_utf7(name: str) -> str:
    """Write IMAP's modified UTF-7."""

    def escaped(found: re.Match[str]) -> str:
        return f"&{base64.b64encode(found[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return re.sub(r"[^ -~]+", escaped, name.replace("&", "&-"))


def _bare(name: str) -> str:
    return folded(_UNDER_INBOX.sub("", _PROVIDER.sub("", name)))
