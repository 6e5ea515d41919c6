"""Run an agent for a server that is in another process, as `uptake agent` does."""

from pathlib import Path

import numpy as np

from uptake.agents.learner import softmax
from uptake.agents.model.lineup import Lineup
from uptake.agents.model.model import Model
from uptake.agents.model.registry import plugin_name
from uptake.agents.plugin import Plugin, Prediction
from uptake.bus.errors import BusError
from uptake.bus.events import Reporter, StageFailed
from uptake.bus.pipeline import Pipeline, describe
from uptake.bus.values import RawVote
from uptake.recognition import catalogue
from uptake.service import access, protocol
from uptake.service.subscription import subscribe


def join(
    agent: str,
    address: str | None = None,
    keys: access.Keys = None,
    model: str | Path = "conversation",
) -> None:
    """Vote for a server until interrupted. `agent` is one of the model's, or a user's own."""
    opened, name, report = catalogue.find(model), plugin_name(agent) or agent, Reporter()
    pipeline, offer = _pipeline(opened, agent), protocol.Join(name, opened.manifest.revision)
    for send, message in subscribe(address or access.default_address(), keys, offer):
        if isinstance(message, protocol.Error):
            report(StageFailed(name, message.message))
        elif isinstance(message, protocol.VoteRequest):
            output = pipeline.run_all(message.utterance, message.history)[name]
            if isinstance(output, StageFailed):
                # After the error's type comes its message, which might quote the utterance.
                report(StageFailed(output.stage, output.reason.partition(":")[0]))
            send(_answer(message.id, output, opened.acts.leaves))


def _pipeline(model: Model, agent: str) -> Pipeline:
    """Load the agent. A plugin's acts are left for the server to check, against its own model."""
    if not (name := plugin_name(agent)):
        return Pipeline(Lineup(model, [agent]).stages([agent]))
    pipeline = Pipeline()
    try:
        pipeline.add(name, Plugin(agent, model).predict)
    except (Exception, SystemExit) as error:
        raise BusError(f"{name} could not start: {describe(error)}") from error
    return pipeline


def _answer(number: int, output: object, acts: tuple[str, ...]) -> protocol.Answer:
    if isinstance(output, RawVote):
        shares = softmax(np.frombuffer(output.scores, "<f4").astype(float)).tolist()
        probabilities, slots = dict(zip(acts, shares, strict=True)), output.slots or {}
        return protocol.Answer(number, probabilities, slots, {}, output.outputs, output.parts)
    if not isinstance(output, Prediction):
        return protocol.Answer(number)
    further = {name: dict(each) for name, each in output.distributions.items()}
    return protocol.Answer(number, dict(output.probabilities), dict(output.slots), further)
