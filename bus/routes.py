"""Which actor hosts which stage, and the hops that a request makes to reach its agents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from uptake.bus.pipeline import StageSpec

Place = Literal["inline", "thread", "process"]


@dataclass(frozen=True)
class ActorSpec:
    """A description of one actor: where it runs, and the stages that it hosts."""

    place: Place
    stages: tuple[StageSpec, ...]

    @property
    def name(self) -> str:
        """Name the actor for logs and health reports."""
        return "+".join(stage.name for stage in self.stages)


@dataclass(frozen=True, eq=False)
class Hop:
    """One request to one actor, and the hops that wait for each of its annotations."""

    actor: str
    stages: tuple[str, ...]
    agents: tuple[str, ...]
    """Every agent whose vote depends on this hop, here or further on."""
    history: int
    onward: Mapping[str, tuple["Hop", ...]]


def plan(actors: Sequence[ActorSpec], agents: Sequence[str]) -> tuple[Hop, ...]:
    """Plan a request's route to these agents, and give its first hops."""
    specs = {stage.name: stage for actor in actors for stage in actor.stages}
    home = {stage.name: actor.name for actor in actors for stage in actor.stages}
    needed = set(agents)
    while more := {after for name in needed if (after := specs[name].after)} - needed:
        needed |= more

    def below(after: str | None) -> list[str]:
        return [name for name in specs if name in needed and specs[name].after == after]

    def hops(entries: list[str]) -> tuple[Hop, ...]:
        homes = dict.fromkeys(home[name] for name in entries)
        return tuple(hop(actor, [n for n in entries if home[n] == actor]) for actor in homes)

    def hop(actor: str, stages: list[str]) -> Hop:
        onward = {}
        for name in stages:  # grows as it goes
            stages += [child for child in below(name) if home[child] == actor]
            if elsewhere := [child for child in below(name) if home[child] != actor]:
                onward[name] = hops(elsewhere)
        stages.sort(key=list(specs).index)  # the order in which they would be run directly
        later = [each for group in onward.values() for each in group]
        served = [name for name in stages if name in agents] + [a for x in later for a in x.agents]
        history = max([specs[name].history for name in stages] + [x.history for x in later])
        return Hop(actor, tuple(stages), tuple(served), history, onward)

    return hops(below(None))
