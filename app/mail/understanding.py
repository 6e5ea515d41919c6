"""Turn what the user said into moves: split it into acts, apply repairs, and judge confidence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from uptake.agents.grammar.matcher import Matcher
from uptake.agents.text import Word, located_words, words
from uptake.bus.values import Decision
from uptake.grammars.language import Turns
from uptake.mail.moves import Move

Tag = Callable[[str, str, bool], Decision]
"""Tags text in a state. The last argument says whether it enters the dialogue's history."""

SURE, CONSENT = 0.55, 0.9
_WORTH_ASKING = 0.25
_CLAUSE = 0.75
_MOST_ACTS, _MOST_TRIES = 3, 4
_LONGEST_ENDING = 5  # words that may be a misheard "end of message"

_DICTATED = ("body", "old", "new", "subject")
_OPEN_SLOTS = ("sender", "recipient", "topic")
_NAMING = (*_OPEN_SLOTS, "position", "date")
_AFTER_YES = ("next", "previous", "continue", "goodbye", "thanks")


class Understanding:
    """Turns the user's words into moves.

    Every act comes from the recogniser. The grammar overrules it only to guard dictation and
    consent.
    """

    def __init__(self, matcher: Matcher, turns: Turns, tag: Tag) -> None:
        self._matcher, self._turns, self._tag = matcher, turns, tag

    def moves(self, text: str, state: str, rivals: Sequence[str] = ()) -> list[Move]:
        """Understand a turn. `rivals` are the speech recogniser's other hypotheses."""
        if state in ("dictating", "spelling"):
            return [self._verbatim(text, state)]
        clauses, joined = self._clauses(text, state)
        moves = [self._repaired(clauses[0], state)]
        after = _state_after(moves[0], state)
        moves += [self._repaired(clause, after) for clause in clauses[1:]]
        if len(moves) > 1 and moves[0].act in ("reject", "backchannel", "thanks", "greeting"):
            return moves[1:]  # in "no, the second one", the rest says it all
        said = [text[: self._dictation_starts(text, clauses[-1], "browsing")], *rivals]
        first = moves[0]
        if (
            first.act == "accept"
            and first.exact
            and first.decision
            and first.decision.confidence >= CONSENT
            and not set(self._turns.yes).isdisjoint(words(first.text))
            and set(self._turns.veto).isdisjoint(word for each in said for word in words(each))
            # "Yes, and read it" is a yes. "Yes, read it first" may not be.
            and (len(moves) == 1 or joined or moves[1].act in _AFTER_YES)
        ):
            moves[0] = replace(first, consent=True)
        return moves

    def _move(self, text: str, state: str, final: bool = True) -> Move:
        decision, reading = self._tag(text, state, final), self._matcher.read(text, state)
        act, odds = decision.act, decision.probabilities
        commands = decision.branches["command"]
        if act in ("out_of_scope", "unclear") and reading.act != act:
            likeliest = max(commands, key=odds.__getitem__)
            act = likeliest if odds[likeliest] >= _WORTH_ASKING else act
        # To list where the user meant to read does no harm, and costs less than asking.
        alike = decision.branches["query"] if act in decision.branches["query"] else (act,)
        sure = sum(odds[each] for each in alike) >= SURE or act not in commands
        if reading.act and act in commands and not reading.slots.keys().isdisjoint(_DICTATED):
            act, sure = reading.act, True  # what is dictated must not sway the act
        slots = dict(decision.slots or reading.slots)  # a line-up may lack the grammar agent
        if "flag" not in slots and (act == "mark" or state == "choosing"):
            slots |= self._mentioned("flag", text)
        joined = any(_find(self._turns.connectors, located_words(text)[1]))
        exact = reading.act == act
        foreign = self._foreign(act, slots, () if exact else reading.left)
        return Move(act, text, slots, reading.rest, sure, exact, False, decision, joined, foreign)

    def _foreign(self, act: str, slots: dict[str, str], left: Sequence[str]) -> tuple[str, ...]:
        """Pick the words, left over or in an open slot, that the act's own sentences don't have."""
        matcher, flag = self._matcher, slots.get("flag")
        flags = [said for said, value in matcher.commands.values["flag"].items() if value == flag]
        known = matcher.skip_words.union(matcher.words_of.get(act, ()), *map(str.split, flags))
        # A request has one verb. A second is probably a noun, as in "delete the junk".
        verbs = [word for word in left if word in matcher.openers_of.get(act, ())]
        known -= {*verbs} - {*verbs[:1]} - matcher.commands.stop_words
        in_slots = located_words(" ".join(slots.get(name, "") for name in _OPEN_SLOTS))[1]
        return tuple(word for word in (*left, *(w.text for w in in_slots)) if word not in known)

    def _verbatim(self, text: str, state: str) -> Move:
        """Take the words as content, unless they are exactly one of the state's few commands."""
        move, reading = self._move(text, state), self._matcher.read(text, state)
        if reading.act:
            return replace(move, act=reading.act, slots=reading.slots, sure=True, exact=True)
        if not (count := len(words(text))):
            return replace(move, act="unclear")
        short = count <= _LONGEST_ENDING
        act = move.act if short and move.act == "end_dictation" else "dictation"
        # It may also be a yes or a no, should the flow just have asked whether that was the end.
        answer = {"answer": self._tag(text, "confirming", False).act} if short else {}
        return replace(move, act="inform" if state == "spelling" else act, slots=answer, sure=True)

    def _clauses(self, text: str, state: str, room: int = _MOST_ACTS) -> tuple[list[str], bool]:
        """Split where both sides are acts of their own. Says too if a connector made the split."""
        reading = self._matcher.read(text, state)
        if room == 1 or (reading.act and "topic" not in reading.slots):
            return [text], False
        for head, tail, joined in self._cuts(text, state):
            first = self._move(head, state, False)
            after = _state_after(first, state)
            later = self._clauses(tail, after, room - 1)[0]
            if _stands_alone(first, self._move(later[0], after, False)):
                return [head, *later], joined
        return [text], False

    def _cuts(self, text: str, state: str) -> Iterator[tuple[str, str, bool]]:
        text, heard = located_words(text)
        limit = self._dictation_starts(text, text, state)
        heard = [word for word in heard if word.start < limit]
        cuts = [
            (a, b, True) for a, b in _find(self._turns.connectors, heard) if a and b < len(heard)
        ]
        answers = (*self._turns.yes, *self._turns.no)
        cuts += [
            (place, place, False)
            for place in range(1, len(heard))
            if heard[place - 1].text in answers and heard[place].text not in answers and place < 3
        ]
        for start, stop, joined in cuts[:_MOST_TRIES]:
            yield text[: heard[start - 1].end], text[heard[stop].start :], joined

    def _repaired(self, text: str, state: str) -> Move:
        """Understand "from Anna, I mean Bob" and "delete it, no wait, read it"."""
        text, heard = located_words(text)
        limit = self._dictation_starts(text, text, state)
        repairs = [
            (start, stop)
            for start, stop in _find(self._turns.repairs, heard)
            if start and stop < len(heard) and heard[start].start < limit
        ]
        if not repairs:
            return self._move(text, state)
        start, stop = repairs[0][0], repairs[-1][1]
        before, after = text[: heard[start - 1].end], text[heard[stop].start :]
        head, tail = self._move(before, state, False), self._move(after, state, False)
        if not _is_command(head) and head.act != "inform":
            return self._move(after if _is_command(tail) else text, state)
        named = {slot: value for slot, value in tail.slots.items() if slot in _NAMING}
        if tail.act == "reject" or (_is_command(tail) and (tail.exact or not (named or tail.rest))):
            return self._move(after, state)
        slots = dict(head.slots)
        if not named and tail.rest:
            slot = next((name for name in reversed(slots) if name in _OPEN_SLOTS), None)
            named = {slot: " ".join(tail.rest)} if slot else {}
        if "position" in named and "position" not in slots:
            slots = {name: value for name, value in slots.items() if name not in _NAMING}
        rest = tail.rest or (() if named else head.rest)
        slots |= named
        # The words that were taken back no longer count, and those that replace them do.
        taken_back = {*words(" ".join(head.slots.values()))}
        foreign = (*(word for word in head.foreign if word not in taken_back), *tail.rest)
        foreign += self._foreign(head.act, slots, ())
        move = self._move(before, state)
        return replace(move, slots=slots, rest=rest, exact=False, foreign=foreign)

    def _dictation_starts(self, text: str, clause: str, state: str) -> int:
        """Find where the dictated words begin, in which nothing is a command."""
        slots = self._matcher.read(clause, state).slots
        places = [text.rfind(slots[slot]) for slot in _DICTATED if slot in slots]
        return min((place for place in places if place >= 0), default=len(text))

    def _mentioned(self, name: str, text: str) -> dict[str, str]:
        said, values = f" {' '.join(words(text))} ", self._matcher.commands.values[name]
        found = [wording for wording in values if f" {wording} " in said]
        return {name: values[max(found, key=len)]} if found else {}


