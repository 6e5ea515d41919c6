"""Play a transcript to a Recognizer, a turn at a time, by the caller's own clock."""

from collections.abc import Iterable, Iterator
from time import perf_counter

from msgspec.structs import replace

from uptake.bus.values import Decision
from uptake.recognition.batch import OpenDialogues, Turn
from uptake.recognition.recognizer import Recognizer


def replay(recognizer: Recognizer, turns: Iterable[Turn], deadline_ms: float) -> Iterator[Decision]:
    """Yield a decision for each turn, with `elapsed_ms` as the caller saw it.

    Speech leaves a pause between turns, so the agents may fill their caches then, untimed. They
    never see a turn before its own clock has started.
    """
    dialogues = OpenDialogues(recognizer.dialogue)
    for name, turn in turns:
        dialogue = dialogues[name]
        if turn.given and turn.act:
            dialogue.add(turn.text, turn.speaker, turn.act)
            yield recognizer.referee.arbiter.certain(turn.act, "given")
        else:
            _ = dialogue.history  # tags the turn before, which is no part of this one's time
            start = perf_counter()
            decision = dialogue.tag(
                turn.text,
                turn.speaker,
                deadline_ms=deadline_ms,
                nbest=turn.nbest,
                state=turn.state,
                system_speaking=turn.system_speaking,
            )
            yield replace(decision, elapsed_ms=(perf_counter() - start) * 1000)
        recognizer.settle()
