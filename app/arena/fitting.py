"""Fit a user's agent in a process of its own, which reads a FitRequest from standard input."""

import pickle
import sys
from pathlib import Path
from time import perf_counter

import cloudpickle
import msgspec
from msgspec.structs import replace

from uptake.agents.model.model import open_model
from uptake.agents.plugin import Plugin
from uptake.agents.training.history import live
from uptake.bus.pipeline import describe
from uptake.bus.values import HISTORY, Utterance


class FitRequest(msgspec.Struct):
    """`out` is where the fitted agent goes, and `verdict` where this process says how it went."""

    source: str
    model: str
    dialogues: list[list[Utterance]]
    out: str
    verdict: str


class Verdict(msgspec.Struct):
    """`seconds` is None for an agent that has no `fit`."""

    seconds: float | None = None
    problem: str | None = None


def fit(job: FitRequest) -> Verdict:
    """Load the agent, and fit and save it if it learns."""
    plugin = Plugin(job.source, job.model)
    if job.source == job.out or not hasattr(plugin.agent, "fit"):
        return Verdict()
    start, dialogues = perf_counter(), job.dialogues
    if getattr(plugin.agent, "needs", ()):
        dialogues = [_annotated(plugin, job.model, dialogue) for dialogue in dialogues]
    plugin.agent.fit(dialogues)
    seconds = perf_counter() - start
    # The agent's own folder goes first, since unpickling may import its neighbours.
    Path(job.out).write_bytes(pickle.dumps((plugin.folder, cloudpickle.dumps(plugin.agent))))
    return Verdict(seconds)


def _annotated(plugin: Plugin, path: str, dialogue: list[Utterance]) -> list[Utterance]:
    """Give each turn what it will have when it is heard live, and its true act."""
    model = open_model(Path(path))
    heard = live(dialogue, model.features, model.learner("tbl"))
    pasts = (tuple(heard[max(place - HISTORY, 0) : place]) for place in range(len(heard)))
    return [
        replace(plugin.annotate(replace(turn, act=None), past)[0], act=turn.act)
        for turn, past in zip(dialogue, pasts, strict=True)
    ]


def main() -> None:
    """Do the job."""
    job = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=FitRequest)
    try:
        verdict = fit(job)
    except (Exception, SystemExit) as error:
        verdict = Verdict(problem=describe(error))
    Path(job.verdict).write_bytes(msgspec.json.encode(verdict))


if __name__ == "__main__":
    main()
