"""The flows that write: reply, forward and compose, with dictation, read-back and correction."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from uptake.grammars.language import Language
from uptake.mail import speakable
from uptake.mail.addressing import Addresser
from uptake.mail.boxes.base import DRAFTS, SENT, Mailbox, MailError, Outbox
from uptake.mail.boxes.headers import plain
from uptake.mail.browsing import Browser
from uptake.mail.changes import Changes
from uptake.mail.drafts import MAX_DRAFT, Draft, is_address
from uptake.mail.moves import YES_OR_NO, Flow, Move, Question, Say, Unable, agrees
from uptake.mail.references import words

_DICTATION = frozenset(("dictation", "end_dictation", "correct", "cancel", "unclear"))
_REVIEW = YES_OR_NO | {"send", "continue", "save", "correct", "spell", "cancel", "delete"}


class Writer:
    """Runs the flows that write mail.

    `drafts` are those that are neither sent nor saved. They are kept when the user turns to
    something else.
    """

    def __init__(
        self,
        mailbox: Mailbox,
        outbox: Outbox | None,
        sender: str | None,
        browser: Browser,
        changes: Changes,
        addresser: Addresser,
        language: Language,
    ) -> None:
        self._mailbox, self._outbox, self._sender = mailbox, outbox, sender
        self._browser, self._changes = browser, changes
        self._addresser, self._language = addresser, language
        self.drafts: list[Draft] = []

    def reply(self, move: Move) -> Flow[None]:
        """Answer a message's sender, or whom it names in Reply-To."""
        slots = dict(move.slots)
        if "recipient" in slots:
            slots.setdefault("sender", slots["recipient"])
        message = yield from self._browser.pick(replace(move, slots=slots), "reply")
        original = self._mailbox.load(message.folder, message.key)
        to = message.person if message.folder in (SENT, DRAFTS) else speakable.reply_to(original)
        if not is_address(to.address):
            yield Say("bad_address", person=to)
            to = yield from self._addresser.recipient(Move("reply"))
        subject = f"Re: {self._language.prefixes.sub('', message.subject)}"
        yield from self._write(Draft("reply", to, subject, [], message, original), move)

    def forward(self, move: Move) -> Flow[None]:
        """Pass a message on, with a note if one was said."""
        named = self._addresser.named(move)
        rest = tuple(word for word in move.rest if not (named and word in named.used))
        to_whom = self._addresser.naming(move)
        foreign = tuple(word for word in move.foreign if word not in to_whom)
        message = yield from self._browser.pick(
            replace(move, rest=rest, foreign=foreign), "forward"
        )
        original = self._mailbox.load(message.folder, message.key)
        if named and "recipient" not in move.slots and message.person in named.people:
            move = Move("forward")  # that name may only have said whose message it is
        to = yield from self._addresser.recipient(move)
        yield from self._write(
            Draft("forward", to, f"Fwd: {message.subject}", [], message, original), move
        )

    def compose(self, move: Move) -> Flow[None]:
        """Write a new message. Without a topic, its first words are its subject."""
        slots = dict(move.slots)
        if "sender" in slots:
            slots.setdefault("recipient", slots["sender"])
        move = replace(move, slots=slots)
        if "body" in slots and (named := self._addresser.named(move)):
            # In "tell Anna lunch is off", the grammar can't know where the name ends.
            heard = words(slots.get("recipient", ""))
            last = max(
                (n for n, word in enumerate(heard) if word in named.used), default=len(heard)
            )
            slots["body"] = " ".join([*heard[last + 1 :], slots["body"]])
        to = yield from self._addresser.recipient(move)
        subject = slots.get("topic", "")
        yield from self._write(Draft("compose", to, subject[:1].upper() + subject[1:]), move)

    def resume(self, _: Move) -> Flow[None]:
        """Go back to the latest unfinished draft."""
        if not self.drafts:
            raise Unable("no_draft")
        yield from self._review(self.drafts[-1])

    def leave(self) -> Flow[None]:
        """Offer to save each unfinished draft."""
        for draft in [each for each in self.drafts if each.pieces and each.saved != each.text]:
            if (yield from agrees(Say("save_before_leaving", draft=draft), "save")):
                yield self._save(draft, "saved")
        self.drafts.clear()

    def _write(self, draft: Draft, move: Move) -> Flow[None]:
        self.drafts = [*(each for each in self.drafts if each.pieces), draft]
        if body := move.slots.get("body"):
            draft.pieces.append(plain(body))
        elif draft.kind != "forward":
            yield from self._dictate(draft)
        yield from self._review(draft)

    def _dictate(self, draft: Draft) -> Flow[None]:
        say, maybe_the_end = Say("dictate", draft=draft), ""
        while True:
            move = yield Question("dictating", say, _DICTATION)
            say, text, answer = Say("dictate_on"), move.text, move.slots.get("answer")
            if maybe_the_end:
                if answer == "accept" or (move.act == "end_dictation" and "body" not in move.slots):
                    return
                draft.pieces.append(plain(maybe_the_end))
                maybe_the_end = ""
                if answer == "reject":
                    continue
            if move.act == "correct":
                del draft.pieces[-1 if move.slots.get("part") == "last" else 0 :]
                yield Say("scratched", draft=draft)
            elif move.act == "cancel":
                yield from self._discard(draft)
            elif len(draft.text) + len(text) > MAX_DRAFT:
                yield Say("draft_full")
                return
            elif move.act == "end_dictation" and move.exact:
                draft.pieces += filter(None, [plain(move.slots.get("body", ""))])
                if draft.pieces:
                    return
                say = Say("nothing_dictated")
            elif move.act == "end_dictation" and draft.pieces:
                say, maybe_the_end = Say("is_that_all"), text
            elif move.act != "unclear":
                draft.pieces.append(plain(text))

    def _review(self, draft: Draft) -> Flow[None]:
        """Read the draft back, and act on the answer.

        Only a plain yes straight after the read-back sends, and it sends once.
        """
        read_back = True
        while True:
            say = Say("read_back" if read_back else "what_to_change", draft=draft)
            move = yield Question("reviewing", say, _REVIEW, "send", dropped=Say("draft_kept"))
            if move.consent and read_back:
                if (yield from self._send(draft)):
                    return
                read_back = False
            elif move.act in ("accept", "send", "continue"):
                if read_back:
                    yield Say("plain_yes")
                read_back = True
            elif move.act == "save" and (move.exact or (yield from _meant("save"))):
                yield self._save(draft, "saved")
                return
            elif move.act in ("cancel", "delete"):
                yield from self._discard(draft)
                read_back = False
            else:
                read_back = move.act in ("correct", "spell") and (
                    yield from self._correct(draft, move)
                )

    def _correct(self, draft: Draft, move: Move) -> Flow[bool]:
        """Make a correction. Says whether anything changed."""
        slots, part = move.slots, move.slots.get("part")
        if move.act == "spell" or part == "recipient" or slots.keys() & {"recipient", "address"}:
            draft.to = yield from self._addresser.recipient(move)
        elif "old" in slots:
            if not draft.replace(slots["old"], slots["new"]):
                yield Say("no_such_words", text=slots["old"])
                return False
        elif "subject" in slots:
            draft.subject = plain(slots["subject"])
        elif part == "subject":
            said = yield Question("dictating", Say("dictate_subject"), _DICTATION)
            draft.subject = plain(said.text) if said.act == "dictation" else draft.subject
        elif "body" in slots and move.exact:
            draft.pieces.append(plain(slots["body"]))
        elif part == "last" and len(draft.pieces) > 1:
            draft.pieces.pop()
        elif part or (yield from agrees(Say("dictate_again"))):
            draft.pieces.clear()
            yield from self._dictate(draft)
        else:
            return False
        return True

    def _discard(self, draft: Draft) -> Flow[None]:
        """End the flow, unless the user wants to keep the words after all."""
        if not draft.pieces or (yield from agrees(Say("confirm_discard"), "delete")):
            self.drafts.remove(draft)
            if draft.pieces:
                self._changes.undoable.append(partial(self._recover, draft))
            raise Unable("discarded")

    def _recover(self, draft: Draft) -> Say:
        self.drafts.append(draft)
        return Say("draft_kept")

    def _save(self, draft: Draft, prompt: str) -> Say:
        if draft.saved != draft.text:
            self._mailbox.store(DRAFTS, draft.as_bytes(self._sender))
        self.drafts.remove(draft)
        return Say(prompt)

    def _send(self, draft: Draft) -> Flow[bool]:
        """Send the draft, and say whether it is now finished with."""
        if not (self._outbox and self._sender):
            yield self._save(draft, "saved_for_want_of_server")
            return True
        message = draft.as_bytes(self._sender)
        try:
            self._outbox.send(message, self._sender, draft.to.address)
        except MailError as error:
            return (yield from self._failed(draft, message, error))
        self.drafts.remove(draft)
        self._changes.undoable.append(partial(Say, "cannot_unsend"))
        yield Say("sent", draft=draft)
        try:
            self._mailbox.store(SENT, message)
        except MailError:
            yield Say("no_copy")
        return True

    def _failed(self, draft: Draft, message: bytes, error: MailError) -> Flow[bool]:
        yield Say(error.prompt)
        if draft.saved != draft.text:
            with suppress(MailError):
                self._mailbox.store(DRAFTS, message)
                draft.saved = draft.text
                yield Say("copy_in_drafts")
        if error.prompt != "maybe_sent":
            return False
        self.drafts.remove(draft)  # so that no "send it" can send it a second time
        if draft.saved != draft.text:
            yield Say("unsent", draft=draft)
        return True


def _meant(act: str) -> Flow[bool]:
    return agrees(Say("did_you_mean", act=act))
