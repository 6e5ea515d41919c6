"""One conversation, as a Recognizer hears it."""

from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any, Protocol

from uptake.bus.errors import BusError, InputError
from uptake.bus.values import Decision, History, Hypothesis, Utterance, check_text, ranked
from uptake.recognition.context import Call, Context

DEADLINE_MS = 20.0
MAX_DEADLINE_MS = 3_600_000

NBest = Sequence[Hypothesis | Mapping[str, Any] | tuple[str, float]]


class Judge(Protocol):
    """What decides for a dialogue: a referee in this process, or servers."""

    @property
    def closed(self) -> bool:
        """Say whether it has been closed."""

    def decide(self, call: Call) -> Decision:
        """Block until the decision."""

    async def adecide(self, call: Call) -> Decision:
        """Suspend until the decision."""

    def noted(self, context: Context, history: History) -> None:
        """Hear that a dialogue has this history now."""


class Dialogue:
    """Made by `Recognizer.dialogue()`. It holds only its last few turns, and needs no closing.

    Turns enter the history in the order in which their calls begin, from any thread or task.
    """

    def __init__(self, judge: Judge, context: Context, owner: object) -> None:
        self._judge, self._context = judge, context
        self._owner = owner  # which closes the judge when nothing refers to it any more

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
        self._judge.noted(self._context, (*self._context.enter(utterance), utterance))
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
        A server may raise Overloaded.
        """
        call = self._begin(text, speaker, deadline_ms, nbest, final, state, system_speaking)
        try:
            return self._judge.decide(call)
        except BaseException:
            self._context.withdraw(call.utterance)
            raise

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
        call = self._begin(text, speaker, deadline_ms, nbest, final, state, system_speaking)
        try:
            return await self._judge.adecide(call)
        except BaseException:
            self._context.withdraw(call.utterance)
            raise

    def _begin(
        self,
        text: str,
        speaker: str,
        deadline_ms: float,
        nbest: NBest | None,
        final: bool,
        state: str | None,
        system_speaking: bool,
    ) -> Call:
        started = monotonic()
        if self._judge.closed:
            raise BusError("the recognizer is closed")
        check_deadline(deadline_ms)
        check_text(text)
        check_text(speaker, "the speaker")
        if state is not None:
            check_text(state, "the state")
        hypotheses = ranked(nbest) if nbest else ()
        if hypotheses:
            text = hypotheses[0].text
        speaking, context = bool(system_speaking), self._context
        utterance = Utterance(
            text, speaker, None, False, hypotheses, state, speaking, (), (), not final
        )
        history = context.enter(utterance if final else None)
        return Call(utterance, history, context, started, float(deadline_ms) / 1000)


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
