"""The flows that list and read mail, which change nothing."""

from collections import deque

from uptake.grammars.language import Language
from uptake.mail.boxes.base import INBOX, Envelope, Mailbox, MailError, Query
from uptake.mail.finding.listing import Listing, Ref, ref
from uptake.mail.finding.picking import Picker
from uptake.mail.moves import Flow, Move, Question, Say, Unable, agrees, named
from uptake.mail.reading import speakable
from uptake.mail.requests.labels import UNKNOWN

_GO_ON = frozenset(("accept", "reject", "backchannel", "continue", "unclear", "thanks"))


class Browser:
    """Runs the flows that list and read, and remembers where a reading stopped."""

    def __init__(
        self, mailbox: Mailbox, listing: Listing, picker: Picker, language: Language
    ) -> None:
        self._mailbox, self._listing, self._picker = mailbox, listing, picker
        self._language = language
        self._reading: Ref | None = None
        self._pieces: deque[str] = deque()
        self._after: list[Say] = []

    def overview(self) -> Say:
        """Say what is in the inbox."""
        listing = self._listing
        listing.show(listing.folder(INBOX))
        refs, unread = listing.search.refs, len(self._mailbox.find(Query(unread=True)))
        listing.focus = next(iter(listing.envelopes(refs[:1])), None)
        return Say("overview", count=len(refs), unread=unread, message=listing.focus)

    def find(self, move: Move) -> Flow[None]:
        """Count the messages that fit, and list them."""
        request, listing = move.request, self._listing
        if request.describes or request.has("many", "them"):
            search = yield from self._picker.search(request, "search")
        else:
            if unknown := request.words(UNKNOWN):
                yield Say("passed_over", text=named(unknown))
            search = listing.folder(INBOX)
        if search.selector.thread and search.refs:
            search = yield from self._picker.some(request, "read")
        listing.show(search.elsewhere or search)
        listing.asked_for = True
        yield Say("found", count=(count := len(search.refs)), search=search)
        if search.elsewhere:
            yield Say("elsewhere", search=search.elsewhere)
            listing.focus = listing.at(0) if len(listing.search.refs) == 1 else None
        if not count:
            raise Unable  # so that "and delete it" has nothing to go on with
        if request.has("count"):
            listing.chosen, listing.focus = search.refs, listing.at(0) if count == 1 else None
            if (yield from agrees(Say("offer_list", count=count), offer=True)):
                yield from self._offer() if count == 1 else self._pages()
        else:
            yield from self._offer() if count == 1 else self._pages()

    def read(self, move: Move) -> Flow[None]:
        """Read a message from its start, or several one after another."""
        search = yield from self._picker.some(move.request, "read")
        if len(refs := search.refs) > 1:
            if search.selector.thread or not {*refs} <= {*self._listing.search.refs}:
                self._listing.show(search)
            yield Say(
                "thread" if search.selector.thread else "found", count=len(refs), search=search
            )
        for number, each in enumerate(refs, 1):
            heard = yield from self._read(self._listing.visit(each), move.request.has("whole"))
            if not heard:
                return
            if number == len(refs):
                self._listing.chosen = refs if number > 1 else None
                yield Say("end_of_message")
                return
            say = Say("more_messages", count=len(refs) - number)
            answer = yield Question("reading", say, _GO_ON | {"next"}, offer=True)
            if answer.act in ("reject", "thanks"):
                return

    def step(self, move: Move) -> Flow[None]:
        """Read the next or the previous message."""
        if not move.exact and move.request.has("place") and move.request.describes:
            yield from self.read(move)  # "the next one from Anna"
        elif not (message := self._listing.neighbour(-1 if move.act == "previous" else 1)):
            raise Unable(f"no_{move.act}")
        elif (yield from self._read(message)):
            yield Say("end_of_message")

    def go_on(self, _: Move) -> Flow[None]:
        """Take up the reading or the listing where it stopped, or else read the next message."""
        listing = self._listing
        if self._pieces and listing.focus and ref(listing.focus) == self._reading:
            if (yield from self._read_on()):
                yield Say("end_of_message")
        elif listing.place < 0 and 0 < listing.listed < len(listing.search.refs):
            yield from self._pages()
        else:
            yield from self.step(Move("next"))

    def letter(self, message: Envelope, whole: bool = False) -> speakable.Letter:
        """Load a message, and make it speakable."""
        try:
            data = self._mailbox.load(message.folder, message.key)
        except MailError as error:
            raise MailError("broken") if error.prompt == "file_error" else error from None
        return speakable.letter(data, self._language, whole)

    def _offer(self) -> Flow[None]:
        message = self._listing.at(0)
        self._listing.place = -1  # it hasn't been read, so "next" starts with it
        if (yield from agrees(Say("offer_message", message=message), "read", offer=True)):
            yield from self.step(Move("next"))

    def _pages(self) -> Flow[None]:
        listing = self._listing
        yield from self._picker.page()
        while left := len(listing.search.refs) - listing.listed:
            move = yield Question("reading", Say("more_items", count=left), _GO_ON, offer=True)
            if move.act in ("reject", "thanks"):
                return
            yield from self._picker.page()
        yield Say("end_of_list")

    def _read(self, message: Envelope, whole: bool = False) -> Flow[bool]:
        """Read a message, and say whether the user heard it out."""
        self._pieces.clear()
        yield Say("heading", message=message)
        letter, self._reading = self.letter(message, whole), ref(message)
        self._pieces.extend(letter.pieces)
        notes = {
            "cut": letter.cut,
            "no_text": not letter.pieces,
            "left_out": letter.left_out,
            "pictures": letter.pictures,
            "attached": letter.attachments,
        }
        facts = {"count": letter.pictures, "attachments": letter.attachments}
        self._after = [Say(prompt, **facts) for prompt, holds in notes.items() if holds]
        return (yield from self._read_on())

    def _read_on(self) -> Flow[bool]:
        more = Question("reading", Say("more_text"), _GO_ON)
        while self._pieces:
            yield Say("piece", text=self._pieces.popleft())
            if self._pieces and (yield more).act == "reject":
                return False
        yield from self._after
        return True
