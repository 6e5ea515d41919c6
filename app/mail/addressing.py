"""The flows that find out whom a message is for."""

from uptake.grammars.language import Spelling
from uptake.mail.boxes.base import INBOX, SENT, Person
from uptake.mail.drafts import is_address, spelled
from uptake.mail.moves import A_CHOICE, Flow, Move, Question, Say, Unable
from uptake.mail.names import CERTAIN, LIKELY, POSSIBLE, Match
from uptake.mail.references import Finder, words

_LONGEST = 254


class Addresser:
    """Finds out whom a message is for.

    It knows the people who have written to the user, and those whom the user has written to.
    """

    def __init__(self, finder: Finder, spelling: Spelling) -> None:
        self._finder, self._spelling = finder, spelling

    def named(self, move: Move) -> Match | None:
        """Find the person whom a move names as the recipient."""
        heard = words(move.slots.get("recipient", ""))
        for folder in (INBOX, SENT):
            match = self._finder.match(heard, POSSIBLE, folder)
            if not match or match.score < LIKELY:
                match = self._finder.match(move.rest, CERTAIN, folder) or match
            if match:
                return match
        return None

    def naming(self, move: Move) -> set[str]:
        """Pick the words of a move that say whom the message is for."""
        return {*words(move.slots.get("recipient", "")), *self._finder.naming(self.named(move))}

    def recipient(self, move: Move) -> Flow[Person]:
        """Take the recipient from a move, or else ask."""
        address = spelled(move.slots.get("address", ""), self._spelling)
        while not is_address(address):
            if move.act == "spell" or "@" in address:
                return (yield from self._spell())
            if match := self.named(move):
                try:
                    person = yield from self._finder.choose(match, match.people)
                except Unable:
                    move = Move("inform")
                    continue
                if is_address(person.address):
                    return person
                yield Say("bad_address", person=person)
            elif name := move.slots.get("recipient"):
                yield Say("unknown_recipient", name=name)
            move = yield Question("choosing", Say("to_whom"), A_CHOICE | {"spell", "contact"})
            address = spelled(move.text, self._spelling)
            if not (move.exact and is_address(address)) and "address" in move.slots:
                address = spelled(move.slots["address"], self._spelling)
            if "recipient" not in move.slots and (said := move.slots.get("sender") or move.rest):
                name = said if isinstance(said, str) else " ".join(said)
                move = Move(move.act, move.text, {"recipient": name})
        return Person(address, address)

    def _spell(self) -> Flow[Person]:
        address = ""
        while not is_address(address):
            say = Say("spell_on", letters=address) if address else Say("spell")
            move = yield Question("spelling", say, frozenset(("inform", "reject", "spell")))
            address += spelled(move.text, self._spelling)
            if move.act != "inform" or address.count("@") > 1 or len(address) > _LONGEST:
                address = ""
        yield Say("spelled", letters=address)
        return Person(address, address)
