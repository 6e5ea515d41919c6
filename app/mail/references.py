"""Work out which messages and which people a move speaks of, asking where that is in doubt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from uptake.agents.text import located_words
from uptake.grammars.language import Language
from uptake.mail import dates
from uptake.mail.boxes.base import INBOX, Mailbox, Person, Query
from uptake.mail.moves import A_CHOICE, YES_OR_NO, Flow, Move, Question, Say, Unable
from uptake.mail.names import CERTAIN, LIKELY, POSSIBLE, Directory, Match, Subjects

_MOST_OPTIONS = 4
_MOST_WORDS = 6


@dataclass(frozen=True)
class Search:
    """A query, the keys that it found, and the facts by which to describe it."""

    query: Query
    keys: list[str] = field(compare=False)
    name: str = ""
    topic: str = ""
    date: str = ""
    since: str = ""


class Finder:
    """Finds the messages and people that a move refers to.

    A slot's value may fit a name or subject loosely. A word outside any slot must fit closely.
    """

    def __init__(
        self,
        mailbox: Mailbox,
        language: Language,
        stop_words: frozenset[str],
        today: Callable[[], date],
    ) -> None:
        self._mailbox, self._language = mailbox, language
        self._stop_words, self.today = stop_words, today
        self._directories: dict[str, tuple[Sequence[Person], Directory]] = {}
        self._subjects: tuple[list[str], Subjects] | None = None

    def everything(self) -> Search:
        """List the whole inbox."""
        return Search(Query(), self._mailbox.find(Query()))

    def search(self, move: Move, strict: bool = False) -> Flow[Search | None]:
        """Run the search that a move describes. Gives None if it describes none.

        A `strict` search is for a change. It raises Unable unless every word has its part in the
        query, since a word that is passed over may be "except" or "spam".
        """
        slots = move.slots
        folder = slots.get("folder", INBOX)
        named, about = words(slots.get("sender", "")), words(slots.get("topic", ""))
        about = [word for word in about if word not in self._stop_words] or about[
            : 2 * (len(about) < 3)
        ]
        match = self.match(named, POSSIBLE, folder) if named else None
        loose = [word for word in (*move.rest, *named) if not (match and word in match.used)]
        if about and not (match or self._topics(about, folder, cued=False)):
            match = self.match(about, CERTAIN, folder)  # "see about Anna" names no subject
            about = [word for word in about if not match]
        if not match or match.score < LIKELY:
            match = self.match(loose, CERTAIN, folder) or match
            loose = [word for word in loose if not (match and word in match.used)]
        topics = self._topics(about, folder, cued=True) or self._topics(loose, folder, cued=False)
        if named and not match and (about or not topics):
            raise Unable("no_such_person", name=slots["sender"])
        if strict:
            topics = self._accounted_for(move, match, folder)
        day = slots.get("since") or slots.get("date")
        if not (match or topics or day or "folder" in slots or "status" in slots):
            return None
        since, before = dates.span(day, self.today()) if day else (None, None)
        query = Query(
            folder, (), (), since, None if "since" in slots else before, "status" in slots
        )
        person = None
        if match:
            query = replace(query, words=topics[0] if topics else ())
            person = yield from self._sender(match, query)
            addresses = tuple(each.address for each in match.people if each.name == person.name)
            query = replace(query, addresses=addresses)
        query, keys = self._widened(query, topics, strict)
        topic = (
            slots["topic"]
            if about and topics and query.words == topics[0]
            else " ".join(query.words)
        )
        dated = {"since" if "since" in slots else "date": day} if day and query.since else {}
        return Search(query, keys, person.name if person else "", topic, **dated)

    def match(self, heard: Sequence[str], least: float, folder: str = INBOX) -> Match | None:
        """Find a person in a folder. A server is also asked about a name that it hasn't listed."""
        if not heard:
            return None
        people = self._mailbox.people(folder)
        if self._directories.get(folder, (None,))[0] is not people:
            if self._directories.get(folder, (None,))[0] == people:
                self._directories[folder] = people, self._directories[folder][1]
            else:
                self._directories[folder] = people, Directory(people, self._language)
        match = self._directories[folder][1].match(heard, least)
        if least < CERTAIN and not (match and match.score >= CERTAIN and match.used >= {*heard}):
            doubtful = [word for word in heard if not (match and word in match.used)] or heard
            stem = min(self._language.stems(doubtful[-1]), key=len)
            if older := self._mailbox.people(folder, stem[: max(3, len(stem) - 2)]):
                together = list(dict.fromkeys([*(match.people if match else ()), *older]))
                match = Directory(together, self._language).match(heard, least)
        return match

    def choose(self, match: Match, options: Sequence[Person]) -> Flow[Person]:
        """Settle on one person, by a question if there are several or the name was unclear."""
        if len(options) == 1 and match.score < LIKELY:
            say = Say("do_you_mean", person=options[0])
            move = yield Question("choosing", say, A_CHOICE | YES_OR_NO | {"backchannel"})
            if move.act not in ("accept", "backchannel"):
                if move.act == "reject" or not (other := self.match(self._content(move), POSSIBLE)):
                    raise Unable("try_again")
                return (yield from self.choose(other, other.people))
        while len(options) > 1:
            shown = options[:_MOST_OPTIONS]
            namesakes = len({person.name for person in shown}) < len(shown)
            say = Say("which_person", people=shown, count=len(options), namesakes=namesakes)
            move = yield Question("choosing", say, A_CHOICE | {"reject"})
            if move.act == "reject":
                raise Unable("try_again")
            place = {"last": str(len(shown))}.get(at := move.slots.get("position", ""), at)
            if place.isdigit() and 0 < int(place) <= len(shown):
                return shown[int(place) - 1]
            narrowed = Directory(options, self._language).match(self._content(move), POSSIBLE)
            options = narrowed.people if narrowed else options
        return options[0]

    def naming(self, match: Match | None) -> set[str]:
        """Pick the words that surely name a match's person.

        Beside a name, another word may have been taken for part of it only because it sounds a
        little alike. So where there are several, each must fit closely by itself.
        """
        if not match or len(match.used) == 1:
            return {*match.used} if match else set()
        directory = Directory(match.people, self._language)
        return {word for word in match.used if directory.match([word], CERTAIN)}

    def _accounted_for(self, move: Move, match: Match | None, folder: str) -> list[tuple[str, ...]]:
        """Give the subject words of a strict search, or raise Unable if any word is left over."""
        about, naming = words(move.slots.get("topic", "")), self.naming(match)
        content = [word for word in about if word not in self._stop_words] or about
        if not match:
            content += words(move.slots.get("sender", ""))
        stems, unknown = [], []
        for word in dict.fromkeys(w for w in (*move.foreign, *content) if w not in naming):
            tries = self._topics([word], folder, cued=word in about)
            if tries and (word in about or word not in self._stop_words):
                stems.append(tries[-1][0])
            else:
                unknown.append(word)
        if unknown:
            raise Unable("unexplained", text=" ".join(unknown))
        return [tuple(dict.fromkeys(stems))] if stems else []

    def _content(self, move: Move) -> list[str]:
        return [word for word in words(move.text) if word not in self._stop_words]

    def _sender(self, match: Match, query: Query) -> Flow[Person]:
        """Choose among those who fit, of whom the rest of the query may leave only one."""
        options = list({person.name: person for person in match.people}.values())
        if 1 < len(options) <= _MOST_OPTIONS and (query.words or query.since or query.unread):
            find = self._mailbox.find
            options = [
                p for p in options if find(replace(query, addresses=(p.address,)))
            ] or options
        return (yield from self.choose(match, options))

    def _topics(self, heard: Sequence[str], folder: str, cued: bool) -> list[tuple[str, ...]]:
        """List the sets of words to look for in subjects, the strictest first."""
        heard = [word for word in heard if cued or len(word) > 3][:_MOST_WORDS]
        if not heard:
            return []
        subjects = self._mailbox.subjects(folder)
        if not self._subjects or self._subjects[0] != subjects:
            self._subjects = subjects, Subjects(subjects, self._language)
        stems = [self._subjects[1].stem(word, 0.85 if cued else CERTAIN) for word in heard]
        known = tuple(dict.fromkeys(filter(None, stems)))
        # As it was said, a word may be in an older subject than those that we know.
        said = tuple(min(self._language.stems(word), key=len) for word in heard)
        tries = [said if cued else (), known, *((s,) for s in sorted(known, key=len, reverse=True))]
        return list(dict.fromkeys(filter(None, tries)))

    def _widened(
        self, query: Query, topics: list[tuple[str, ...]], strict: bool
    ) -> tuple[Query, list[str]]:
        tries = [replace(query, words=each) for each in topics or [()]]
        # "The one about dinner on Friday" wasn't sent on Friday.
        if topics and query.since and not strict:
            tries.append(replace(tries[0], since=None, before=None))
        for each in tries:
            if keys := self._mailbox.find(each):
                return each, keys
        return tries[0], []


def words(text: str) -> list[str]:
    """Split into words, keeping an address whole."""
    return [word.text for word in located_words(text)[1]]
