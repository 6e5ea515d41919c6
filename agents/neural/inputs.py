"""What only this network reads of an utterance, the same in training and serving."""

import re
from collections.abc import Sequence

from tokenizers import Tokenizer

from uptake.agents.text import tidy
from uptake.agents.window import ECHOES, echo
from uptake.bus.values import History, Utterance

_words = re.compile(r"\S+").finditer


def cues(utterance: Utterance, history: History, acts: Sequence[str]) -> list[bool]:
    """Flag the system's speaking, an interim transcript, an echo, and the last turn's given act."""
    repeated, last = echo(utterance, history), history[-1] if history else None
    given = last.act if last and last.given and not last.guessed else None
    return [
        utterance.system_speaking,
        utterance.interim,
        *(repeated == level for level in range(1, ECHOES)),
        *(given == act for act in acts),
    ]


def tokenise(tokenizer: Tokenizer, text: str, cutting: bool) -> tuple[list[int], list[int] | None]:
    """Give a text's tokens and, for a network that is `cutting`, the first of each later word.

    A long utterance loses its middle, since its edges say most about its act, and can't be cut. A
    network that cuts reads whole turns, and so is given twice as many tokens.
    """
    head, tail = (80, 48) if cutting else (48, 16)
    encoding = tokenizer.encode(tidied := tidy(text))
    tokens: list[int] = encoding.ids
    if len(tokens) > head + tail:
        return tokens[:head] + tokens[-tail:], None
    if not cutting:
        return tokens, None
    found = [encoding.char_to_token(word.start()) for word in _words(tidied)][1:]
    starts = [token for token in found if token is not None]
    return tokens, starts if len(starts) == len(found) == len(text.split()[1:]) else None
