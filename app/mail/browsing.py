"""The flows that change nothing: list, read, move between messages, and pick one out."""

from collections import deque

from uptake.grammars.language import Language
from uptake.mail import dates, speakable
from uptake.mail.boxes.base import INBOX, Envelope, Mailbox, MailError, Query
from uptake.mail.moves import A_CHOICE, Flow, Move, Question, Say, Unable, agrees
from uptake.mail.names import CERTAIN, POSSIBLE
from uptake.mail.references import Finder, Search, words

PAGE = 5
_GO_ON = frozenset(("accept", "reject", "backchannel", "continue", "unclear", "thanks"))
_DESCRIBING = {"sender", "topic", "date", "since", "folder", "status", "position"}
# The acts that change or send something, each with the other slots that it acts on.
_FURTHER_SLOTS = {
    "delete": {"every"},
    "mark": {"every", "flag"},
    "reply": {"recipient", "body"},
    "forward": {"recipient", "address", "body"},
}


class Browser:
    """Keeps the present list of messages and the place in it, and runs the reading flows.

    Positions count in the list as it was when it was made, whatever arrives or leaves later.
    """

    def __init__(self, mailbox: Mailbox, finder: Finder, language: Language) -> None:
        self._mailbox, self._finder, self._language = mailbox, finder, language
        self._list = Search(Query(), [])
        self._place = -1
        self._listed = 0  # how many of the list have been named, if that was the last thing done
        self._pieces: deque[str] = deque()
        self._after: list[Say] = []
        self.focus: Envelope | None = None
        """The message that "it" means."""

    def overview(self) -> Flow[None]:
        """Say what is in the inbox."""
        self._show(self._finder.everything())
        keys, unread = self._list.keys, len(self._mailbox.find(Query(unread=True)))
        newest = self._mailbox.envelopes(INBOX, keys[:1])
        self.focus = newest[0] if newest else None
        yield Say("overview", count=len(keys), unread=unread, message=self.focus)

    def find(self, move: Move) -> Flow[None]:
        """Count the messages that fit, and list them."""
        self._show((yield from self._finder.search(move)) or self._finder.everything())
        search, count = self._list, len(self._list.keys)
        yield Say("found", count=count, search=search)
        if count and "count" in move.slots:
            self.focus = self._at(0) if count == 1 else None
            if (yield from agrees(Say("offer_list", count=count), offer=True)):
                yield from self._offer(0) if count == 1 else self._pages()
        elif count == 1 or (count and move.slots.get("position") in ("newest", "oldest")):
            yield from self._offer(count - 1 if move.slots.get("position") == "oldest" else 0)
        elif count:
            yield from self._pages()

    def read(self, move: Move) -> Flow[None]:
        """Read a message from its start."""
        yield from self._read((yield from self.pick(move, "read")))

    def step(self, move: Move) -> Flow[None]:
        """Read the next or the previous message."""
        if move.exact or not (search := (yield from self._finder.search(_cued(move)))):
            yield from self._read(self._neighbour(-1 if move.act == "previous" else 1))
        else:  # "the next one from Anna"
            if search != self._list:
                self._show(search)
            yield from self._read(self._neighbour(1))

    def go_on(self, _: Move) -> Flow[None]:
        """Take up the reading or the listing where it stopped, or else read the next message."""
        if self._pieces:
            yield from self._read_on()
        elif self._place < 0 and 0 < self._listed < len(self._list.keys):
            yield from self._pages()
        else:
            yield from self._read(self._neighbour(1))

    def details(self, move: Move) -> Flow[None]:
        """Say who sent a message, when, to whom and with what."""
        message = yield from self.pick(move, "details")
        day = message.date and dates.name(message.date.date(), self._finder.today())
        yield Say("details", message=message, day=day)
        letter = self._letter(message)
        yield Say("particulars", to=letter.to, attachments=letter.attachments)

    def contact(self, move: Move) -> Flow[None]:
        """Give someone's address."""
        named = move.slots.get("sender") or move.slots.get("recipient")
        match = self._finder.match(words(named or "") or move.rest, POSSIBLE if named else CERTAIN)
        if match:
            yield Say("address", person=(yield from self._finder.choose(match, match.people)))
        elif self.focus and not named and not move.rest:
            yield Say("address", person=self.focus.person)
        else:
            yield Say("no_contact")

    def pick(self, move: Move, act: str) -> Flow[Envelope]:
        """Find the one message that a move is about, and make it the focus."""
        search = yield from self._described(move, act)
        position = move.slots.get("position")
        if not search and position in ("last", "newest", "oldest") and not self._listed:
            search = self._finder.everything()
        if search:
            if not search.keys:
                raise Unable("found", count=0, search=search)
            fits = self.focus and self.focus.key in search.keys and act != "read"
            if not position and (fits or len(search.keys) == 1):
                key = self.focus.key if self.focus and fits else search.keys[0]
                return self._visit(search, key)
            if search != self._list or not self._listed:
                self._show(search)
            if not position and act in ("read", "reply"):
                yield Say("several", count=len(search.keys), search=search)
                position = "1"
        elif not position and self.focus:
            return self._visit(self._list, self.focus.key, self.focus.folder)
        elif not position and act == "read":
            position = "next"
        return self._positioned(position) if position else (yield from self._ask_which(act, search))

    def every(self, move: Move, act: str) -> Flow[Search]:
        """Find the messages of "delete them all" or "mark everything from Anna".

        The order of the words may matter, so the grammar must have matched the whole request. Only
        a mark, which loses nothing, may go by a description in other words.
        """
        described = yield from self._described(move, act)
        if "position" in move.slots or not (move.exact or (described and act == "mark")):
            raise Unable("try_again")
        search = described or self._list
        if not search.keys:
            raise Unable("found", count=0, search=search)
        return search

    def forget(self, message: Envelope) -> None:
        """Note that a message has left its folder."""
        if self.focus and self.focus.key == message.key:
            self.focus = None
            self._pieces.clear()

    def restore(self, was: Envelope, now: Envelope) -> None:
        """Note that a message is back, on a server under a new key."""
        self._list.keys[:] = [now.key if key == was.key else key for key in self._list.keys]
        self._visit(Search(Query(now.folder), [now.key]), now.key)

    def _described(self, move: Move, act: str) -> Flow[Search | None]:
        """Run a move's search, strictly if its act would change or send something."""
        if act in _FURTHER_SLOTS and move.slots.keys() - _DESCRIBING - _FURTHER_SLOTS[act]:
            raise Unable("try_again")  # as in "delete all mail to Tom", or "reply to all"
        return (yield from self._finder.search(move, strict=act in _FURTHER_SLOTS))

    def _ask_which(self, act: str, search: Search | None) -> Flow[Envelope]:
        while True:
            count = len(self._list.keys)
            if count <= 1:
                return self._positioned("1")
            if search:
                yield Say("found", count=count, search=self._list)
                yield from self._page()
            move = yield Question("choosing", Say("which_message", act=act), A_CHOICE | {act})
            if search := (yield from self._described(move, act)):
                within = set(self._list.keys)
                search.keys[:] = [key for key in search.keys if key in within] or search.keys
                if not search.keys:
                    raise Unable("found", count=0, search=search)
                self._show(search)
            if "position" in move.slots:
                return self._positioned(move.slots["position"])

    def _positioned(self, position: str) -> Envelope:
        count = len(self._list.keys)
        if position in ("next", "previous"):
            return self._neighbour(1 if position == "next" else -1)
        named = {"newest": 1, "oldest": count, "last": self._listed or 1}
        named["other"] = 1 if self._place == 1 else 2
        number = named[position] if position in named else int(position)
        if not 0 < number <= count:
            raise Unable("too_few", count=count)
        return self._at(number - 1)

    def _neighbour(self, direction: int) -> Envelope:
        """Find the nearest message on that side that is still there."""
        search = self._list
        for place in range(
            self._place + direction, len(search.keys) if direction > 0 else -1, direction
        ):
            if self._mailbox.envelopes(search.query.folder, [search.keys[place]]):
                return self._at(place)
        raise Unable("no_next" if direction > 0 else "no_previous", search=search)

    def _visit(self, search: Search, key: str, folder: str | None = None) -> Envelope:
        """Go to a message, and stay in the present list if it is there."""
        folder = folder or search.query.folder
        if key not in self._list.keys or folder != self._list.query.folder:
            inbox = self._finder.everything() if folder == INBOX else search
            self._show(inbox if key in inbox.keys else Search(Query(folder), [key]))
        return self._at(self._list.keys.index(key))

    def _at(self, place: int) -> Envelope:
        message = self._mailbox.envelope(self._list.query.folder, self._list.keys[place])
        if not (self.focus and self.focus.key == message.key):
            self._pieces.clear()
        self._place, self.focus = place, message
        return message

    def _show(self, search: Search) -> None:
        self._list, self._place, self._listed, self.focus = search, -1, 0, None
        self._pieces.clear()

    def _offer(self, place: int) -> Flow[None]:
        message = self._at(place)
        self._place = place - 1  # it hasn't been read, so "next" starts with it
        if (yield from agrees(Say("offer_message", message=message), "read", offer=True)):
            yield from self._read(self._at(place))

    def _page(self) -> Flow[None]:
        keys = self._list.keys[self._listed : self._listed + PAGE]
        for message in self._mailbox.envelopes(self._list.query.folder, keys):
            number = self._listed + keys.index(message.key) + 1
            yield Say("item", number=number, message=message, search=self._list)
        self._listed += len(keys)

    def _pages(self) -> Flow[None]:
        yield from self._page()
        while left := len(self._list.keys) - self._listed:
            move = yield Question("reading", Say("more_items", count=left), _GO_ON, offer=True)
            if move.act in ("reject", "thanks"):
                return
            yield from self._page()
        yield Say("end_of_list")

    def _read(self, message: Envelope) -> Flow[None]:
        self._pieces.clear()
        yield Say("heading", message=message)
        letter = self._letter(message)
        self._pieces.extend(letter.pieces)
        self._after = [Say("cut")] * letter.cut + [Say("no_text")] * (not letter.pieces)
        self._after += [Say("attached", attachments=letter.attachments)] * bool(letter.attachments)
        yield from self._read_on()

    def _read_on(self) -> Flow[None]:
        while self._pieces:
            yield Say("piece", text=self._pieces.popleft())
            if (
                self._pieces
                and (yield Question("reading", Say("more_text"), _GO_ON)).act == "reject"
            ):
                return
        yield from self._after
        yield Say("end_of_message")

    def _letter(self, message: Envelope) -> speakable.Letter:
        try:
            data = self._mailbox.load(message.folder, message.key)
        except MailError as error:
            raise MailError("broken") if error.prompt == "file_error" else error from None
        return speakable.letter(data, self._language)


def _cued(move: Move) -> Move:
    return Move(move.act, move.text, move.slots)
