"""One conversation with a Recognizer, or with a client of a server."""

from collections.abc import Iterable
from time import monotonic
from typing import Protocol

from uptake.agents.arbiter.arbiter import checked_policy
from uptake.bus.validation import DEADLINE_MS, NBest, checked_deadline, checked_turn
from uptake.bus.values import HISTORY, Decision, History, Utterance
from uptake.recognition.context import NOTHING, Context
from uptake.recognition.engine import Call


class Driver(Protocol):
    """What makes a dialogue's decisions: an engine in this process, or one on a server."""

    def prepare(self, utterance: Utterance, history: History) -> tuple[Utterance, History]:
        """Check an utterance, and fill in what can be filled in of its history."""

    def decide(self, call: Call, context: Context) -> Decision:
        """Block until the decision."""

    async def adecide(self, call: Call, context: Context) -> Decision:
        """Suspend until the decision."""

    def added(self, context: Context) -> None:
        """Do what is worth doing ahead of the next call, now that a turn has been added."""


class Dialogue:
    """One conversation, made by `Recognizer.dialogue()`. It needs no closing.

    It holds only its last few turns. They enter the history in the order in which their calls
    begin, from any thread or task.
    """

    def __init__(self, driver: Driver, history: Iterable[Utterance] = ()) -> None:
        self._driver = driver
        self._context = Context(tuple(map(checked_turn, tuple(history)[-HISTORY:])))

    @property
    def history(self) -> History:
        """Give the latest turns, oldest first, as the agents will see them."""
        return self._context.enter(NOTHING, self._driver.prepare)[1]

    def add(self, text: str, speaker: str = "system", act: str | None = None) -> None:
        """Add a turn as context. Without `act`, the TBL tagger supplies one."""
        self._context.enter(Utterance(text, speaker, act, given=True), self._driver.prepare)
        self._driver.added(self._context)

    def tag(
        self,
        text: str,
        speaker: str = "user",
        *,
        deadline_ms: float = DEADLINE_MS,
        nbest: NBest | None = None,
        final: bool = True,
        state: str | None = None,
        system_speaking: bool = False,
        policy: str | None = None,
    ) -> Decision:
        """Say what an utterance does, blocking for no longer than the deadline.

        `nbest` takes the place of `text`. An interim transcript (`final=False`) stays out of the
        history. Raises InputError for bad input, and never for anything that an agent does.
        A server may raise Overloaded.
        """
        utterance = _unchecked(text, speaker, nbest, final, state, system_speaking)
        return self.tag_utterance(utterance, deadline_ms, policy)

    async def atag(
        self,
        text: str,
        speaker: str = "user",
        *,
        deadline_ms: float = DEADLINE_MS,
        nbest: NBest | None = None,
        final: bool = True,
        state: str | None = None,
        system_speaking: bool = False,
        policy: str | None = None,
    ) -> Decision:
        """Do as `tag` does without blocking the event loop. If cancelled, it leaves no turn."""
        utterance = _unchecked(text, speaker, nbest, final, state, system_speaking)
        call = self._begin(utterance, deadline_ms, policy)
        try:
            return await self._driver.adecide(call, self._context)
        except BaseException:
            self._context.withdraw(call.utterance)
            raise

    def tag_utterance(
        self, utterance: Utterance, deadline_ms: float = DEADLINE_MS, policy: str | None = None
    ) -> Decision:
        """Do as `tag` does for a turn of a transcript. Its `act` is read only if it is `given`."""
        call = self._begin(utterance, deadline_ms, policy)
        try:
            return self._driver.decide(call, self._context)
        except BaseException:
            self._context.withdraw(call.utterance)
            raise

    def _begin(self, utterance: Utterance, deadline_ms: float, policy: str | None) -> Call:
        started, seconds = monotonic(), checked_deadline(deadline_ms) / 1000
        policy = None if policy is None else checked_policy(policy)
        return Call(*self._context.enter(utterance, self._driver.prepare), started, seconds, policy)


def _unchecked(
    text: str, speaker: str, nbest: NBest | None, final: bool, state: str | None, speaking: bool
) -> Utterance:
    """Gather a call's arguments as they came. Preparing the call checks and converts them."""
    return Utterance(text, speaker, None, False, nbest, state, speaking, (), (), not final)  # type: ignore[arg-type]
