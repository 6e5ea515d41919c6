"""The simulated user. It knows only what the assistant has told it, and answers truthfully.

A try has failed when the assistant does or asks something off the goal's path, asks for an answer
again, or reads back a text that is too wrong to send. At the third, the user gives the goal up.
"""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import date
from random import Random

from uptake.mail.assistant import Response
from uptake.mail.moves import Say
from uptake.mail.simulation.goals import Acceptable, Goal, errand
from uptake.mail.simulation.wording import ACTS, Wording
from uptake.mail.simulation.world import World
from uptake.mail.writing.drafts import Draft

TRIES = 3
_HESITATES, _SLIPS, _BARGES_IN, _FULL_NAME, _TWO_ACTS = 0.15, 0.08, 0.2, 0.35, 0.2
_MOST_TURNS = 40  # for one goal, so that no fault of the assistant's can hold the user for ever
_ASKED_AGAIN = {"not_understood", "plain_yes", "unknown_recipient", "try_again", "unexplained"}
_QUERIES = {"query", "find", "list", "search", "read"}


@dataclass(frozen=True)
class UserTurn:
    """What the user says. With `approves`, it is a yes to the read-back of this goal's change."""

    text: str
    act: str
    barges_in: bool = False
    approves: Goal | None = None


@dataclass(frozen=True)
class Outcome:
    """How one goal ended."""

    kind: str
    met: bool
    failures: int


Talk = Generator[UserTurn, Response, None]


