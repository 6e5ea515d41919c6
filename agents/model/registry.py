"""The registry of built-in agents: the class that serves each, and the stage that it follows."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

FEATURES, PARSER, PARSE_FEATURES = "features", "parser", "parse_features"
OFFLINE = "tbl-offline"


@dataclass(frozen=True)
class Registration:
    """One built-in agent, and the extra and the modules that it needs.

    `learner` is a name and not a class, so that a process imports only the agents that it hosts.
    A `fast` agent is asked about every utterance.
    """

    learner: str
    after: str | None
    fast: bool = False
    extra: str | None = None
    modules: tuple[str, ...] = ()

    @property
    def installed(self) -> bool:
        """Say whether the packages that serve it are here."""
        return all(find_spec(module) for module in self.modules)


_TBL, _WEIGHTS = "uptake.agents.tbl.tagger:Tagger", "uptake.agents.linear.weights:Weights"

REGISTRY = {
    "tbl": Registration(_TBL, FEATURES, fast=True),
    "linear": Registration(_WEIGHTS, FEATURES, fast=True),
    "compact": Registration("uptake.agents.compact.agent:Compact", None, fast=True),
    "grammar": Registration("uptake.agents.grammar.agent:Grammar", FEATURES, fast=True),
    "bayes": Registration(_WEIGHTS, PARSE_FEATURES),
    "tree": Registration("uptake.agents.tree.nodes:Tree", PARSE_FEATURES),
    "neural": Registration(
        "uptake.agents.neural.agent:Neural", None, False, "neural", ("onnxruntime", "tokenizers")
    ),
    "tbl-parse": Registration(_TBL, PARSE_FEATURES),
    OFFLINE: Registration(_TBL, FEATURES),
}

GROUP, FITTED = "uptake.agents", ".agent"
"""The entry points that name users' agents, and the suffix of one that has been fitted."""


def slow_stages(agents: Iterable[str]) -> dict[str, str]:
    """Map each of these agents that isn't fast to the stage that it waits for, or to itself."""
    return {
        agent: (REGISTRY[agent].after if agent in REGISTRY else None) or agent
        for agent in agents
        if not (agent in REGISTRY and REGISTRY[agent].fast)
    }


def plugin_name(source: str) -> str | None:
    """Give the name of the user's own agent that `source` stands for, or None if there is none."""
    if source.endswith(FITTED):
        return Path(source).stem
    if ":" in source:
        return source.rpartition(":")[2]
    if source in REGISTRY:
        return None
    from importlib.metadata import entry_points

    return source if source in entry_points(group=GROUP).names else None
