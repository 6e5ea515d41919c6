"""Run an arena's trials."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import TypeVar

from uptake.agents.model.lineup import Lineup
from uptake.agents.training.examples import Steps
from uptake.arena import load, scoring, trials
from uptake.arena.entrants import Entrant, Field
from uptake.arena.trials import Trial
from uptake.arena.workspace import Workspace, digest
from uptake.bus.errors import BusError
from uptake.corpora.corpus import Transcript
from uptake.recognition.recognizer import Recognizer

T = TypeVar("T")

_HOPELESS_S = 15.0  # after which an entrant that has met no deadline is stopped


class Schedule:
    """The trials of one arena. They run one at a time, so that none takes another's CPU."""

    def __init__(
        self,
        space: Workspace,
        field: Field,
        inputs: dict[str, list[Transcript]],
        practice: list[Transcript],
        deadlines: list[float],
        steps: Steps,
    ) -> None:
        self.space, self.field, self.inputs, self._practice = space, field, inputs, practice
        self.deadlines, self._steps, self.first = deadlines, steps, next(iter(inputs))
        self._digests = {name: digest(dialogues) for name, dialogues in inputs.items()}
        self._ample_ms = max(trials.AMPLE_MS, 2 * deadlines[-1])
        self.alone: dict[tuple[str, str], Trial] = {}
        self.together: dict[tuple[str, str, float], Trial] = {}
        self.rates: dict[str, float] = {}

    def run_alone(self, under_load: bool) -> None:
        """Time each entrant once for each input. Every deadline is then judged on those times."""
        for entrant in self.field.entrants:
            with ExitStack() as stack:
                start = self._starter(
                    stack,
                    partial(trials.alone, self.field.model, entrant.source, self._ample_ms),
                    self._ample_ms,
                )
                for name in self.inputs:
                    failed = (
                        entrant.problem
                        or (self.alone.get((entrant.name, self.first)) or Trial([0])).acts == []
                    )
                    work = partial(self._solo, start, entrant, name)
                    trial = (
                        Trial(problem=entrant.problem)
                        if failed
                        else self._step(Trial, work, name, entrant.name, self.deadlines[-1])
                    )
                    self.alone[entrant.name, name] = trial
                times = scoring.quantiles(self.alone[entrant.name, self.first])
                if under_load:
                    hopeful = times and dict(times)[0.99] <= self.deadlines[-1]
                    self.rates[entrant.name] = (
                        self._rate(start, entrant.name, self._ample_ms, 400 / times[10][1])
                        if hopeful
                        else 0.0
                    )

    def run_together(self, policies: Sequence[str], under_load: bool) -> None:
        """Race the entrants under each policy and deadline. Later inputs get the first policy."""
        sources = list(self.sources().values())
        if len(sources) < 2:
            return
        with ExitStack() as stack:
            start = self._starter(
                stack, partial(Recognizer, self.field.model, agents=sources), self.deadlines[-1]
            )

            def under(policy: str) -> Recognizer:
                recognizer = start()
                recognizer.referee.arbiter = Lineup(recognizer.model, sources).arbiter(policy)
                return recognizer

            def race(policy: str, name: str, deadline_ms: float) -> Trial:
                progress = self._steps(f"Together, {policy}, {deadline_ms:g} ms, {name}")
                return trials.run(under(policy), self.inputs[name], deadline_ms, progress)

            for name in self.inputs:
                for policy in policies if name == self.first else policies[:1]:
                    for deadline_ms in self.deadlines:
                        trial = policy, name, deadline_ms
                        self.together[trial] = self._step(
                            Trial, partial(race, *trial), name, trial, list(self.sources())
                        )
            for policy in policies[:1] if under_load else ():
                name = team_name(policy)
                self.rates[name] = self._rate(
                    partial(under, policy), name, self.deadlines[-1], 1000
                )

    def sources(self) -> dict[str, str]:
        """Name the entrants that have answered at all."""
        answered = (
            e for e in self.field.entrants if scoring.quantiles(self.alone[e.name, self.first])
        )
        return {each.name: each.source for each in answered}

    def _starter(
        self, stack: ExitStack, make: Callable[[], Recognizer], deadline_ms: float
    ) -> Callable[[], Recognizer]:
        """Start and warm a line-up when it is first needed, which on resuming may be never."""

        @cache
        def start() -> Recognizer:
            recognizer = stack.enter_context(make())
            trials.warm_up(recognizer, self._practice, deadline_ms)
            return recognizer

        return start

    def _solo(self, start: Callable[[], Recognizer], entrant: Entrant, name: str) -> Trial:
        progress, budget = (
            self._steps(f"{entrant.name} alone, {name}"),
            (_HOPELESS_S, self.deadlines[-1]),
        )
        try:
            return trials.run(
                start(), self.inputs[name], self._ample_ms, progress, solo=True, budget=budget
            )
        except BusError as error:
            return Trial(problem=str(error))

    def _rate(
        self, start: Callable[[], Recognizer], name: str, allowed_ms: float, guess: float
    ) -> float:
        def search() -> float:
            progress = self._steps(f"{name} under load")
            rate = load.highest_rate(
                start(), self.inputs[self.first], self.deadlines[-1], allowed_ms, guess
            )
            progress(1.0)
            return rate

        return self._step(float, search, self.first, "load", name, self.deadlines[-1])

    def _step(self, shape: type[T], work: Callable[[], T], name: str, *more: object) -> T:
        versions = [each.version for each in self.field.entrants]
        return self.space.step(
            digest(self.field.revision, versions, self._digests[name], more), shape, work
        )


def team_name(policy: str) -> str:
    """Name the line-up of all the entrants."""
    return f"together, {policy}"