class User:
    """The simulated user in one dialogue. `talk` yields its turns, and is sent the responses."""

    def __init__(
        self, world: World, wording: Wording, rng: Random, today: date, acceptable: Acceptable
    ) -> None:
        self._world, self._wording, self._rng = world, wording, rng
        self._today, self._acceptable = today, acceptable
        self._habits = wording.habits
        self._focus: str | None = None  # the key of the message that the assistant last named
        self._dictated = self._ended = False
        self._meant = ""
        self.leaving = False
        self.goal: Goal | None = None
        self.outcomes: list[Outcome] = []

    def talk(self, greeting: Response) -> Talk:
        """Run two errands, and say goodbye."""
        self._response = greeting
        for _ in range(2):
            for self.goal in errand(self._world, self._habits, self._rng):  # noqa: B020
                yield from self._pursue(self.goal)
        assert self.goal
        self.leaving = True
        yield from self._say(self.goal, "goodbye")
        if self._last.prompt in ("did_you_mean", "save_before_leaving"):
            yield from self._say(self.goal, "yes" if self._last.prompt == "did_you_mean" else "no")

    @property
    def _last(self) -> Say:
        return self._response.says[-1]

    def _pursue(self, goal: Goal) -> Talk:
        goal.sent_before, failures = len(self._world.sent), 0
        move: str | None = self._request(goal, failures)
        for _ in range(_MOST_TURNS):
            asked = self._last.prompt
            yield from self._say(goal, move or "", again=failures > 0)
            if goal.met(self._world, self._today, self._acceptable):
                break
            if goal.focus and move == "read_topic" and self._focus == goal.focus.envelope.key:
                move = goal.move
                continue
            repeated = asked == self._last.prompt and asked not in ("more_text", "dictate_on")
            move, failed = self._answer(goal)
            prompts = {say.prompt for say in self._response.says}
            failures += bool(failed or not move or repeated or prompts & _ASKED_AGAIN)
            if failures == TRIES:
                break
            if not move:
                yield from self._back_out(goal)
                move = self._request(goal, failures)
        met = goal.met(self._world, self._today, self._acceptable)
        self.outcomes.append(Outcome(goal.kind, met, failures))
        yield from self._back_out(goal)

    def _request(self, goal: Goal, failures: int) -> str:
        """Ask for the goal. If "it" or "the second" may no longer be the message, name it."""
        if goal.focus and self._focus != goal.focus.envelope.key:
            return "delete_topic" if goal.move == "delete_it" else "read_topic"
        listed = any(say.prompt in ("item", *_ASKED_AGAIN) for say in self._response.says)
        return "read_topic" if goal.move == "read_position" and not listed else goal.move

    def _answer(self, goal: Goal) -> tuple[str | None, bool]:
        """Choose the move that answers the assistant, if there is one, and say if it erred."""
        prompt, facts, act = self._last.prompt, self._last.facts, ACTS[goal.move]
        key = goal.target.envelope.key
        right = "message" in facts and facts["message"].key == key and facts.get("count", 1) == 1
        people = (goal.recipient, goal.target.envelope.person)
        if prompt == "did_you_mean":
            fits = facts["act"] == self._meant or {facts["act"], self._meant} <= _QUERIES
            return ("yes" if fits else None), False
        if prompt == "do_you_mean" and facts["person"] in people:
            return "yes", False
        if prompt == "which_person" and any(person in facts["people"] for person in people):
            return "name", False
        if prompt == "which_message" and (facts["act"] == act):
            return "choose_topic", False
        if goal.reads and prompt == "offer_message" and right:
            return self._rng.choice(("yes", "read_it")), False
        if goal.reads and prompt == "more_text" and self._focus == key:
            return "nod", False
        if act == "delete" and prompt == "confirm_delete" and right:
            return self._consent(goal, "refuse_delete"), False
        if act == "mark" and prompt == "which_flag":
            return goal.move.replace("mark", "flag"), False
        if act == "mark" and prompt == "confirm_mark" and right:
            return ("yes" if goal.move == f"mark_{facts['flag']}" else None), False
        return self._answer_writing(goal) if goal.recipient else (None, False)

    def _answer_writing(self, goal: Goal) -> tuple[str | None, bool]:
        prompt, draft = self._last.prompt, self._last.facts.get("draft")
        if prompt == "to_whom" and ACTS[goal.move] != "reply":
            return "recipient", False
        if draft and not self._is_mine(goal, draft):
            return None, False
        if prompt in ("dictate", "nothing_dictated"):
            return "body", prompt != "dictate"
        if prompt == "dictate_on":
            return ("end", self._ended) if self._dictated else ("body", True)
        if prompt in ("is_that_all", "dictate_again"):
            return ("yes" if self._dictated else "no"), False
        if prompt == "confirm_discard":
            return "no", True
        if draft and prompt in ("read_back", "what_to_change"):
            if not (goal.refuses or self._acceptable(goal.body, draft.now.text)):
                return ("redo" if goal.body else None), True
            if prompt == "what_to_change":
                return ("refuse_send" if goal.refuses else "send"), True
            return self._consent(goal, "refuse_send"), False
        return None, False

    def _is_mine(self, goal: Goal, draft: Draft) -> bool:
        about = draft.about.key if draft.about else goal.target.envelope.key
        return (draft.kind, draft.now.recipients, about) == (
            ACTS[goal.move],
            (goal.recipient,),
            goal.target.envelope.key,
        )

    def _consent(self, goal: Goal, refusal: str) -> str:
        if goal.refuses:
            return refusal
        if any(say.prompt in _ASKED_AGAIN for say in self._response.says):
            return "plain_yes"
        return "yes_and_next" if self._rng.random() < _TWO_ACTS else "yes"

    def _back_out(self, goal: Goal) -> Talk:
        """Get out of a question or a draft that isn't wanted."""
        for _ in range(2 * TRIES):
            prompt = self._last.prompt
            if prompt == "confirm_discard":
                yield from self._say(goal, "yes", again=True)
            elif prompt in (
                "did_you_mean",
                "confirm_delete",
                "confirm_mark",
                "confirm_move",
                "is_that_all",
            ):
                yield from self._say(goal, "no")
            elif self._response.state in ("dictating", "spelling", "reviewing", "choosing"):
                yield from self._say(goal, "cancel")
            else:
                return

    def _say(self, goal: Goal, move: str, again: bool = False) -> Talk:
        rng, asked, act = self._rng, self._last.prompt, ACTS.get(move, "dictation")
        text = goal.body if move == "body" else self._word(goal, move, again)
        long = asked in ("more_text", "more_items", "end_of_message", "end_of_list")
        barges_in = (long or act == "reject") and rng.random() < _BARGES_IN
        approves = act == "accept" and asked in ("confirm_delete", "read_back")
        self._meant = (
            act if asked != "did_you_mean" or act not in ("accept", "reject") else self._meant
        )
        self._ended = move == "end"
        self._dictated = move == "body" or (self._dictated and asked != "dictate")
        response = yield UserTurn(text, act, barges_in, goal if approves else None)
        if not response.text:  # it went on talking, so the user speaks again when it has finished
            response = yield UserTurn(text, act)
        self._response = response
        goal.heard += response.says
        goal.spoken += f" {response.text}"
        goal.refused |= move.startswith("refuse") and self._last.prompt != asked
        for say in response.says:
            if say.prompt in ("found", "deleted"):
                self._focus = None
            elif say.prompt != "item" and say.facts.get("message"):
                self._focus = say.facts["message"].key

    def _word(self, goal: Goal, move: str, again: bool) -> str:
        rng, habits = self._rng, self._habits
        target = (
            goal.focus if goal.focus and move == "read_topic" and not goal.reads else goal.target
        )
        person = target.envelope.person
        if move == "name" and goal.recipient in self._last.facts["people"]:
            person = goal.recipient or person
        full = move == "name" or again or rng.random() < _FULL_NAME
        facts = {
            "name": _called(person.name, full),
            "recipient": _called((goal.recipient or person).name, full),
            "topic": target.topic,
            "position": habits.ordinals[goal.position],
            "date": habits.dates.get(goal.day, ""),
        }
        text = self._wording.say(move, facts, rng)
        first = facts["name"].lower()
        if text.endswith(f" {first}") and rng.random() < _SLIPS:
            wrong = _called(rng.choice(self._world.inbox()).envelope.person.name, False).lower()
            text = f"{text.removesuffix(first)}{wrong} {rng.choice(habits.repairs)} {first}"
        if rng.random() < _HESITATES:
            said = text.split()
            said.insert(rng.randrange(len(said)), rng.choice(habits.hesitations))
            text = " ".join(said)
        return text


def _called(name: str, full: bool) -> str:
    return name if full else name.split()[0]
