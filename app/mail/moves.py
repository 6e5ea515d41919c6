"""What passes between the user and the dialogue manager.

A task, such as deleting a message, is a flow: a generator that yields what to say. When it yields a
question it waits, and is sent the answer. If the user changes the subject, it is simply dropped.
"""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from uptake.bus.values import Decision

T = TypeVar("T")


@dataclass(frozen=True)
class Move:
    """One act of the user's. `rest` has the words that no slot or grammar word accounts for.

    `exact` says that the grammar matched all of it, with this act. `consent` is a plain yes, which
    alone may send or delete. `joined` says that it has a word such as "and". `foreign` has the
    words that neither a closed slot nor the act's own sentences account for. They may yet name a
    person or a subject.
    """

    act: str
    text: str = ""
    slots: Mapping[str, str] = field(default_factory=dict)
    rest: tuple[str, ...] = ()
    sure: bool = True
    exact: bool = False
    consent: bool = False
    decision: Decision | None = None
    joined: bool = False
    foreign: tuple[str, ...] = ()


class Say:
    """A prompt by its name, and the facts that it tells. The language files give it words."""

    def __init__(self, prompt: str, **facts: Any) -> None:
        self.prompt, self.facts = prompt, facts

    def __repr__(self) -> str:
        return f"Say({self.prompt!r}, {self.facts})"


@dataclass(frozen=True)
class Question:
    """A question of the assistant's, which waits for one of the acts in `takes`.

    It is asked again after any aside.

    `about` is the act that a yes would allow. An `offer` gives way to an act that is waiting its
    turn. `dropped` is said if the user turns to something else.
    """

    state: str
    say: Say
    takes: frozenset[str]
    about: str = ""
    offer: bool = False
    dropped: Say | None = None


class Unable(Exception):
    """An exception that ends a flow, with the prompt that explains why."""

    def __init__(self, prompt: str, **facts: Any) -> None:
        self.say = Say(prompt, **facts)


Flow = Generator[Say | Question, Move, T]

YES_OR_NO = frozenset(("accept", "reject"))
A_CHOICE = frozenset(("inform", "out_of_scope", "unclear"))
"""A bare name can look like anything."""


def agrees(say: Say, about: str = "", offer: bool = False) -> Flow[bool]:
    """Ask a question whose answer can do no harm, so that any yes will do."""
    move = yield Question("confirming", say, YES_OR_NO, about, offer)
    return move.act == "accept"
