"""The flows that answer questions: a message's details, a code in it, and someone's address."""

import re
from collections.abc import Sequence

from uptake.mail.boxes.base import FLAGGED, INBOX, SEEN, SENT, Mailbox
from uptake.mail.browsing import Browser
from uptake.mail.finding.listing import Listing
from uptake.mail.finding.lookup import Lookup
from uptake.mail.finding.picking import Picker
from uptake.mail.moves import Flow, Move, Say, Unable
from uptake.mail.requests.labels import MARKS, PEOPLE
from uptake.mail.requests.request import Request

_MOST_CODES = 3
# Digits in groups, as in a telephone number, or one word of letters and digits.
_CODE = re.compile(
    r"(?<![\w+])(?:\+?\d{1,6}(?: \d{2,6}){1,6}\b(?![-:.,]\d)"
    r"|\+?[^\W_]{1,40}(?:[-/][^\W_]{1,40}){0,8})"
)


class Teller:
    """Runs the flows that answer a question."""

    def __init__(
        self, mailbox: Mailbox, listing: Listing, lookup: Lookup, picker: Picker, browser: Browser
    ) -> None:
        self._mailbox, self._listing, self._lookup = mailbox, listing, lookup
        self._picker, self._browser = picker, browser

    def details(self, move: Move) -> Flow[None]:
        """Say what was asked of a message, or else who sent it, when, to whom and with what."""
        request = move.request
        if request.has("ask") and not request.describes and not self._listing.focus:
            raise Unable("only_asked")
        search = yield from self._picker.some(request, "details")
        if len(search.refs) > 1:
            self._listing.show(search)
            yield Say("found", count=len(search.refs), search=search)
            return
        message = self._listing.visit(search.refs[0])
        marks = {"is_flagged": FLAGGED, "is_read": SEEN}
        asked = [label for label in marks if request.has(label)]
        if request.has("ask") and request.has("mark", "flag", "unflag", *MARKS):
            asked = list(marks)
        for label in asked:
            yield Say(label, message=message, holds=marks[label] in message.flags)
        if request.has("has_files"):
            yield Say("attached", attachments=self._browser.letter(message).attachments)
        elif request.has("ask") and not asked:
            yield Say("whereabouts", message=message)
        elif not asked:
            yield Say("details", message=message)
            to = [person.name for person in (*message.to, *message.cc)]
            yield Say(
                "particulars", recipients=to, attachments=self._browser.letter(message).attachments
            )

    def spell(self, move: Move) -> Flow[None]:
        """Say a message's codes and numbers, character by character."""
        request = move.request
        # In "the booking reference", the word for the code's kind describes no message.
        kinds = [
            part
            for part, after in zip(request.parts, request.parts[1:], strict=False)
            if (part.label, after.label) == ("named", "code") and self._listing.visited
        ]
        rest = tuple(part for part in request.parts if part not in kinds)
        message = yield from self._picker.one(Request(request.text, rest), "spell")
        text = " ".join([*self._browser.letter(message).pieces, message.subject])
        cues = [word for part in (*kinds, *request.labelled("code")) for word in part.words]
        if not (found := codes(text, cues)):
            raise Unable("no_code")
        for code in found:
            yield Say("code", letters=code)

    def contact(self, move: Move) -> Flow[None]:
        """Give someone's address."""
        people, focus = self._lookup.people, self._listing.focus
        heard = people.name_words(move.request.words("named", *PEOPLE))
        if match := people.match(heard, [(INBOX, "from"), (SENT, "to")]):
            [person] = yield from people.choose(match, match.people)
            yield Say("address", person=person)
        elif focus and not move.request.left_over(frozenset(("contact", "it", "same"))):
            yield Say("address", person=focus.person)
        else:
            yield Say("no_contact")


def codes(text: str, cues: Sequence[str] = ()) -> list[str]:
    """Find what may be codes in a text. Of several, one that follows a cue word is given alone.

    A code has a digit, or is in capitals. Short ones count only if there is no other.
    """
    found = [
        each
        for each in _CODE.finditer(text)
        if re.search(r"\d", each[0]) or (each[0].isupper() and len(each[0]) > 4)
    ]
    found = [each for each in found if len(each[0]) > 3] or found
    for cue in cues:
        for said in re.finditer(re.escape(cue[: max(3, len(cue) - 2)]), text, re.IGNORECASE):
            if near := next((each for each in found if 0 <= each.start() - said.end() < 30), None):
                return [near[0]]
    return list(dict.fromkeys(each[0] for each in found))[:_MOST_CODES]
