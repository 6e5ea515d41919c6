"""One conversation, as a Recognizer hears it."""

from collections.abc import Mapping, Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any

from uptake.agents.arbiter.race import Race
from uptake.bus.errors import BusError, InputError
from uptake.bus.values import Decision, History, Hypothesis, Utterance, Vote, check_text, ranked
from uptake.context import Context

if TYPE_CHECKING:
    from uptake.recognizer import Recognizer

DEADLINE_MS = 20.0
MAX_DEADLINE_MS = 3_600_000

NBest = Sequence[Hypothesis | Mapping[str, Any] | tuple[str, float]]


class Dialogue:
    """Made by `Recognizer.dialogue()`. It holds only its last few turns, and needs no closing.

    Turns enter the history in the order in which their calls begin, from any thread or task.
    """

    def __init__(self, recognizer: "Recognizer") -> None:
        self._recognizer, self._referee = recognizer, recognizer.referee
        self._context = Context(recognizer.model)

    @property
    def history(self) -> History:
        """Give the latest turns, oldest first, as the agents will see them."""
        return self._context.enter()

    def add(self, text: str, speaker: str = "system", act: str | None = None) -> None:
        """Add a turn as context. Without `act`, the TBL tagger supplies one."""
        check_text(text)
        check_text(speaker, "the speaker")
        if act is not None:
            check_text(act, "the act")
        utterance = Utterance(text, speaker, act, given=True)
        self._note(utterance, self._context.enter(utterance))
        self._context.enter()  # works the act out now, and not against the next deadline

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
    ) -> Decision:
        """Say what an utterance does, blocking for no longer than the deadline.

        `nbest` takes the place of `text`. An interim transcript (`final=False`) stays out of the
        history. Raises InputError for bad input, and never for anything that an agent does.
        """
        race, utterance = self._begin(text, speaker, deadline_ms, nbest, state, system_speaking)
        history = self._context.enter(utterance if final else None)
        try:
            decision = self._referee.run(race, utterance, history)
        except BaseException:
            self._context.withdraw(utterance)
            raise
        if final:
            self._note(utterance, history, decision.votes)
        return decision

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
    ) -> Decision:
        """Do as `tag` does without blocking the event loop. If cancelled, it leaves no turn."""
        race, utterance = self._begin(text, speaker, deadline_ms, nbest, state, system_speaking)
        history = self._context.enter(utterance if final else None)
        try:
            decision = await self._referee.arun(race, utterance, history)
        except BaseException:
            self._context.withdraw(utterance)
            raise
        if final:
            self._note(utterance, history, decision.votes)
        return decision

    def _begin(
        self,
        text: str,
        speaker: str,
        deadline_ms: float,
        nbest: NBest | None,
        state: str | None,
        system_speaking: bool,
    ) -> tuple[Race, Utterance]:
        started = monotonic()
        if self._referee.hub.closed:
            raise BusError("the recognizer is closed")
        check_deadline(deadline_ms)
        check_text(text)
        check_text(speaker, "the speaker")
        if state is not None:
            check_text(state, "the state")
        hypotheses = ranked(nbest) if nbest else ()
        if hypotheses:
            text = hypotheses[0].text
        utterance = Utterance(text, speaker, None, False, hypotheses, state, bool(system_speaking))
        return Race(self._referee.arbiter, started, float(deadline_ms) / 1000), utterance

    def _note(self, utterance: Utterance, history: History, votes: tuple[Vote, ...] = ()) -> None:
        self._context.label(utterance, votes)
        self._recognizer.supervisor.warm_later(id(self), (*history, utterance))


def check_deadline(deadline_ms: float, offline: bool = False) -> None:
    """Raise InputError unless this is a usable deadline."""
    if offline:
        raise InputError("offline tagging reads ahead, so it can't run against a deadline")
    if (
        deadline_ms is None
        or isinstance(deadline_ms, str)
        or not 0 < deadline_ms <= MAX_DEADLINE_MS
    ):
        raise InputError(
            f"the deadline must be above 0 and at most {MAX_DEADLINE_MS:,} ms, not {deadline_ms!r}"
        )
