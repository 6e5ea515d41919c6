"""Ways of getting a model's decisions on exchanges, for the scoring scripts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

import uptake
from uptake.agents.learner import Dialogues
from uptake.agents.text import spoken
from uptake.evaluation.report import Run

Judge = Callable[[Dialogues], list[uptake.Decision | None]]
"""Gives a decision on each turn that isn't `given`, or None if that came late."""


@contextmanager
def judge(model: str, way: str) -> Iterator[Judge]:
    """Make a judge. `way` is a deadline such as "20 ms", or names agents, or is "all".

    With a deadline it is a default Recognizer, and otherwise it works in batch.
    """
    if not way.endswith("ms"):
        tagger = uptake.BatchTagger(model, agents=None if way == "all" else way.split(","))
        yield lambda dialogues: list(Run(tagger, _labelled(dialogues)).decisions)
        return
    deadline_ms = float(way.removesuffix("ms"))

    def decide(dialogues: Dialogues) -> list[uptake.Decision | None]:
        run = Run(recognizer, _labelled(dialogues), deadline_ms)
        timed = zip(run.decisions, run.answers.times_ms, strict=True)
        return [decision if ms <= deadline_ms else None for decision, ms in timed]

    with uptake.Recognizer(model) as recognizer:
        yield decide


def exchange(before: Sequence[str], said: str, **more: bool) -> list[uptake.Utterance]:
    """Make a dialogue of the system's turns, which are only context, and then the user's."""
    context = [uptake.Utterance(text, "system", given=True) for text in before if text]
    return [*context, uptake.Utterance(said, "user", **more)]


def bare(dialogues: Dialogues) -> Dialogues:
    """Strip case and punctuation from every turn."""
    return [[replace(turn, text=spoken(turn.text)) for turn in each] for each in dialogues]


def _labelled(dialogues: Dialogues) -> Dialogues:
    """Give every scored turn the root act, which a run needs and no agent sees."""
    return [[t if t.given else replace(t, act="act") for t in each] for each in dialogues]
