"""The messages of the open IMAP folder. What is fetched is kept, since a message never changes."""

import time
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from uptake.mail.boxes import base, headers, imap_replies
from uptake.mail.boxes.base import ANSWERED, FLAGGED, SEEN, MailError
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.imap_session import Session
from uptake.mail.boxes.matching import Content, Listing

FLAGS = {FLAGGED: "\\Flagged", ANSWERED: "\\Answered", SEEN: "\\Seen"}
FETCH_S = 8.0
"""How long a search goes on fetching. Asked again, it continues from where it stopped."""

_HEADERS = f"BODY.PEEK[HEADER.FIELDS ({' '.join(headers.FIELDS).upper()})]"
_HEADS_AT_ONCE, _BODIES_AT_ONCE = 500, 25


class Folder:
    """One folder under one UIDVALIDITY. It must be the session's open folder while it is used.

    A key is "UIDVALIDITY:UID". A message that has gone is left out of every answer.
    """

    def __init__(self, session: Session) -> None:
        self._session, self.validity = session, session.validity
        self.heads: dict[int, Head] = {}
        self.contents: dict[int, Content] = {}
        self._attachments: dict[int, bool] = {}

    def key(self, uid: int) -> str:
        """Name a message."""
        return f"{self.validity}:{uid}"

    def keys(self, uids: Iterable[int]) -> list[str]:
        """Name messages, the last to have arrived first."""
        return list(map(self.key, sorted(uids, reverse=True)))

    def uids(self, keys: Iterable[str]) -> list[int]:
        """Give the UIDs of those keys that are from this folder as it now is."""
        parts = (key.partition(":") for key in keys)
        return [int(uid) for validity, _, uid in parts if validity == self.validity]

    def search(self, *criteria: str, literal: str | None = None) -> set[int]:
        """Search. A `literal` ends the criteria, and can be any text."""
        charset = [] if literal is None or literal.isascii() else ["CHARSET", "UTF-8"]
        data = None if literal is None else literal.encode()
        found = self._session.uid("SEARCH", *charset, "UNDELETED", *criteria, literal=data)
        return set(map(int, b" ".join(filter(None, found)).split()))

    def flags(self, uids: Collection[int]) -> dict[int, str]:
        """Fetch the flags, and any headers that are still missing."""
        items = "FLAGS" if all(uid in self.heads for uid in uids) else f"FLAGS {_HEADERS}"
        found = {}
        for uid, fetched in self._fetch(uids, items, _HEADS_AT_ONCE, float("inf")):
            self._keep_head(uid, fetched)
            listed = {flag.decode(errors="replace").title() for flag in fetched.get(b"FLAGS", ())}
            if uid in self.heads and "\\Deleted" not in listed:
                found[uid] = "".join(letter for letter, flag in FLAGS.items() if flag in listed)
        return found

    def listing(self, uids: Collection[int], seconds: float | None = None) -> Listing:
        """Give the keys and headers of messages, the last to have arrived first."""
        missing = [uid for uid in uids if uid not in self.heads]
        for uid, fetched in self._fetch(missing, _HEADERS, _HEADS_AT_ONCE, seconds):
            self._keep_head(uid, fetched)
        ordered = sorted(self.heads.keys() & uids, reverse=True)
        return [(self.key(uid), self.heads[uid]) for uid in ordered]

    def read(self, uids: Collection[int]) -> dict[int, Content]:
        """Give what a search needs of the bodies."""
        missing = [uid for uid in uids if uid not in self.contents]
        whole = f"BODY.PEEK[]<0.{base.MAX_MAIL_BYTES}>"
        for uid, fetched in self._fetch(missing, whole, _BODIES_AT_ONCE):
            if data := fetched.get(b"BODY"):
                self.contents[uid] = Content.of(data)
        return {uid: self.contents[uid] for uid in uids if uid in self.contents}

    def with_attachments(self, uids: Collection[int]) -> set[int]:
        """Keep the messages that have an attachment."""
        missing = [uid for uid in uids if uid not in self._attachments]
        for uid, fetched in self._fetch(missing, "BODYSTRUCTURE", _HEADS_AT_ONCE):
            if structure := fetched.get(b"BODYSTRUCTURE"):
                self._attachments[uid] = imap_replies.has_attachment(structure)
        return {uid for uid in uids if self._attachments.get(uid)}

    def item(self, uid: int, request: str, name: bytes) -> Any:
        """Fetch one item of a message, which must still be there."""
        for _, fetched in self._fetch([uid], request, 1):
            if fetched.get(name):
                return fetched[name]
        raise MailError("vanished")

    def _keep_head(self, uid: int, fetched: dict[bytes, Any]) -> None:
        # For a message that another client has expunged, a server sends NIL or nothing.
        if data := fetched.get(b"BODY"):
            self.heads[uid] = headers.read(data)

    def _fetch(
        self, uids: Collection[int], items: str, at_once: int, seconds: float | None = None
    ) -> Iterator[tuple[int, dict[bytes, Any]]]:
        deadline = time.monotonic() + (FETCH_S if seconds is None else seconds)
        ordered = sorted(uids, reverse=True)
        for start in range(0, len(ordered), at_once):
            if start and time.monotonic() > deadline:
                left = len(ordered) - start
                raise MailError("not_indexed", f"{left:,} messages are still to be fetched")
            wanted = ordered[start : start + at_once]
            data = self._session.uid("FETCH", ",".join(map(str, wanted)), f"(UID {items})")
            found = imap_replies.fetched(data)
            yield from ((uid, found[uid]) for uid in wanted if uid in found)
