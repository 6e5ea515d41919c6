"""Keep each draft in Drafts as it is written, so that no end of the process can lose it.

A new version is stored before the old one is discarded. A stored draft has a status: it is being
WRITTEN, the user has SAVED it, its SENDING has begun, or the user has been told that it is UNSURE
whether it went. One of the last two is never sent again.
"""

from contextlib import suppress

from uptake.mail.boxes import headers
from uptake.mail.boxes.base import DRAFTS, SENT, TRASH, Mailbox, MailError, Query
from uptake.mail.writing import drafts
from uptake.mail.writing.drafts import Draft

WRITTEN, SAVED, SENDING, UNSURE = "written", "saved", "sending", "unsure"
_LATEST = 6  # messages of a folder, among which an interrupted draft is looked for


class Keeper:
    """Keeps drafts in one mailbox."""

    def __init__(self, mailbox: Mailbox, sender: str | None) -> None:
        self._mailbox, self._sender = mailbox, sender

    def keep(self, draft: Draft, status: str = WRITTEN) -> None:
        """Store a draft's present version, unless it is there already. Raises MailError."""
        # A draft that is only listened to stays as the user, or another program, saved it.
        as_good = status == draft.status or (
            status in (WRITTEN, SAVED) and draft.status in ("", SAVED)
        )
        if draft.stored == draft.now and as_good and self._is_there(draft):
            return
        draft.revision += 1
        key = self._mailbox.store(DRAFTS, draft.as_bytes(self._sender, status))
        with suppress(MailError):  # an old version that stays is cleared away in the next run
            self.drop(draft)
        draft.key, draft.stored, draft.status, draft.formatted = key, draft.now, status, False

    def drop(self, draft: Draft, to_trash: bool = False) -> None:
        """Remove the stored copy. One with formatting goes to Trash, since ours have none."""
        if draft.key and not (to_trash or draft.formatted):
            self._mailbox.discard_draft(draft.key)
        elif draft.key and self._is_there(draft):
            self._mailbox.move(DRAFTS, draft.key, TRASH)
        draft.key = draft.stored = None
        draft.formatted = False

    def open(self, key: str) -> Draft:
        """Read a stored draft. Raises MailError."""
        return Draft.reopened(self._mailbox.load(DRAFTS, key), key)

    def may_have_gone(self, draft: Draft) -> bool:
        """Say whether this or another dialogue has begun to send a draft."""
        if draft.status in (SENDING, UNSURE):
            return True
        if not draft.key or self._is_there(draft):
            return False
        others = self._versions(SENT, draft.id) + self._versions(DRAFTS, draft.id)
        return any(drafts.status(data)[0] not in (WRITTEN, SAVED) for _, data in others)

    def interrupted(self) -> Draft | None:
        """Find the latest draft that an earlier run left unfinished, and tidy up after that run."""
        for key, data in self._latest(DRAFTS):
            if drafts.status(data)[0] not in (WRITTEN, SENDING):
                continue
            identifier = f"<{headers.read(data).id.decode(errors='replace')}>"
            versions = self._versions(DRAFTS, identifier) or [(key, data)]
            *older, (key, data) = sorted(versions, key=lambda each: drafts.status(each[1])[1])
            sent = self._versions(SENT, identifier)
            for stale, _ in [*older, *[(key, data)] * bool(sent)]:
                self._mailbox.discard_draft(stale)
            if not sent and (draft := Draft.reopened(data, key)).status in (WRITTEN, SENDING):
                return draft
        return None

    def _is_there(self, draft: Draft) -> bool:
        return not draft.key or bool(self._mailbox.envelopes(DRAFTS, [draft.key]))

    def _versions(self, folder: str, identifier: str) -> list[tuple[str, bytes]]:
        return [
            (key, data)
            for key, data in self._latest(folder)
            if drafts.identifiers([headers.read(data).id]) == [identifier]
        ]

    def _latest(self, folder: str) -> list[tuple[str, bytes]]:
        found = []
        for key in self._mailbox.find(Query(folder))[:_LATEST]:
            with suppress(MailError):  # it has gone, or is too large to be one of ours
                found.append((key, self._mailbox.load(folder, key)))
        return found
