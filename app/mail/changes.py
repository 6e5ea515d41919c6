"""The flows that change messages: delete, mark, and undo."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from uptake.mail.boxes.base import FLAGGED, SEEN, TRASH, Envelope, Mailbox, MailError, Query
from uptake.mail.browsing import Browser
from uptake.mail.moves import A_CHOICE, YES_OR_NO, Flow, Move, Question, Say, Unable, agrees
from uptake.mail.references import Search

MOST_AT_ONCE = 200
FLAGS = {
    "read": (SEEN, True),
    "unread": (SEEN, False),
    "flagged": (FLAGGED, True),
    "unflagged": (FLAGGED, False),
}

Undo = Callable[[], Say]


class Changes:
    """Runs the flows that change messages.

    `undoable` has a way to undo each of the latest changes, the newest last.
    """

    def __init__(self, mailbox: Mailbox, browser: Browser) -> None:
        self._mailbox, self._browser = mailbox, browser
        self.undoable: deque[Undo] = deque(maxlen=100)

    def delete(self, move: Move) -> Flow[None]:
        """Name what is to go, and move it to Trash on a plain yes. Trash is never emptied."""
        while True:
            if not move.exact and move.slots.get("folder") == TRASH:  # "it can go in the trash"
                move = replace(move, slots={k: v for k, v in move.slots.items() if k != "folder"})
            messages, search = yield from self._targets(move, "delete")
            if messages[0].folder == TRASH:
                raise Unable("in_trash")
            say = Say("confirm_delete", message=messages[0], count=len(messages), search=search)
            takes, kept = YES_OR_NO | {"inform", "delete", "continue"}, Say("not_deleted")
            while True:
                move = yield Question("confirming", say, takes, "delete", dropped=kept)
                if move.consent:
                    yield from self._trash(messages)
                    return
                if move.act == "reject":
                    yield kept
                    return
                if move.act != "accept" and (move.rest or move.slots):
                    break  # "no, the second one"
                yield Say("plain_yes")

    def mark(self, move: Move) -> Flow[None]:
        """Set or clear a flag. Unless the request was word for word a command, it asks first."""
        exact, slots = move.exact, dict(move.slots)
        if not exact and slots.get("flag") == "unread":
            slots.pop("status", None)  # the word can't be both the flag and a filter
        messages, search = yield from self._targets(replace(move, slots=slots), "mark")
        while (name := move.slots.get("flag")) is None:
            move = yield Question(
                "choosing", Say("which_flag"), A_CHOICE | {"read", "mark", "list"}
            )
        facts = {"message": messages[0], "count": len(messages), "search": search, "flag": name}
        if (len(messages) > 1 or not exact) and not (
            yield from agrees(Say("confirm_mark", **facts))
        ):
            raise Unable("cancelled")
        flag, on = FLAGS[name]
        changed: list[Envelope] = []
        self.undoable.append(partial(self._unmark, changed, flag, on))
        for message in messages:
            if (flag in message.flags) != on:
                self._mailbox.flag(message.folder, message.key, flag, on)
                changed.append(message)
        yield Say("marked", **facts)

    def undo(self, move: Move) -> Flow[None]:
        """Take back the latest change. If that fails, it can be tried again."""
        if not self.undoable:
            raise Unable("nothing_to_undo")
        if not move.exact and not (yield from agrees(Say("did_you_mean", act="undo"))):
            raise Unable("try_again")
        say = self.undoable[-1]()
        self.undoable.pop()
        yield say

    def _targets(self, move: Move, act: str) -> Flow[tuple[list[Envelope], Search | None]]:
        if "every" not in move.slots:
            return [(yield from self._browser.pick(move, act))], None
        search = yield from self._browser.every(move, act)
        if len(search.keys) > MOST_AT_ONCE:
            raise Unable("too_many", count=len(search.keys), limit=MOST_AT_ONCE)
        if not (messages := self._mailbox.envelopes(search.query.folder, search.keys)):
            raise MailError("vanished")
        return messages, search

    def _trash(self, messages: Sequence[Envelope]) -> Flow[None]:
        moved: list[tuple[Envelope, str | None]] = []
        try:
            for message in messages:
                moved.append((message, self._mailbox.move(message.folder, message.key, TRASH)))
                self._browser.forget(message)
        except MailError as error:
            if not moved:
                raise
            yield Say(error.prompt)
        self.undoable.append(partial(self._restore, moved))
        yield Say("deleted", count=len(moved))

    def _restore(self, moved: list[tuple[Envelope, str | None]]) -> Say:
        restored = []
        while moved:
            was, key = moved[-1]
            if key := key or self._same(was, TRASH):
                found = self._mailbox.envelopes(TRASH, [key])
                if found and (key := self._mailbox.move(TRASH, key, was.folder) or self._same(was)):
                    restored.append(self._mailbox.envelope(was.folder, key))
                    self._browser.restore(was, restored[-1])
            moved.pop()
        if not restored:
            return Say("vanished")
        return Say("restored", message=restored[0], count=len(restored))

    def _same(self, was: Envelope, folder: str | None = None) -> str | None:
        """Find a message that a server moved without saying its new key."""
        folder = folder or was.folder
        latest = self._mailbox.find(Query(folder))[:MOST_AT_ONCE]
        for each in self._mailbox.envelopes(folder, latest):
            if (each.subject, each.date) == (was.subject, was.date):
                return each.key
        return None

    def _unmark(self, changed: list[Envelope], flag: str, on: bool) -> Say:
        for message in changed:
            if self._mailbox.envelopes(message.folder, [message.key]):
                self._mailbox.flag(message.folder, message.key, flag, not on)
        return Say("unmarked")
