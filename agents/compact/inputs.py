"""What the compact network reads beside the words, and the steps that training and use share."""

import numpy as np

from uptake.agents import window
from uptake.agents.learner import Array
from uptake.bus.values import Utterance

RECENT = 2
"""How many of the latest turns are read directly, and not only through the memory."""

AROUND = np.arange(-1, 2)
"""The places, beside a token's own, that the convolution reads and that a cut is judged by."""

LENGTH_CLASSES = np.searchsorted([2, 3, 4, 6, 9, 16, 32], np.arange(33), "right")
"""The class of each number of tokens. Any greater number has the last."""


def cues(turn: Utterance) -> list[str]:
    """Name what is known of a turn beside its words. A guessed act isn't read."""
    found = [f"act={turn.act}"] if turn.given and turn.act and not turn.guessed else []
    if turn.state:
        found.append(f"state={turn.state}")
    if turn.nbest:
        found.append(f"asr_score={int(min(turn.nbest[0].score, 0.99) * 5)}")
    return found + ["system_speaking"] * turn.system_speaking + ["interim"] * turn.interim


def is_plain(turn: Utterance) -> bool:
    """Say quickly whether a turn is only its text, with no cues."""
    flagged = turn.system_speaking or turn.interim or (turn.given and not turn.guessed)
    return not (flagged or turn.nbest or turn.state)


def key(turn: Utterance) -> object:
    """Give a value that two turns share only if they have the same encoding."""
    return turn.text if is_plain(turn) else (*window.wordings(turn), *cues(turn))


def pooled(values: Array, starts: list[int], lengths: list[int]) -> Array:
    """Give the maximum, the first and the last of each stretch of rows, side by side."""
    ends = [start + length for start, length in zip(starts, lengths, strict=True)]
    out = values.take([n for s, e in zip(starts, ends, strict=True) for n in (s, s, e - 1)], 0)
    for row, start, end in zip(range(0, len(out), 3), starts, ends, strict=True):
        if end - start > 1:
            np.maximum.reduce(values[start:end], 0, None, out[row])
    return out.reshape(len(lengths), -1)
