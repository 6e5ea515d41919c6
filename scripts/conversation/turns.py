"""Build a labelled turn from its parts, and write it in the ways that recognisers and people do."""

import random
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from uptake.bus.values import TurnLabels, Utterance
from uptake.corpora.corpus import as_spoken

ANY_ACT = "act"
"""The root of the hierarchy, which as a label leaves the act open."""

QUESTIONS = ("yes_no_question", "open_question", "repeat_request", "question")
REQUESTS = (*QUESTIONS, "command", "suggestion", "directive", "request")

# A turn's main act is that of its last part in the first of these groups that it has.
_PRECEDENCE = (
    ("reject",),
    REQUESTS,
    ("accept", "unsure", "answer"),
    ("statement", "response"),
    ("goodbye",),
    ("greeting", "thanks", "apology", "courtesy"),
    (ANY_ACT,),
    ("backchannel",),
)
_ABBREVIATION = r"(?<!\b[A-Za-z]\.)(?<!\b(?:St|Dr|Mr|Ms|Jr|Mt|Ft|[Vv]s)\.)(?<!\b(?:Mrs|Ave|Apt)\.)"
_sentences = re.compile(rf"(?<=[.?!]){_ABBREVIATION}\s+(?=\w)|(?<=[ap]\.m\.)\s+(?=[A-Z])").split
_ASIDE = re.compile(r" ?\b(uh|um|you know|i mean|well|oh|yeah)\b(?![-']) ")


class Part(NamedTuple):
    """A stretch of a turn that does one act."""

    text: str
    act: str


def sentences(text: str) -> list[str]:
    """Split punctuated text into sentences."""
    return _sentences(text.strip())


def turn(speaker: str, parts: Sequence[Part], act: str | None = None, **labels: Any) -> Utterance:
    """Join parts into a turn. By default it is finished, and has the parts' main act."""
    acts = [part.act for part in reversed(parts)]
    main = act or next((a for group in _PRECEDENCE for a in acts if a in group), acts[0])
    texts = tuple(part.text for part in parts)
    known = TurnLabels(**{"finished": True, "segments": texts} | labels)
    return Utterance(" ".join(texts), speaker, main, turn_labels=known)


def relabelled(utterance: Utterance, **labels: Any) -> Utterance:
    """Change some of a turn's labels."""
    return replace(utterance, turn_labels=replace(utterance.turn_labels or TurnLabels(), **labels))


def rewritten(utterance: Utterance, parts: Sequence[str]) -> Utterance:
    """Give a turn another wording for each of its segments, or for the whole if it has none."""
    known = utterance.turn_labels and utterance.turn_labels.segments
    changed = replace(utterance, text=" ".join(parts))
    return relabelled(changed, segments=tuple(parts)) if known else changed


def texts_of(utterance: Utterance) -> tuple[str, ...]:
    """Give a turn's segments, or else its whole text."""
    return (utterance.turn_labels and utterance.turn_labels.segments) or (utterance.text,)


def written(utterance: Utterance, bare: bool, rng: random.Random) -> Utterance:
    """Write a turn as a plain recogniser would, or with one of many habits of punctuation."""
    if bare:
        return as_spoken(utterance)
    *parts, last = (_with_commas(text, rng) for text in texts_of(utterance))
    if last[-1:].isalnum():
        last += rng.choice(("", "", "", ",", "...", "-", ".", "."))
    elif last.endswith(".") and rng.random() < 0.2:
        last = last[:-1] or last
    elif last.endswith(".") and rng.random() < 0.06:  # as a segment is, when more follows
        last, utterance = last[:-1] + ",", relabelled(utterance, finished=None)
    if parts and rng.random() < 0.15:
        parts[-1] = re.sub(r"(?<=\w)[.!]$", ",", parts[-1])
    return rewritten(utterance, [*parts, last])


def _with_commas(text: str, rng: random.Random) -> str:
    if rng.random() < 0.6:
        text = _ASIDE.sub(lambda m: f"{', ' if m.start() else ''}{m[1]}, ", text)
        text = re.sub(r",[, ]*,", ",", text).replace("  ", " ")
    return text[:1].upper() + text[1:]
