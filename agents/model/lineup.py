"""A line-up: the agents that race, the stages that they need, and where those run."""

from collections.abc import Mapping, Sequence
from typing import cast, get_args

from uptake.agents.arbiter.race import Arbiter
from uptake.agents.features.lexical import CONTEXT
from uptake.agents.model.model import Model
from uptake.agents.model.registry import (
    FEATURES,
    OFFLINE,
    PARSE_FEATURES,
    PARSER,
    REGISTRY,
    plugin_name,
)
from uptake.bus.errors import InputError, unknown
from uptake.bus.pipeline import StageSpec
from uptake.bus.routes import ActorSpec, Place
from uptake.bus.values import HISTORY

Placement = str | Mapping[str, str]
"""Where the fast agents run, or the stages that get an actor of their own, and where."""

_PLACES = get_args(Place)


class Lineup:
    """By default, every live agent of the model that is installed. `missing` lists the others.

    A plugin is a user's own agent, and gets a process.
    """

    def __init__(
        self, model: Model, agents: Sequence[str] | None = None, parser: str | None = None
    ) -> None:
        self.model, self._parser = model, parser
        live = [agent for agent in model.manifest.agents if agent != OFFLINE]
        self.missing = [agent for agent in live if not REGISTRY[agent].installed]
        if agents is None:
            agents = [agent for agent in live if agent not in self.missing] or ["tbl"]
        elif isinstance(agents, str):
            agents = agents.split(",")
        if not agents:
            raise InputError(f"name at least one agent; the model has: {', '.join(live)}")
        self._plugins: dict[str, str] = {}
        for agent in dict.fromkeys(agents):
            self._admit(agent, live)
        self.agents = (*(agent for agent in REGISTRY if agent in agents), *self._plugins)
        self.fast = tuple(a for a in self.agents if a in REGISTRY and REGISTRY[a].after == FEATURES)

    def _admit(self, agent: str, live: list[str]) -> None:
        if name := plugin_name(agent):
            if name in (*REGISTRY, *self._plugins, FEATURES, PARSER, PARSE_FEATURES):
                raise InputError(f"the name of the agent {agent!r} is taken; rename it")
            self._plugins[name] = agent
        elif agent not in live and agent != "tbl":
            raise unknown("agent", agent, live)
        elif agent in self.missing:
            raise InputError(
                f"the {agent} agent needs an extra: pip install '.[{REGISTRY[agent].extra}]'"
            )

    def arbiter(
        self, policy: str = "cascade", fallback: bool = True, offline: bool = False
    ) -> Arbiter:
        """Make the arbiter. With `offline`, the tagger that looks ahead opens too."""
        slow = [agent for agent in self.agents if agent not in self.fast]
        source = {a: (REGISTRY[a].after if a in REGISTRY else None) or a for a in slow}
        opening = (*self.fast, OFFLINE) if offline else self.fast
        direct = (self.fast or ("tbl",)) if fallback else ()
        return Arbiter(self.model.acts, self.model.pool, opening, source, direct, policy)

    def stages(self, agents: Sequence[str]) -> list[StageSpec]:
        """List these agents' stages, each after the one that it needs."""
        specs: dict[str, StageSpec] = {}

        def add(name: str) -> None:
            spec = self._spec(name)
            if spec.after:
                add(spec.after)
            specs[name] = spec

        for agent in agents:
            add(agent)
        return list(specs.values())

    def actors(self, placement: Placement) -> list[ActorSpec]:
        """Group the stages into actors.

        Stages that feed each other share one unless told otherwise, since a hop over the bus costs
        more than a fast agent's work.
        """
        stages = {spec.name: spec for spec in self.stages(self.agents)}
        fast, apart = (placement, {}) if isinstance(placement, str) else ("thread", placement)
        for name in apart:
            if name not in stages:
                raise unknown("stage", name, stages)
        for place in (fast, *apart.values()):
            if place not in _PLACES:
                raise unknown("placement", place, _PLACES)
        homes: dict[str, tuple[str, str]] = {}
        for name, spec in stages.items():
            if name in apart:
                homes[name] = name, apart[name]
            elif spec.after:
                homes[name] = homes[spec.after]
            else:
                homes[name] = name, fast if name == FEATURES else "process"
        return [
            ActorSpec(cast(Place, home[1]), tuple(stages[n] for n in stages if homes[n] == home))
            for home in dict.fromkeys(homes.values())
        ]

    def _spec(self, name: str) -> StageSpec:
        model = self.model
        shared = {"path": str(model.path), "parser": self._parser}
        if name in self._plugins:
            arguments = {**shared, "source": self._plugins[name]}
            return StageSpec(name, "uptake.agents.plugin:Plugin", arguments, history=HISTORY)
        after, history, cached = None, CONTEXT, None
        if name == PARSER:
            cached = model.parsing.definitions.history
        elif name == PARSE_FEATURES:
            after = PARSER
        elif name != FEATURES and not (after := REGISTRY[name].after):
            history = cached = HISTORY
        arguments = {**shared, "revision": model.manifest.revision, "name": name}
        return StageSpec(
            name, "uptake.agents.model.model:load_stage", arguments, after, history, cached
        )