def _find(phrases: Sequence[str], heard: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Yield the spans of words that are one of the phrases, which are listed longest first."""
    said, place = [word.text for word in heard], 0
    while place < len(said):
        starting = (phrase.split() for phrase in phrases if phrase.startswith(said[place]))
        length = next((len(p) for p in starting if said[place : place + len(p)] == p), 0)
        if length:
            yield place, place + length
        place += length or 1


def _state_after(move: Move, state: str) -> str:
    """Give the state for the rest of a turn. After a no, that still answers the question."""
    return state if move.act == "reject" else "browsing"


def _is_command(move: Move) -> bool:
    decision = move.decision
    return bool(decision and move.sure and move.act in decision.branches["command"])


def _stands_alone(first: Move, second: Move) -> bool:
    assert first.decision
    assert second.decision
    branches = first.decision.branches
    if any({first.act, second.act} <= set(branches[kind]) for kind in ("find", "write")):
        return False  # "check my mail and see what's new" is one request
    answer = first.exact and first.act not in (*branches["command"], "unclear")
    if not (answer or _is_command(first)):
        return False
    if second.act in ("inform", "goodbye", "thanks"):
        return second.exact and (answer or second.act != "inform")
    asked = second.decision.probability("query" if second.act in branches["query"] else second.act)
    return _is_command(second) and (second.exact or asked >= _CLAUSE)
