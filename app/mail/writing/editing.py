"""The flow that makes one change to a draft: to its words, its subject or its recipients."""

import re
from collections.abc import Sequence
from dataclasses import replace

from uptake.agents.text import words
from uptake.grammars.language import Language
from uptake.grammars.lexicon import Lexicon
from uptake.mail.boxes.base import Person, plain
from uptake.mail.choosing import CLEAR
from uptake.mail.finding.names import CERTAIN, Directory
from uptake.mail.moves import A_CHOICE, Flow, Question, Say, named
from uptake.mail.requests.labels import UNKNOWN
from uptake.mail.requests.places import chosen_places, means_all
from uptake.mail.requests.request import Request
from uptake.mail.writing import dictation
from uptake.mail.writing.addressing import Addresser
from uptake.mail.writing.dictation import Span
from uptake.mail.writing.drafts import MAX_DRAFT, Version

EDITING = frozenset(
    (
        *("replace", "add", "retitle", "delete", "forward", "send", "it", "one", "place", "and"),
        *("old", "new", "text", "title", "sentence", "word", "recipient", "copy", "too", "instead"),
    )
)
"""The labels that a change to a draft can have."""


class Editor:
    """Makes the changes that the user asks for in a draft.

    The tagger's likeliest reading is enough, since each change is said back and can be undone.
    """

    def __init__(self, addresser: Addresser, language: Language, lexicon: Lexicon) -> None:
        self._addresser, self._language, self._lexicon = addresser, language, lexicon

    def fits(self, now: Version, request: Request) -> bool:
        """Say whether a turn of dictation is surely a change: all that it names must be there."""
        if request.left_over(EDITING - {"text"}, least=0):
            return False
        if names := request.labelled("recipient", "copy"):
            marked = request.has("copy", "too", "instead", "add")
            return marked and all(self._addresser.is_known(part.words) for part in names)
        return request.has("title") or bool(self._spans(now, request))

    def changed(self, now: Version, request: Request) -> Flow[Version | None]:
        """Give the version that a request asks for. If there is none, it has said why."""
        names, known = request.labelled("recipient"), self._addresser.is_known
        if not any(name.certainty > CLEAR or known(name.words) for name in names):
            # Neither "add regards Bertil" nor a bare "agreed" names anyone.
            label = "text" if request.has("add") else "recipient" if request.verbs else UNKNOWN
            request = request.relabelled(("recipient",), label)
        if unknown := request.left_over(EDITING, least=0):
            yield Say("unexplained", text=named(unknown))
        elif request.has("title"):
            return replace(now, subject=subject_in(request))
        elif request.has("recipient", "copy"):
            return (yield from self.readdressed(now, request))
        elif request.has("text") and not request.has("delete"):
            return (yield from self.extended(now, request.verbatim("text")))
        elif request.has("old", "sentence", "word"):
            return (yield from self._reworded(now, request))
        else:
            yield Say("try_again")
        return None

    def extended(self, now: Version, said: str) -> Flow[Version | None]:
        """Add some dictation, if there is room for it."""
        if len(now.text) + len(said) > MAX_DRAFT:
            yield Say("draft_full")
            return None
        piece = dictation.written(said, self._lexicon)
        return replace(now, pieces=(*now.pieces, piece)) if piece else now

    def readdressed(self, now: Version, request: Request) -> Flow[Version]:
        """Set or add recipients. Each is in To or in Cc, and never in both."""
        to = yield from self._addresser.recipients([p.words for p in request.labelled("recipient")])
        cc = yield from self._addresser.recipients([p.words for p in request.labelled("copy")])
        if dropped := self._named_among(now, request.words("old")):
            now = _without(now, dropped)
        elif to and not request.has("add", "too"):
            now = replace(now, to=())
        now = _without(now, (*to, *cc))
        return replace(now, to=(*now.to, *to), cc=(*now.cc, *(p for p in cc if p not in to)))

    def _reworded(self, now: Version, request: Request) -> Flow[Version | None]:
        new, old = request.verbatim("new"), request.verbatim("old")
        people = not request.has("sentence", "word", "new") and self._named_among(now, words(old))
        if people:
            return _without(now, people)
        if not (spans := self._spans(now, request)):
            yield Say("no_such_words", text=old.rstrip(".!?")) if old else Say("no_such_sentence")
            return None
        if len(spans) > 1 and not request.has("place"):
            say = Say("which_place", text=old.rstrip(".!?"), count=len(spans))
            answer = (yield Question("choosing", say, A_CHOICE | {"reject"})).request
            if not means_all(answer, self._lexicon):
                spans = [spans[n] for n in chosen_places(answer, self._lexicon, len(spans))]
        new = dictation.written(new, self._lexicon)
        if not request.has("sentence"):
            new = new.rstrip(".!?")
            for rewrite in self._lexicon.replacement:
                new = re.sub(*rewrite, new)
        return replace(now, pieces=dictation.replaced(now.pieces, spans, new)) if spans else None

    def _spans(self, now: Version, request: Request) -> list[Span]:
        """Find the words or the sentences that a request points to."""
        if request.has("new") == request.has("delete"):
            return []
        old = request.verbatim("old")
        if not request.has("sentence"):
            spans = self._occurrences(now, old) if old else dictation.single_words(now.pieces)
        elif old:
            places = self._occurrences(now, old) or self._occurrences(now, old.split()[-1])
            spans = [
                (piece, start, end)
                for piece, start, end in dictation.sentences(now.pieces)
                if any(piece == own and start <= at < end for own, at, _ in places)
            ]
        else:
            spans = dictation.sentences(now.pieces)
        if request.has("place"):
            return [spans[n] for n in chosen_places(request, self._lexicon, len(spans))]
        return spans if old else spans[-1:] * request.has("sentence", "word")

    def _occurrences(self, now: Version, said: str) -> list[Span]:
        return dictation.occurrences(now.pieces, said, self._language, self._lexicon)

    def _named_among(self, now: Version, heard: Sequence[str]) -> list[Person]:
        match = Directory(now.recipients, self._language).match(heard, CERTAIN)
        return match.people if match and match.used >= {*heard} and len(match.people) == 1 else []


def subject_in(request: Request) -> str:
    """Write the subject that a request gives, which is empty if it gives none."""
    subject = plain(request.verbatim("title")).rstrip(".")
    return subject[:1].upper() + subject[1:]


def _without(now: Version, people: Sequence[Person]) -> Version:
    gone = {person.address for person in people}
    to, cc, bcc = (
        tuple(person for person in each if person.address not in gone)
        for each in (now.to, now.cc, now.bcc)
    )
    return replace(now, to=to, cc=cc, bcc=bcc)
