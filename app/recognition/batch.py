"""Tag finished text in bulk: the same learners and arbiter as on the bus, with no clock."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from uptake.agents.arbiter.pool import Belief
from uptake.agents.arbiter.race import Race
from uptake.agents.features.following import following
from uptake.agents.model.lineup import Lineup
from uptake.agents.model.registry import OFFLINE
from uptake.bus.errors import InputError, ModelError
from uptake.bus.messages import Request
from uptake.bus.pipeline import Pipeline
from uptake.bus.values import (
    FLOOR_THRESHOLD,
    HISTORY,
    REPLY_THRESHOLD,
    Decision,
    History,
    Thresholds,
    Utterance,
)
from uptake.recognition import catalogue

OPEN_DIALOGUES = 10_000
_CHUNK = 256

T = TypeVar("T")
Turn = tuple[str, Utterance]
"""An utterance, with the name of its dialogue."""


class _Entry(Struct, gc=False):
    utterance: Utterance
    history: History
    tbl: bytes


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
        floor_threshold: float = FLOOR_THRESHOLD,
        reply_threshold: float = REPLY_THRESHOLD,
    ) -> None:
        """With `offline`, it also reads what came after each utterance."""
        self.model = catalogue.find(model)
        self._thresholds = Thresholds(floor_threshold, reply_threshold)
        if offline and OFFLINE not in self.model.manifest.agents:
            raise InputError(
                f"the model {self.model.path} can't tag offline; train it with --offline"
            )
        self._lineup = Lineup(self.model, agents, parser)
        self.agents, self._offline = self._lineup.agents, offline
        self._arbiter = self._lineup.arbiter(policy, fallback=False, offline=offline)
        self._pipeline, self._tbl = Pipeline(), self.model.learner("tbl")
        self._plans: dict[tuple[str, ...], tuple[str, ...]] = {}

    def tag(
        self, turns: Iterable[Turn], more: Callable[[], bool] = lambda: True
    ) -> Iterator[Decision]:
        """Yield a decision for each turn, reading a few hundred ahead, or all if offline.

        An utterance's `act` is read only if it is `given`. When `more` says that the next turn
        may be slow to come, those so far are answered first.
        """
        stream: Iterator[Turn] = ((n, u if u.given else replace(u, act=None)) for n, u in turns)
        hindsight = None
        if self._offline:
            whole = list(stream)
            stream, hindsight = iter(whole), self._look_back(whole)
        contexts = OpenDialogues(partial(deque[Utterance], maxlen=HISTORY))
        while True:
            entries: list[_Entry] = []
            try:
                for name, utterance in islice(stream, _CHUNK):
                    entries.append(self._enter(contexts[name], utterance))
                    if not more():
                        break
            except InputError:  # what was read before a bad line still gets its answers
                yield from self._decide(entries, hindsight)
                raise
            if not entries:
                return
            yield from self._decide(entries, hindsight)

    def history(self, dialogue: Iterable[Utterance]) -> History:
        """Give the history that the agents would see after these turns."""
        turns: deque[Utterance] = deque(maxlen=HISTORY)
        for utterance in dialogue:
            self._enter(turns, utterance)
        return tuple(turns)

    def _enter(self, turns: deque[Utterance], utterance: Utterance) -> _Entry:
        """Do the part that must go turn by turn: TBL's tag is a feature of the next utterance."""
        history = tuple(turns)
        featured = self.model.features(utterance, history)[0]
        scores = self._tbl.scores(featured, history)
        turns.append(utterance if utterance.act else replace(utterance, act=self._tbl.act(scores)))
        return _Entry(featured, history, scores.tobytes())

    def _decide(self, entries: list[_Entry], hindsight: Iterator[bytes] | None) -> list[Decision]:
        """Run the races, an agent at a time, which is quicker than an utterance at a time."""
        arbiter = self._arbiter
        columns = [self._opening_votes(a, entries, hindsight) for a in arbiter.opening.agents]
        decisions: dict[int, Decision] = {}
        waves: dict[tuple[str, ...], list[tuple[int, Race]]] = defaultdict(list)

        def step(
            place: int, race: Race, votes: Iterable[tuple[str, bytes]], pooled: Belief | None = None
        ) -> None:
            if isinstance(action := race.step(votes, 0.0, _no_time, pooled), Decision):
                decisions[place] = action
            else:
                waves[race.pending].append((place, race))

        beliefs = arbiter.pool.believe_many(arbiter.opening.agents, columns, len(entries))
        for place, (entry, belief, *votes) in enumerate(
            zip(entries, beliefs, *columns, strict=True)
        ):
            if entry.utterance.act:
                decisions[place] = arbiter.certain(entry.utterance.act, "given")
            elif silence := arbiter.for_silence(entry.utterance):
                decisions[place] = silence
            else:
                (race := Race(arbiter)).start(_no_time)
                step(place, race, zip(arbiter.opening.agents, votes, strict=True), belief)
        while waves:
            agents, wave = waves.popitem()
            self._pipeline.warm([entries[place].utterance for place, _ in wave], self._plan(agents))
            for place, race in wave:
                entry = entries[place]
                step(place, race, self._votes(agents, entry.utterance, entry.history).items())
        ordered = [decisions[place] for place in range(len(entries))]
        if not (turn_taking := self.model.turn_taking):
            return ordered
        return [
            decision
            if entry.utterance.act
            else turn_taking(decision, entry.utterance, entry.history, self._thresholds)
            for decision, entry in zip(ordered, entries, strict=True)
        ]

    def _opening_votes(
        self, agent: str, entries: list[_Entry], hindsight: Iterator[bytes] | None
    ) -> list[bytes]:
        if agent == "tbl":
            return [entry.tbl for entry in entries]
        if hindsight and agent == OFFLINE:
            return list(islice(hindsight, len(entries)))
        return self.model.learner(agent).votes([entry.utterance for entry in entries])

    def _votes(
        self, agents: tuple[str, ...], utterance: Utterance, history: History
    ) -> dict[str, bytes]:
        reply = self._pipeline.run(Request(0, self._plan(agents), utterance, history, 0.0))
        for stage, error in reply.errors.items():
            raise ModelError(f"{stage} failed on {utterance.text[:60]!r}: {error}")
        return reply.votes

    def _plan(self, agents: tuple[str, ...]) -> tuple[str, ...]:
        if agents not in self._plans:
            specs = self._lineup.stages(agents)
            for spec in specs:
                self._pipeline.load(spec)
            self._plans[agents] = tuple(spec.name for spec in specs)
        return self._plans[agents]

    def _look_back(self, turns: Sequence[Turn]) -> Iterator[bytes]:
        """Tag every dialogue live, and then vote on each utterance in the light of the rest."""
        from uptake.agents.training.history import live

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
