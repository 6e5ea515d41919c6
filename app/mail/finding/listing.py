"""The user's place in the mail: the present list, and the messages that "it" and "them" mean."""

from dataclasses import dataclass, field

from uptake.mail.boxes.base import INBOX, Envelope, Mailbox, Query
from uptake.mail.requests.selector import Selector

Ref = tuple[str, str]
"""A message's folder and key."""


def ref(message: Envelope) -> Ref:
    """Give a message's folder and key."""
    return message.folder, message.key


@dataclass
class Search:
    """Some messages, with the selector that found them and the folders in which it looked.

    `by_group` has the messages of each of the selector's groups. `passed_over` are the words that
    had no part in it. With nothing found, `elsewhere` is the same search of the other folders.
    """

    selector: Selector = field(default_factory=Selector)
    refs: list[Ref] = field(default_factory=list)
    folders: tuple[str, ...] = (INBOX,)
    by_group: list[list[Ref]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    elsewhere: "Search | None" = None

    @property
    def person(self) -> str:
        """Name the one person whom all of the messages are from or to, if the selector does."""
        [group, *others] = self.selector.groups
        named = [clause.conditions[0] for clause in group.only("from", "to").values()]
        return named[0].name if named and named[0].one_person and not others else ""

    @property
    def unnamed_folder(self) -> str:
        """Give the one folder that was searched, if that isn't the inbox and wasn't named."""
        clauses = (clause for group in self.selector.groups for clause in group.clauses)
        named = any(each.kind == "folder" for clause in clauses for each in clause.conditions)
        return (
            self.folders[0]
            if len(self.folders) == 1 and self.folders != (INBOX,) and not named
            else ""
        )


class Listing:
    """The present list of messages, and the user's `place` in it.

    Places count in the list as it was when it was made, whatever arrives or leaves later. `listed`
    is how many of it have been named, and `asked_for` says that the user asked for this list.
    `focus` is the message that "it" means, and `visited` says
    that the user went to that one. `chosen` is what "them" means, if not the list.
    """

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self.show(Search())

    def show(self, search: Search) -> None:
        """Make a search the present list."""
        self.search, self.place, self.listed, self.visited = search, -1, 0, False
        self.asked_for = False
        self.focus: Envelope | None = None
        self.chosen: list[Ref] | None = None

    def folder(self, name: str) -> Search:
        """List a whole folder."""
        return Search(Selector(), [(name, key) for key in self._mailbox.find(Query(name))], (name,))

    def envelopes(self, refs: list[Ref]) -> list[Envelope]:
        """Describe those of some messages that are still there, in the same order."""
        return self._mailbox.envelopes_at(refs)

    def at(self, place: int) -> Envelope:
        """Go to a place in the list. Raises MailError if its message has gone."""
        self.focus = self._mailbox.envelope(*self.search.refs[place])
        self.place, self.visited, self.chosen = place, True, None
        return self.focus

    def visit(self, message: Ref) -> Envelope:
        """Go to a message, in the present list if it is there, and else in its folder."""
        if message not in self.search.refs:
            self._mailbox.envelope(*message)
            self.show(self.folder(message[0]))
        return self.at(self.search.refs.index(message))

    def neighbour(self, direction: int) -> Envelope | None:
        """Go to the nearest message on one side that is still there."""
        refs = self.search.refs
        for place in range(self.place + direction, len(refs) if direction > 0 else -1, direction):
            if self.envelopes([refs[place]]):
                return self.at(place)
        return None

    def left(self, message: Envelope) -> None:
        """Note that a message has left its folder."""
        if self.focus and ref(self.focus) == ref(message):
            self.focus = None

    def returned(self, was: Envelope, now: Envelope) -> None:
        """Note that a message is back in its place, on a server under a new key."""
        self.search.refs[:] = [ref(now) if each == ref(was) else each for each in self.search.refs]
