"""Play a transcript to a Recognizer, a turn at a time, and time it by the caller's own clock."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from time import perf_counter

from msgspec.structs import replace

from uptake.agents.learner import Dialogues
from uptake.bus.values import Decision
from uptake.recognition.interleaved import InterleavedDialogues, NamedTurn
from uptake.recognition.recognizer import Recognizer


def numbered(dialogues: Dialogues) -> list[NamedTurn]:
    """List the turns of some dialogues, each with its dialogue's number as a name."""
    return [(str(number), turn) for number, dialogue in enumerate(dialogues) for turn in dialogue]


def replay(
    recognizer: Recognizer,
    turns: Iterable[NamedTurn],
    deadline_ms: float,
    policy: str | None = None,
) -> Iterator[Decision]:
    """Yield a decision for each turn, with `elapsed_ms` as the caller saw it.

    Speech leaves a pause between turns, so the agents may fill their caches then, untimed. They
    never see a turn before its own clock has started.
    """
    with closing(InterleavedDialogues(recognizer.dialogue)) as dialogues:
        for name, turn in turns:
            dialogue = dialogues[name]
            _ = dialogue.history  # tags the turn before, which is no part of this one's time
            start = perf_counter()
            decision = dialogue.tag_utterance(turn, deadline_ms, policy)
            elapsed_ms = (perf_counter() - start) * 1000
            yield (
                decision if decision.reason == "given" else replace(decision, elapsed_ms=elapsed_ms)
            )
            recognizer.settle()
