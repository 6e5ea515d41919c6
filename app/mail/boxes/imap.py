"""A mailbox on an IMAP server, which does the searching. A key is "UIDVALIDITY:UID"."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from imap_tools import AND

from uptake.mail.boxes import headers
from uptake.mail.boxes.base import (
    DRAFTS,
    FLAGGED,
    INBOX,
    RECENT,
    SEEN,
    SENT,
    Envelope,
    Mailbox,
    MailError,
    Person,
    Query,
    check_size,
)
from uptake.mail.boxes.imap_session import Session, checked
from uptake.mail.boxes.servers import Account

_FLAGS = {SEEN: "\\Seen", FLAGGED: "\\Flagged"}
_HEADERS = "(UID FLAGS BODY.PEEK[HEADER.FIELDS (FROM TO SUBJECT DATE)])"
_UID = re.compile(rb"\bUID (\d+)")
_FLAG_LIST = re.compile(rb"FLAGS \(([^)]*)\)")
_HINTED = 200


class Imap(Mailbox):
    """A mailbox on an IMAP server.

    Folders are opened read-only except to change them, and bodies are fetched with PEEK.
    """

    def __init__(self, server: Account) -> None:
        """Connect and log in. Raises MailError."""
        self._session = Session(server)
        self._session.open(INBOX)
        self._recent: dict[str, list[Envelope]] = {}
        self._people: dict[str, list[Person]] = {}
        self._newest: tuple[str, int] | None = None
        self._hinted: tuple[str, str, list[str]] | None = None
        self._restored: set[str] = set()

    def find(self, query: Query) -> list[str]:
        """Search on the server. The newest is the last to have arrived."""
        dates = _day("SENTSINCE", query.since) + _day("SENTBEFORE", query.before)
        criteria = ["UNDELETED", *["UNSEEN"] * query.unread, *dates]
        # A server matches any part of the header, so hannah@ would be found for annah@.
        searches = [self._by_address(query.folder, criteria, a) for a in query.addresses]
        found = [set().union(*searches)] if searches else []
        found += [self._search(query.folder, [*criteria, "SUBJECT"], word) for word in query.words]
        uids = set.intersection(*found) if found else self._search(query.folder, criteria)
        return self._keys(uids)

    def envelopes(self, folder: str, keys: Sequence[str]) -> list[Envelope]:
        """Fetch a few headers, and the flags."""
        if not (keys and self._session.open(folder)):
            return []
        prefix = f"{self._session.validity}:"
        uids = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
        found = {}
        data = self._session.uid("FETCH", ",".join(uids), _HEADERS) if uids else []
        for part, after in zip(data, [*data[1:], b""], strict=False):
            if isinstance(part, tuple) and part[1].strip():
                line = part[0] + (after if isinstance(after, bytes) else b"")
                uid, flags = _UID.search(line), _FLAG_LIST.search(line)
                if uid and flags and "\\Deleted" not in (listed := flags[1].decode().split()):
                    key = prefix + uid[1].decode()
                    letters = "".join(sorted(k for k, flag in _FLAGS.items() if flag in listed))
                    found[key] = headers.read(part[1]).envelope(folder, key, letters)
        return [found[key] for key in keys if key in found]

    def people(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List the people in the recent messages, or in the latest that have `hint` in the name."""
        if hint:
            keys = self._keys(self._search(folder, ["UNDELETED", _party(folder)], hint))
            self._hinted = (folder, hint, keys) if 0 < len(keys) <= _HINTED else None
            return list(dict.fromkeys(e.person for e in self.envelopes(folder, keys[:_HINTED])))
        if folder not in self._people:
            self._people[folder] = list(dict.fromkeys(e.person for e in self._latest(folder)))
        return self._people[folder]

    def subjects(self, folder: str) -> list[str]:
        """List the recent subjects."""
        return [envelope.subject for envelope in self._latest(folder)]

    def arrivals(self) -> list[str]:
        """Look for UIDs above the highest so far. A connection that fell idle is made again."""
        self._hinted = None
        with suppress(MailError), self._session.client() as client:
            client.noop()
        self._session.open(INBOX)
        validity, highest = self._newest or ("", 0)
        known = validity == self._session.validity
        uids = self._search(INBOX, ["UID", f"{highest + 1}:*" if known else "*"])
        self._newest = self._session.validity, max(*uids, highest if known else 0, 0)
        fresh = self._keys({uid for uid in uids if uid > highest}) if known else []
        if fresh or not known:
            self._forget(INBOX)
            self.people(INBOX)
        return [key for key in fresh if key not in self._restored]

    def load(self, folder: str, key: str) -> bytes:
        """Fetch the message, unless it is too large."""
        uid = self._uid(folder, key)
        for line in filter(None, self._session.uid("FETCH", uid, "(RFC822.SIZE)")):
            if size := re.search(rb"RFC822\.SIZE (\d+)", line):
                check_size(int(size[1]))
        for part in self._session.uid("FETCH", uid, "(BODY.PEEK[])"):
            if isinstance(part, tuple):
                return bytes(part[1])
        raise MailError("vanished")

    def move(self, folder: str, key: str, to: str) -> str | None:
        """Move by UID. Without MOVE or UIDPLUS, the original is only flagged as deleted."""
        session = self._session
        uid, target = self._uid(folder, key, write=True), session.name(to)
        can_move = "MOVE" in session.capabilities
        session.uid("MOVE" if can_move else "COPY", uid, target)
        with session.client() as client:
            copied = (client.response("COPYUID")[1][-1] or b"").decode().split()
        if not can_move:
            session.uid("STORE", uid, "+FLAGS.SILENT", "(\\Deleted)")
            if "UIDPLUS" in session.capabilities:
                session.uid("EXPUNGE", uid)
        self._hinted = None
        if to != INBOX:
            self._forget(to)
        if len(copied) != 3:
            return None
        moved = f"{copied[0]}:{copied[2]}"
        if to == INBOX:
            self._restored.add(moved)
        return moved

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Store one flag."""
        change = "+FLAGS.SILENT" if on else "-FLAGS.SILENT"
        self._session.uid("STORE", self._uid(folder, key, write=True), change, f"({_FLAGS[flag]})")

    def store(self, folder: str, message: bytes) -> None:
        """Append the message, as read."""
        flags = "(\\Seen \\Draft)" if folder == DRAFTS else "(\\Seen)"
        with self._session.client() as client:
            checked(client.append(self._session.name(folder), flags, None, message))
        self._forget(folder)

    def close(self) -> None:
        """Close the connection."""
        self._session.close()

    def _uid(self, folder: str, key: str, write: bool = False) -> str:
        self.envelope(folder, key)
        self._session.open(folder, write)
        validity, _, uid = key.partition(":")
        if validity != self._session.validity:
            raise MailError("vanished")
        return uid

    def _search(self, folder: str, criteria: list[str], text: str | None = None) -> set[int]:
        """Search. `text` ends the criteria, and goes as a literal, which can hold no command."""
        if not self._session.open(folder):
            return set()
        literal = None if text is None else headers.plain(text).encode()
        charset = [] if text is None or text.isascii() else ["CHARSET", "UTF-8"]
        found = self._session.uid("SEARCH", *charset, *criteria, literal=literal)
        return set(map(int, b" ".join(filter(None, found)).split()))

    def _by_address(self, folder: str, criteria: list[str], address: str) -> set[int]:
        if self._hinted and self._hinted[0] == folder and self._hinted[1] in address:
            # This turn's search for the hint found them all, so the server needn't look again.
            criteria = [
                "UID",
                ",".join(key.partition(":")[2] for key in self._hinted[2]),
                *criteria,
            ]
        uids = self._search(folder, [*criteria, _party(folder)], address)
        longer = {p.address for p in self.people(folder) if address in p.address} - {address}
        for other in longer:
            uids -= self._search(folder, [_party(folder)], other)
        return uids

    def _keys(self, uids: set[int]) -> list[str]:
        validity = self._session.validity
        return [f"{validity}:{uid}" for uid in sorted(uids, reverse=True)]

    def _latest(self, folder: str) -> list[Envelope]:
        if folder not in self._recent:
            self._recent[folder] = self.envelopes(folder, self.find(Query(folder))[:RECENT])
        return self._recent[folder]

    def _forget(self, folder: str) -> None:
        self._recent.pop(folder, None)
        self._people.pop(folder, None)


def _party(folder: str) -> str:
    return "TO" if folder in (SENT, DRAFTS) else "FROM"


def _day(name: str, day: date | None) -> list[str]:
    return [name, str(AND(date=day)).strip("()").removeprefix("ON ")] if day else []
