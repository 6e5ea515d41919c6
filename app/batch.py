"""Tag finished text in bulk: the same learners and arbiter as on the bus, with no clock."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from msgspec.structs import replace

from uptake import catalogue
from uptake.agents.arbiter.race import Ask, Race
from uptake.agents.features.following import following
from uptake.agents.lineup import Lineup
from uptake.agents.roster import OFFLINE
from uptake.bus.crew import Crew
from uptake.bus.errors import InputError, ModelError
from uptake.bus.messages import Request
from uptake.bus.values import Decision, History, Utterance
from uptake.context import Context
from uptake.dialogue import is_silent

OPEN_DIALOGUES = 10_000
CHUNK = 256

T = TypeVar("T")
Turn = tuple[str, Utterance]
"""An utterance, with the name of its dialogue."""
_Unsure = tuple[int, Race, Utterance, History]


class OpenDialogues(Generic[T]):
    """Something for each of the dialogues that spoke most recently, so that memory stays flat."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._open: OrderedDict[str, T] = OrderedDict()

    def __getitem__(self, name: str) -> T:
        if name not in self._open:
            self._open[name] = self._make()
            if len(self._open) > OPEN_DIALOGUES:
                self._open.popitem(last=False)
        self._open.move_to_end(name)
        return self._open[name]


class BatchTagger:
    """Deterministic, and all in the calling thread. A slow agent is loaded when first needed."""

    def __init__(
        self,
        model: str | Path = "conversation",
        *,
        agents: Sequence[str] | None = None,
        policy: str = "cascade",
        parser: str | None = None,
        offline: bool = False,
    ) -> None:
        """With `offline`, it also reads what came after each utterance."""
        self.model = catalogue.find(model)
        if offline and OFFLINE not in self.model.manifest.agents:
            raise InputError(
                f"the model {self.model.path} can't tag offline; train it with --offline"
            )
        self._lineup = Lineup(self.model, agents, parser)
        self.agents, self._offline = self._lineup.agents, offline
        self._arbiter = self._lineup.arbiter(policy, fallback=False, offline=offline)
        self._crew = Crew()
        self._plans: dict[tuple[str, ...], tuple[str, ...]] = {}

    def tag(self, turns: Iterable[Turn], chunk: int = CHUNK) -> Iterator[Decision]:
        """Yield a decision for each turn, reading at most `chunk` ahead, or all if offline.

        An utterance's `act` is read only if it is `given`.
        """
        stream: Iterator[Turn] = ((n, u if u.given else replace(u, act=None)) for n, u in turns)
        hindsight = None
        if self._offline:
            whole = list(stream)
            stream, hindsight = iter(whole), self._look_back(whole)
        contexts = OpenDialogues(lambda: Context(self.model))
        while True:
            decisions: list[Decision | None] = []
            unsure: list[_Unsure] = []
            try:
                for name, utterance in islice(stream, chunk):
                    early = next(hindsight) if hindsight else None
                    race, action, history = self._open(contexts[name], utterance, early)
                    if isinstance(action, Ask):
                        unsure.append((len(decisions), race, utterance, history))
                    decisions.append(None if isinstance(action, Ask) else action)
            except InputError:  # what was read before a bad line still gets its answers
                yield from self._finish(decisions, unsure)
                raise
            if not decisions:
                return
            yield from self._finish(decisions, unsure)

    def _open(
        self, context: Context, utterance: Utterance, hindsight: bytes | None
    ) -> tuple[Race, Ask | Decision, History]:
        """Run a race as far as the fast agents take it."""
        history, race = context.enter(utterance), Race(self._arbiter)
        if utterance.act:
            return race, self._arbiter.certain(utterance.act, "given"), history
        if is_silent(utterance):
            return race, self._arbiter.for_silence(), history
        race.start(_no_time)
        votes = self._votes(self._lineup.fast, utterance, history)
        context.label(utterance, votes.get("tbl"))
        if hindsight:
            votes[OFFLINE] = hindsight
        return race, race.step(votes.items(), 0.0, _no_time), history

    def _finish(
        self,
        decisions: list[Decision | None],
        unsure: list[_Unsure],
    ) -> Iterator[Decision]:
        """Run the remaining races in waves, so that the parser gets many texts at once."""
        while unsure:
            waves = defaultdict(list)
            for entry in unsure:
                waves[entry[1].pending].append(entry)
            unsure = []
            for agents, wave in waves.items():
                self._crew.warm([entry[2] for entry in wave], self._plan(agents))
                for place, race, utterance, history in wave:
                    action = race.step(self._votes(agents, utterance, history).items(), 0, _no_time)
                    if isinstance(action, Ask):
                        unsure.append((place, race, utterance, history))
                    else:
                        decisions[place] = action
        return filter(None, decisions)

    def _votes(
        self, agents: tuple[str, ...], utterance: Utterance, history: History
    ) -> dict[str, bytes]:
        reply = self._crew.run(Request(0, self._plan(agents), utterance, history, 0.0))
        for stage, error in reply.errors.items():
            raise ModelError(f"{stage} failed on {utterance.text[:60]!r}: {error}")
        return reply.votes

    def _plan(self, agents: tuple[str, ...]) -> tuple[str, ...]:
        if agents not in self._plans:
            specs = self._lineup.stages(agents)
            for spec in specs:
                self._crew.load(spec)
            self._plans[agents] = tuple(spec.name for spec in specs)
        return self._plans[agents]

    def _look_back(self, turns: Sequence[Turn]) -> Iterator[bytes]:
        """Tag every dialogue live, and then vote on each utterance in the light of the rest."""
        from uptake.agents.history import live

        dialogues: dict[str, list[Utterance]] = defaultdict(list)
        places = []
        for name, utterance in turns:
            places.append((name, len(dialogues[name])))
            dialogues[name].append(utterance)
        features, reviser = self.model.features, self.model.learner(OFFLINE)
        heard = {n: live(d, features, self.model.learner("tbl")) for n, d in dialogues.items()}
        return (reviser(following(features, heard[name], place), ()) for name, place in places)


def _no_time(_: str) -> float:
    return 0.0
