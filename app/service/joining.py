"""Lend an agent to a running server."""

from collections.abc import Callable, Mapping
from pathlib import Path

from uptake.agents.model.lineup import Lineup
from uptake.agents.model.registry import plugin_name
from uptake.agents.plugin import Plugin
from uptake.bus.errors import BusError
from uptake.bus.hub import logger
from uptake.bus.pipeline import describe
from uptake.bus.values import History, Utterance
from uptake.recognition import catalogue
from uptake.service import access, protocol
from uptake.service.subscription import standing

Predict = Callable[[Utterance, History], Mapping[str, float]]


def join(
    agent: str,
    address: str | None = None,
    keys: access.Keys = None,
    model: str | Path = "conversation",
) -> None:
    """Vote for a server until interrupted. `agent` is one of the model's, or a user's own."""
    opened, name = catalogue.find(model), plugin_name(agent)
    try:
        predict = (
            Plugin(agent, str(opened.path)).predict if name else _built_in(Lineup(opened, [agent]))
        )
    except (Exception, SystemExit) as error:
        raise BusError(f"{name or agent} could not start: {describe(error)}") from error
    offer, reported = protocol.Join(name or agent, opened.manifest.revision), False
    for send, message in standing(address or access.default_address(), keys, offer):
        problem = message.message if isinstance(message, protocol.Error) else None
        if isinstance(message, protocol.VoteRequest):
            try:
                answer = {
                    str(a): float(p) for a, p in predict(message.utterance, message.history).items()
                }
            except Exception as error:
                answer, problem = {}, type(error).__name__  # its message might quote the utterance
            send(protocol.Answer(message.id, answer))
        if problem and not reported:
            reported = True
            logger.warning("%s failed, and is not reported again: %r", offer.name, problem)


def _built_in(lineup: Lineup) -> Predict:
    *before, last = (spec.name for spec in lineup.stages(lineup.agents))
    annotators, learner = list(map(lineup.model.stage, before)), lineup.model.learner(last)

    def predict(utterance: Utterance, history: History) -> Mapping[str, float]:
        for annotate in annotators:
            utterance, history = annotate(utterance, history)  # type: ignore[assignment]
        return learner.predict(utterance, history)

    return predict
