"""What the simulated user wants, and how it is judged whether that came about."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from random import Random

from uptake.mail.boxes.base import SEEN, Person
from uptake.mail.finding.listing import Search
from uptake.mail.moves import Say
from uptake.mail.requests import dates
from uptake.mail.simulation.wording import ACTS, Habits
from uptake.mail.simulation.world import Item, Sent, World

Acceptable = Callable[[str, str], bool]
"""Says whether a dictated text came out well enough."""


@dataclass
class Goal:
    """One thing that the simulated user wants done.

    `move` is how the user first asks for it. The user calls the message in `focus` "it", if that is
    set.

    With `refuses`, the user changes its mind at the read-back, and wants nothing to happen. `heard`
    and `spoken` gather what the assistant has said since the goal began.
    """

    move: str
    target: Item
    focus: Item | None = None
    recipient: Person | None = None
    body: str = ""
    day: str = ""
    position: int = 0
    refuses: bool = False
    refused: bool = False
    heard: list[Say] = field(default_factory=list)
    spoken: str = ""
    sent_before: int = 0

    @property
    def kind(self) -> str:
        """Name the kind of goal, for the report."""
        if self.refuses:
            return "change of mind"
        act = "read" if self.reads else ACTS[self.move]
        return "count" if self.move.startswith("count") else {"query": "find"}.get(act, act)

    @property
    def reads(self) -> bool:
        """Say whether the goal is to hear the target."""
        return ACTS[self.move] in ("read", "next", "previous")

    def wants_sent(self, sent: Sent, acceptable: Acceptable) -> bool:
        """Say whether this is the message that the user set out to send."""
        kind = ACTS[self.move]
        about = "" if kind == "compose" else self.target.id
        return (
            self.recipient is not None
            and (sent.to, sent.kind, sent.about) == (self.recipient.address, kind, about)
            and acceptable(self.body, sent.text)
        )

    def met(self, world: World, today: date, acceptable: Acceptable) -> bool:
        """Judge by the mailbox, the outbox and the words that were spoken."""
        key, act, sent = self.target.envelope.key, ACTS[self.move], world.sent[self.sent_before :]
        if self.refuses:
            return self.refused and key not in world.trash() and not sent
        if self.reads:
            return all(piece in self.spoken for piece in self.target.pieces)
        if act in ("delete", "undo"):
            return (key in world.trash()) == (act == "delete")
        if act == "mark":
            return (SEEN in world.flags()[key]) == (self.move == "mark_read")
        if self.recipient:
            return any(self.wants_sent(each, acceptable) for each in sent)
        if act == "details":
            return any(s.prompt == "details" and s.facts["message"].key == key for s in self.heard)
        return any(self._answers(say, world, today) for say in self.heard)

    def _answers(self, say: Say, world: World, today: date) -> bool:
        person = self.target.envelope.person
        if say.prompt in ("heading", "details") and ACTS[self.move] == "query":
            return self.move == "check_mail" or say.facts["message"].person == person
        if say.prompt not in ("found", "several"):
            return False
        search: Search = say.facts["search"]
        keys = [key for _, key in search.refs]
        inbox = [item.envelope for item in world.inbox()]
        if self.move == "find_topic":
            return self.target.envelope.key in keys and len(keys) <= 2
        if self.move == "list":
            return len(keys) == len(inbox) and any(s.prompt == "item" for s in self.heard)
        if self.move == "count_date":
            days = dates.period([word.removesuffix("s") for word in self.day.split()], today)
            assert days.since
            assert days.before
            inbox = [e for e in inbox if e.date and days.since <= e.date.date() < days.before]
        elif self.move != "check_mail":
            inbox = [each for each in inbox if each.person == person]
        if search.selector.groups[0].only("unread") and ACTS[self.move] == "query":
            inbox = [each for each in inbox if SEEN not in world.flags()[each.key]]
        named = self.move not in ("find_sender", "count_sender") or search.person == person.name
        return named and keys == [each.key for each in inbox]


def errand(world: World, habits: Habits, rng: Random) -> Iterator[Goal]:
    """Yield one to three goals that belong together. Each is made when the one before has ended."""
    inbox = world.inbox()
    target = rng.choice(inbox)
    person = target.envelope.person
    newest = next(item for item in inbox if item.envelope.person == person)
    other = rng.choice([item for item in inbox if item.envelope.person != person]).envelope.person
    body, refuses = rng.choice(habits.bodies), rng.random() < 0.25
    kind = rng.choices(("ask", "browse", "read", "direct"), (2, 2, 5, 3))[0]
    if kind == "ask":
        move = rng.choice(("check_mail", "find_sender", "find_topic", "count_sender", "count_date"))
        yield Goal(move, target, day=rng.choice(list(habits.dates)))
    elif kind == "browse":
        place = rng.randrange(1, 4)
        yield Goal("list", target)
        yield Goal("read_position", inbox[place], position=place)
        move = rng.choice(("next", "next", "previous"))
        yield Goal(move, inbox[place + (1 if move == "next" else -1)], inbox[place])
    elif kind == "direct":
        move = rng.choice(("compose", "reply_sender", "delete_topic"))
        if move == "delete_topic":
            yield Goal(move, target, refuses=refuses)
        else:
            yield Goal(move, newest, recipient=person, body=body, refuses=refuses)
    else:
        yield Goal(
            "read_sender" if target is newest and rng.random() < 0.6 else "read_topic", target
        )
        move = rng.choice(("details", "delete_it", "delete_it", "mark", "reply_it", "forward_it"))
        if move == "mark":
            seen = SEEN in world.flags()[target.envelope.key]
            yield Goal("mark_unread" if seen else "mark_read", target, target)
        elif move == "reply_it":
            yield Goal(move, target, target, person, body, refuses=refuses)
        elif move == "forward_it":
            yield Goal(move, target, target, other, refuses=refuses)
        else:
            yield Goal(move, target, target, refuses=refuses and move != "details")
            if target.envelope.key in world.trash() and rng.random() < 0.4:
                yield Goal("undo", target)
