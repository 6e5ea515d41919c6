"""A selector: which messages a request speaks of, put together from its tagged parts.

It is some groups of messages, less some others. A group is the messages that meet all its clauses,
and a clause is met by any of its conditions. So "or" binds its neighbours, and "unread mail from
Anna or Tom" is unread from both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from uptake.grammars.lexicon import Lexicon
from uptake.mail.requests import dates, places
from uptake.mail.requests.labels import ACTS, CONDITIONS, NUMBERS, SELECTING, STATES
from uptake.mail.requests.request import Request
from uptake.mail.requests.tagger import Part

_NOUNS = ("named", "newsletter", "folder")  # these can stand for the messages: "the receipts"


@dataclass
class Condition:
    """One thing that a message must meet. Its `kind` is one of the CONDITIONS.

    Once it has been looked up in a mailbox, `name` is how to say it back, and `addresses` are
    those of the people whom it names, who may be `one_person`.
    """

    kind: str
    words: tuple[str, ...] = ()
    period: dates.Period | None = None
    name: str = ""
    addresses: tuple[str, ...] = ()
    one_person: bool = False


@dataclass
class Clause:
    """Conditions of which a message must meet one or, if it is `negated`, none.

    With `both`, they were joined by "and". That means all of them where one message can meet them
    all, as in "about terms and conditions".
    """

    conditions: list[Condition]
    negated: bool = False
    both: bool = False


@dataclass
class Group:
    """The messages that meet all of some clauses, perhaps only those at some places.

    `number` is one of the NUMBERS, or empty. `amount` is how many the user says that there are.
    `among` says that "the ones" was found to mean some of the present list.
    """

    clauses: list[Clause] = field(default_factory=list)
    places: "list[places.Places]" = field(default_factory=list)
    number: str = ""
    amount: int | None = None
    among: bool = False

    @property
    def several(self) -> bool:
        """Say whether it is meant to be more than one message."""
        return self.number in ("many", "them", "rest") or bool(self.amount)

    def only(self, *kinds: str) -> dict[str, Clause]:
        """Give, by its kind, each clause that is just one condition of one of these kinds."""
        plain = (each for each in self.clauses if len(each.conditions) == 1 and not each.negated)
        return {c.conditions[0].kind: c for c in plain if c.conditions[0].kind in kinds}


@dataclass
class Selector:
    """The messages in any of the `groups` and none of the `exceptions`.

    `left_over` has the words that it could make nothing of.
    """

    groups: list[Group] = field(default_factory=lambda: [Group(number="many")])
    exceptions: list[Group] = field(default_factory=list)
    anywhere: bool = False
    thread: bool = False
    left_over: list[str] = field(default_factory=list)


def selector(request: Request, lexicon: Lexicon, today: date) -> Selector:
    """Put a request's selector together."""
    built = Selector([], [], request.has("anywhere"), request.has("thread"))
    meant, excepted, excepting = list[Part](), list[Part](), False
    for part in request.parts:
        if part.label == "except":
            if excepted and excepted[-1].label not in ("and", "also"):
                built.left_over += part.words  # an exception to an exception
            excepting = True
        elif part.label in ACTS:  # "keep Anna's and delete the rest"
            excepting = False
        elif part.label in SELECTING:
            (excepted if excepting else meant).append(part)
    built.groups = _Builder(lexicon, today, built.left_over, False).groups(meant) or [Group()]
    built.exceptions = _Builder(lexicon, today, built.left_over, True).groups(excepted)
    named = [g.clauses or g.places or g.number in ("it", "them") for g in built.exceptions]
    if request.has("except") and not (named and all(named)):
        built.left_over += request.words("except")
    if built.exceptions and not all(
        group.several or group.clauses or group.places for group in built.groups
    ):
        built.left_over += request.words("except")
    if request.has("rest") and not built.exceptions:
        built.left_over += request.words("rest")
    if len(built.groups) > 1 and not all(
        g.clauses or g.places or g.number == "it" for g in built.groups
    ):
        built.left_over += request.words("also")  # one of the groups would be everything
    return built


