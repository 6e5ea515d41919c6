"""Find the people whom a name means, and ask where that is in doubt."""

from collections.abc import Sequence

from uptake.grammars.language import Language
from uptake.grammars.lexicon import Lexicon
from uptake.mail.addresses import is_address, spelled
from uptake.mail.boxes.base import Mailbox, Person
from uptake.mail.finding.names import CERTAIN, LIKELY, POSSIBLE, Directory, Match
from uptake.mail.moves import A_CHOICE, YES_OR_NO, Flow, Move, Question, Say, Unable
from uptake.mail.requests.labels import CARRIER
from uptake.mail.requests.places import chosen_places, means_all

MOST_OPTIONS = 4

Source = tuple[str, str]
"""A folder, and "from" for its senders or "to" for its recipients."""


class NotThatPerson(Unable):
    """The user has refused the person who was suggested. The `answer` may name another."""

    def __init__(self, answer: Move) -> None:
        super().__init__("try_again")
        self.answer = answer


class People:
    """Finds people among a mailbox's senders and recipients."""

    def __init__(self, mailbox: Mailbox, language: Language, lexicon: Lexicon) -> None:
        self._mailbox, self._language, self._lexicon = mailbox, language, lexicon
        self._directories: dict[tuple[Source, ...], tuple[list[Sequence[Person]], Directory]] = {}

    def name_words(self, heard: Sequence[str]) -> list[str]:
        """Give the words that may be a name's, or else the address that they spell."""
        address = spelled(" ".join(heard), self._language.spelling)
        if is_address(address):
            return [address]
        return [word for word in heard if word not in self._lexicon.fillers] or list(heard)

    def match(self, heard: Sequence[str], *choices: Sequence[Source]) -> Match | None:
        """Find a person in the first choice of sources that has the name exactly, or else the best.

        A server is also asked about a name that it hasn't listed.
        """
        found: list[Match] = []
        for sources in filter(None, choices) if heard else ():
            match = self._directory(tuple(sources)).match(heard, POSSIBLE)
            if not (match and match.exact and match.used >= {*heard}):
                match = self._older(heard, sources, match) or match
            if match and match.exact and match.used >= {*heard}:
                return match
            found += filter(None, [match])
        return max(
            found, key=lambda each: (bool(each.exact), len(each.used), each.score), default=None
        )

    def bearing(self, word: str, folder: str) -> tuple[str, ...]:
        """List the addresses of a folder's senders who have just this word in their names."""
        match = self._directory(((folder, "from"),)).match([word], CERTAIN)
        return tuple(person.address for person in match.people) if match and match.exact else ()

    def choose(
        self, match: Match, options: Sequence[Person], several: bool = False
    ) -> Flow[Sequence[Person]]:
        """Settle on one person, by a question if there are more or the name was unclear.

        With `several`, the user may answer "both".
        """
        if len(options) == 1 and match.score < LIKELY:
            say = Say("do_you_mean", person=options[0])
            move = yield Question("choosing", say, YES_OR_NO | {"backchannel", "inform"})
            if move.act in ("reject", "inform"):
                raise NotThatPerson(move)
        while len(options) > 1:
            shown = options[:MOST_OPTIONS]
            namesakes = len({person.name for person in shown}) < len(shown)
            say = Say("which_person", people=shown, count=len(options), namesakes=namesakes)
            move = yield Question("choosing", say, A_CHOICE | {"reject"})
            if move.act == "reject":
                raise Unable("try_again")
            if several and means_all(move.request, self._lexicon):
                break
            options = self._narrowed(options, move)
        return options

    def _narrowed(self, options: Sequence[Person], move: Move) -> Sequence[Person]:
        shown, request = options[:MOST_OPTIONS], move.request
        if len(places := chosen_places(request, self._lexicon, len(shown))) == 1:
            return [shown[places[0]]]
        said = [word for part in request.parts if part.label != CARRIER for word in part.words]
        match = Directory(options, self._language).match(self.name_words(said), POSSIBLE)
        return match.people if match else options

    def _listed(self, source: Source, hint: str = "") -> Sequence[Person]:
        folder, side = source
        return (self._mailbox.people if side == "from" else self._mailbox.recipients)(folder, hint)

    def _directory(self, sources: tuple[Source, ...]) -> Directory:
        lists = list(map(self._listed, sources))
        if sources not in self._directories or self._directories[sources][0] != lists:
            people = list(dict.fromkeys(person for each in lists for person in each))
            self._directories[sources] = lists, Directory(people, self._language)
        return self._directories[sources][1]

    def _older(
        self, heard: Sequence[str], sources: Sequence[Source], match: Match | None
    ) -> Match | None:
        doubtful = [word for word in heard if not (match and word in match.used)] or heard
        stem = min(self._language.stems(doubtful[-1]), key=len)
        hint = stem[: max(3, len(stem) - 2)]
        if not (older := [person for source in sources for person in self._listed(source, hint)]):
            return None
        together = list(dict.fromkeys([*(match.people if match else ()), *older]))
        return Directory(together, self._language).match(heard, POSSIBLE)
