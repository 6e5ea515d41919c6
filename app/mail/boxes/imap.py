"""A mailbox on an IMAP server."""

import re
from collections.abc import Callable, Iterable, Sequence

from uptake.mail.boxes import headers, threads
from uptake.mail.boxes.base import (
    DRAFTS,
    INBOX,
    RECENT,
    Envelope,
    Mailbox,
    MailError,
    Person,
    Query,
    check_size,
)
from uptake.mail.boxes.folders import in_order
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.imap_folder import FLAGS, Folder
from uptake.mail.boxes.imap_search import Searcher
from uptake.mail.boxes.imap_session import Session
from uptake.mail.boxes.matching import Listing, folded
from uptake.mail.boxes.servers import Account

_LOOKED_THROUGH = 20  # of a folder's newest messages, for one that we have just put there


class Imap(Mailbox):
    """A mailbox on an IMAP server. The newest message is the last to have arrived in its folder.

    Folders are opened read-only except to change them, and bodies are fetched with PEEK.
    """

    def __init__(self, server: Account) -> None:
        """Connect and log in. Raises MailError."""
        self._session, self._searcher = Session(server), Searcher()
        self._folders: dict[str, Folder] = {}
        self._recent: dict[str, Listing] = {}
        self._newest: tuple[str, int] | None = None
        self._restored: set[str] = set()
        self._open(INBOX)

    def folders(self) -> list[str]:
        """Ask the server."""
        return in_order(self._session.folders())

    def find(self, query: Query) -> list[str]:
        """Search the folder as it now is."""
        folder = self._open(query.folder)
        return self._searcher.find(folder, query) if folder else []

    def envelopes(self, folder: str, keys: Sequence[str]) -> list[Envelope]:
        """Fetch the flags, and a few headers."""
        if not (keys and (opened := self._open(folder))):
            return []
        flags = opened.flags(uids := opened.uids(keys))
        return [
            opened.heads[uid].envelope(folder, opened.key(uid), flags[uid])
            for uid in uids
            if uid in flags
        ]

    def people(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List the senders of the recent messages, or any that have `hint` in a name or address."""
        return self._persons(folder, hint, ["FROM"], lambda head: [head.sender])

    def recipients(self, folder: str, hint: str = "") -> Sequence[Person]:
        """List the recipients in the same way."""
        return self._persons(folder, hint, ["TO", "CC"], lambda head: head.recipients)

    def subjects(self, folder: str) -> list[str]:
        """List the recent subjects."""
        return [head.subject for _, head in self._latest(folder)]

    def thread(self, folder: str, key: str) -> list[Envelope]:
        """Gather a thread, folder by folder."""
        opened, uid = self._message(folder, key)
        return threads.gather(self, (folder, key), opened.heads[uid], self._related)

    def arrivals(self) -> list[str]:
        """Look for UIDs above the highest so far. A connection that fell idle is made again."""
        self._recent = {INBOX: self._recent[INBOX]} if INBOX in self._recent else {}
        if not (inbox := self._open(INBOX)):
            return []
        validity, highest = self._newest or ("", 0)
        known = validity == inbox.validity
        uids = inbox.search("UID", f"{highest + 1}:*" if known else "1:*")
        self._newest = inbox.validity, max(*uids, highest if known else 0, 0)
        fresh = inbox.keys(uid for uid in uids if uid > highest) if known else []
        if fresh or not known:
            self._recent.pop(INBOX, None)
            self._latest(INBOX)
        return [key for key in fresh if key not in self._restored]

    def load(self, folder: str, key: str) -> bytes:
        """Fetch the message, unless it is too large."""
        opened, uid = self._message(folder, key)
        check_size(int(opened.item(uid, "RFC822.SIZE", b"RFC822.SIZE")))
        return bytes(opened.item(uid, "BODY.PEEK[]", b"BODY"))

    def move(self, folder: str, key: str, to: str) -> str | None:
        """Move by UID. Without MOVE, the original is deleted only once it has been copied."""
        session = self._session
        opened, uid = self._message(folder, key, write=True)
        if to == folder:
            return key
        can_move = "MOVE" in session.capabilities
        session.uid("MOVE" if can_move else "COPY", str(uid), session.name(to))
        with session.client() as client:
            copied = (client.response("COPYUID")[1][-1] or b"").decode().split()
        if not can_move:
            self._delete(uid)
        self._recent.pop(to, None)
        told = len(copied) == 3
        moved = f"{copied[0]}:{copied[2]}" if told else self._key_of(opened.heads[uid], to)
        if moved and to == INBOX:
            self._restored.add(moved)
        return moved

    def flag(self, folder: str, key: str, flag: str, on: bool) -> None:
        """Store one flag."""
        _, uid = self._message(folder, key, write=True)
        change = "+FLAGS.SILENT" if on else "-FLAGS.SILENT"
        self._session.uid("STORE", str(uid), change, f"({FLAGS[flag]})")

    def store(self, folder: str, message: bytes) -> str | None:
        """Append the message, as read."""
        flags = "(\\Seen \\Draft)" if folder == DRAFTS else "(\\Seen)"
        self._open(folder)
        with self._session.client() as client:
            answer = client.append(self._session.name(folder), flags, None, message)
            (said,) = self._session.checked(answer)[-1:]
        self._recent.pop(folder, None)
        if found := re.search(rb"APPENDUID (\d+) (\d+)", said or b""):
            return f"{int(found[1])}:{int(found[2])}"
        return self._key_of(headers.read(message), folder)

    def discard_draft(self, key: str) -> None:
        """Expunge the draft, and nothing else."""
        drafts = self._open(DRAFTS, write=True)
        for uid in drafts.uids([key]) if drafts else ():
            self._delete(uid)
            if "UIDPLUS" not in self._session.capabilities:
                deleted = b" ".join(filter(None, self._session.uid("SEARCH", "DELETED"))).split()
                if deleted == [b"%d" % uid]:
                    with self._session.client() as client:
                        self._session.checked(client.expunge())
        self._recent.pop(DRAFTS, None)

    def close(self) -> None:
        """Close the connection."""
        self._session.close()

    def _open(self, folder: str, write: bool = False) -> Folder | None:
        if not self._session.open(folder, write):
            return None
        if folder not in self._folders or self._folders[folder].validity != self._session.validity:
            self._folders[folder] = Folder(self._session)
        return self._folders[folder]

    def _message(self, folder: str, key: str, write: bool = False) -> tuple[Folder, int]:
        """Open a message's folder, and make sure that the key still names that message."""
        opened = self._open(folder, write)
        for uid in opened.flags(opened.uids([key])) if opened else ():
            return self._folders[folder], uid
        raise MailError("vanished")

    def _delete(self, uid: int) -> None:
        """Without UIDPLUS a message is only flagged as deleted, as EXPUNGE would take others."""
        self._session.uid("STORE", str(uid), "+FLAGS.SILENT", "(\\Deleted)")
        if "UIDPLUS" in self._session.capabilities:
            self._session.uid("EXPUNGE", str(uid))

    def _key_of(self, head: Head, folder: str) -> str | None:
        """Find a message that has just come to a folder, by its Message-ID and other headers."""
        try:
            opened = self._open(folder)
            newest = opened.listing(sorted(opened.search())[-_LOOKED_THROUGH:]) if opened else []
        except MailError:
            return None  # the change was made all the same
        return next((key for key, each in newest if _naming(each) == _naming(head)), None)

    def _related(self, folder: str, ids: set[bytes], topics: set[str]) -> Listing:
        opened = self._open(folder)
        return self._searcher.related(opened, ids, topics) if opened else []

    def _persons(
        self, folder: str, hint: str, fields: list[str], of: Callable[[Head], Iterable[Person]]
    ) -> list[Person]:
        if hint:
            opened = self._open(folder)
            listing = self._searcher.naming(opened, fields, hint) if opened else []
        else:
            listing = self._latest(folder)
        everyone = dict.fromkeys([person for _, head in listing for person in of(head)])
        part = folded(hint)
        return [each for each in everyone if part in folded(f"{each.name} {each.address}")]

    def _latest(self, folder: str) -> Listing:
        if folder not in self._recent:
            opened = self._open(folder)
            newest = sorted(opened.search())[-RECENT:] if opened else []
            self._recent[folder] = opened.listing(newest, float("inf")) if opened else []
        return self._recent[folder]


def _naming(head: Head) -> tuple[bytes, Person, str, float]:
    return head.id, head.sender, head.subject, head.time