class _Builder:
    """Puts the groups on one side of "except" together, and notes the words that don't fit."""

    def __init__(self, lexicon: Lexicon, today: date, left_over: list[str], excepted: bool) -> None:
        self._lexicon, self._today = lexicon, today
        self._left_over, self._excepted = left_over, excepted

    def groups(self, parts: Sequence[Part]) -> list[Group]:
        runs: list[list[Part]] = [[]]
        for place, part in enumerate(parts):
            if part.label == "also" or (
                part.label == "or" and _starts_anew(parts, place, runs[-1])
            ):
                runs.append([])
            else:
                runs[-1].append(part)
        return [self._group(run) for run in runs if run]

    def _group(self, parts: list[Part]) -> Group:
        group = Group(number=self._number(parts))
        link: Part | None = None
        negation: list[Part] = []
        for part, condition in self._conditions(parts):
            if condition:
                self._add(group, condition, link.label if link else "", len(negation) % 2 == 1)
                link, negation = None, []
            elif part.label == "not":
                negation.append(part)
            elif part.label == "not_that" and group.clauses:  # "that Anna didn't send"
                group.clauses[-1].negated ^= True
            elif part.label in ("and", "or"):
                link = part
            elif part.label == "not_that" or (part.label == "place" and negation):
                self._left_over += part.words
        self._left_over += [word for part in negation for word in part.words]
        if link and link.label == "or" and parts[-1] is link:
            self._left_over += link.words
        self._place(group, parts)
        return group

    def _add(self, group: Group, condition: Condition, link: str, negated: bool) -> None:
        last = group.clauses[-1] if group.clauses else None
        if last and not negated and self._joins(last.conditions[-1], condition, link):
            last.conditions.append(condition)
            last.both = link == "and" and not (self._excepted or last.negated)
        else:
            group.clauses.append(Clause([condition], negated))

    def _joins(self, last: Condition, condition: Condition, link: str) -> bool:
        """Say whether a condition is another way to meet the clause before it."""
        if link == "or":
            return True
        if last.period and condition.period:
            return bool(link and last.period.name and condition.period.name)
        if last.kind in STATES and condition.kind in STATES:
            return bool(link and self._excepted)  # "except flagged and unread mail" keeps both
        return last.kind == condition.kind and (bool(link) or last.kind in ("from", "to"))

    def _number(self, parts: list[Part]) -> str:
        labels = {part.label for part in parts}
        if "or" in labels and "one" not in labels:
            labels.add("many")
        nouns = [part.words[-1] for part in parts if part.label in _NOUNS]
        for number in ("rest", "them", "many", "it", "one"):
            if number in labels and (number != "it" or labels <= NUMBERS | {"thread", "folder"}):
                return number
        return "many" if any(map(self._lexicon.is_plural, nouns)) else "one" if nouns else ""

    def _place(self, group: Group, parts: list[Part]) -> None:
        said = [word for part in parts if part.label == "place" for word in part.words]
        values = self._lexicon.values("places", said, numbers=True)
        try:
            if values is None:
                raise ValueError(f"{said} names no place")
            group.places, group.amount = places.read(values, group.several)
        except ValueError:
            self._left_over += said

    def _conditions(self, parts: list[Part]) -> Iterator[tuple[Part, Condition | None]]:
        """Pair each part with its condition, if it is one. A date takes up the parts beside it."""
        taken: set[int] = set()
        conditions: dict[int, Condition] = {}
        for place, part in enumerate(parts):
            if part.label == "date" and place not in taken:
                try:
                    conditions[place] = Condition(
                        "date", part.words, self._period(parts, place, taken)
                    )
                except ValueError:
                    self._left_over += part.words
            elif part.label == "same" and any(each.label in ("from", "named") for each in parts):
                pass  # in "I've paid Tom, so archive his mail", that has been said
            elif part.label in CONDITIONS - {"date"}:
                conditions[place] = Condition(part.label, part.words)
        for place, part in enumerate(parts):
            if part.label in (*dates.RELATIONS, "through") and place not in taken:
                self._left_over += part.words
            yield part, conditions.get(place)

    def _period(self, parts: list[Part], place: int, taken: set[int]) -> dates.Period:
        """Read a date with its relation, which stands before it or, as in Finnish, after it."""
        labels = {n: part.label for n, part in enumerate(parts) if n not in taken}
        values, day_first = self._date_values(parts[place]), self._lexicon.day_first
        if (labels.get(place + 1), labels.get(place + 2)) == ("through", "date"):
            taken |= {place + 1, place + 2} | (
                {place - 1} if labels.get(place - 1) == "since" else set()
            )
            last = self._date_values(parts[place + 2])
            return dates.between(values, last, self._today, day_first)
        for side in (place - 1, place + 1):
            for_next = side > place and labels.get(side + 1) == "date"
            if labels.get(side) in dates.RELATIONS and not for_next:
                taken.add(side)
                return dates.period(values, self._today, labels[side], day_first)
        return dates.period(values, self._today, "", day_first)

    def _date_values(self, part: Part) -> list[str]:
        if not (values := self._lexicon.values("dates", part.words, numbers=True)):
            raise ValueError(f"{part.words} is no date")
        return values


def _starts_anew(parts: Sequence[Part], place: int, before: list[Part]) -> bool:
    """Say whether an "or" begins another description, as in "from A about X or from B"."""
    said = [part.label for part in before if part.label in CONDITIONS]
    after = [part.label for part in parts[place + 1 :] if part.label in CONDITIONS | {"not"}]
    return bool(said and after) and (
        after[0] == "not" or (after[0] in said and after[0] != said[-1])
    )
