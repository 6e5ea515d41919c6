"""Read the meetings of MRDA and AMI, and label their turns for the conversation model."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from scripts.conversation.sources import Mapping
from scripts.conversation.turns import ANY_ACT, QUESTIONS, REQUESTS, Part, turn
from uptake.agents.text import words
from uptake.bus.values import Utterance

_HUMS = ("mm-hmm", "mm hmm", "mhm", "mmhmm", "um-hum", "hmm", "hm", "mm", "huh")
_UH_HUHS = ("uh-huh", "uh-huh", "uh huh", "uhhuh", "mm-hmm", "mhm")
_ANSWERS = {"accept": "yes", "reject": "no", "unsure": "unsure"}
_LISTENING = ("backchannel", "filler")
_VAGUE = (ANY_ACT, "response", "unclear", "thanks")
_MOST_PARTS, _MOST_WORDS = 4, 40
# The share of the nods that annotators heard as agreement which keep that label. A transcript can't
# tell those apart, and so this keeps the model from being sure that "yeah" is only a nod.
_AGREEING = 0.5


class Unit(NamedTuple):
    """An utterance as the corpus cuts it, with its conversation act, and its own label."""

    speaker: str
    text: str
    act: str
    label: str


def mrda(data: Path, split: str) -> Iterator[list[Unit]]:
    """Yield MRDA's meetings."""
    mapping = Mapping("mrda")
    for path in sorted((data / "mrda" / split).glob("*.txt")):
        rows = (line.split("|") for line in path.read_text("utf-8").splitlines())
        yield _mapped(mapping, ((row[0], row[1], " ".join(row[2:])) for row in rows))


def ami(data: Path, split: str) -> Iterator[list[Unit]]:
    """Yield AMI's meetings."""
    mapping, lines = Mapping("ami"), (data / "ami" / f"{split}.jsonl").read_text("utf-8")
    for _, rows in groupby(map(json.loads, lines.splitlines()), lambda row: row["dialogue"]):
        said = ((r["speaker"], r["text"], f"{r['act']} {r.get('stance', '')}") for r in rows)
        yield _mapped(mapping, (each for each in said if words(each[1])))


def runs(units: Sequence[Unit]) -> list[list[Unit]]:
    """Group a meeting's units into turns, which are the runs of one speaker."""
    return [list(run) for _, run in groupby(units, lambda unit: unit.speaker)]


def labelled(units: Sequence[Unit], joining: float, rng: random.Random) -> list[Utterance]:
    """Make turns of units. With the probability `joining`, one joins its speaker's last."""
    groups: list[list[Unit]] = []
    for unit in (_respelled(unit, rng) for unit in units):
        last = groups[-1] if groups and groups[-1][0].speaker == unit.speaker else []
        size = sum(len(each.text.split()) for each in (*last, unit))
        if 0 < len(last) < _MOST_PARTS and size <= _MOST_WORDS and rng.random() < joining:
            last.append(unit)
        else:
            groups.append([unit])
    turns: list[Utterance] = []
    for earlier, group in pairwise([[], *groups]):
        asked = bool(earlier) and earlier[0].speaker != group[0].speaker and _asks(earlier[-1])
        turns.append(_turn(group, turns[-3:], asked, rng))
    return turns


def _mapped(mapping: Mapping, rows: Iterator[tuple[str, str, str]]) -> list[Unit]:
    units: list[Unit] = []
    for speaker, text, label in rows:
        after = units[-1].act if units and units[-1].speaker != speaker else ""
        units.append(Unit(speaker, text, mapping.act(label, text, after), label))
    return units


def _respelled(unit: Unit, rng: random.Random) -> Unit:
    text = re.sub(r"\buhhuh\b", lambda _: rng.choice(_UH_HUHS), unit.text)
    if unit.act == "backchannel":  # this copy of MRDA writes the listener's hum as "huh"
        text = re.sub(r"(?<![\w-])(?<!uh )huh\b", lambda _: rng.choice(_HUMS), text)
    return unit._replace(text=re.sub(r"\bokay\b", "ok", text) if rng.random() < 0.15 else text)


def _asks(unit: Unit) -> bool:
    """Say whether a unit wants a yes or a no, as even a listener's "oh, really?" does."""
    return unit.act == "yes_no_question" or unit.label.endswith(" bh")


def _turn(group: list[Unit], before: list[Utterance], asked: bool, rng: random.Random) -> Utterance:
    speaker, parts = group[0].speaker, [Part(unit.text, unit.act) for unit in group]
    acts, main = [unit.act for unit in group], turn(speaker, parts).act
    others = [each.act for each in before if each.speaker != speaker]
    prompted = any(act in (*REQUESTS, ANY_ACT) for act in others)
    size = sum(len(words(unit.text)) for unit in group)
    floor: bool | None = True
    if all(act in _LISTENING for act in acts):
        floor = None if size > 5 or asked else False
    elif all(act in (*_LISTENING, "accept") for act in acts) and not asked:
        floor = None if prompted or size > 3 else False
    elif (main in _VAGUE and size <= 5) or group[-1].label.endswith(" ba"):
        floor = None
    answer = None if prompted else "none"
    if asked and len(answers := {_ANSWERS[act] for act in acts if act in _ANSWERS}) == 1:
        answer = answers.pop()
    elif main in (*QUESTIONS, "filler"):
        answer = "none"
    agrees = re.match(r"\S+ \S+ aa|ass POS", group[0].label) and rng.random() < _AGREEING
    # What sounded like a question, or may have been a request, teaches nothing about replies.
    unsure = any(act in (*REQUESTS, ANY_ACT) for act in acts)
    whole = acts[-1] not in (ANY_ACT, "unclear", "filler") and group[-1].text[-1] in ".?!"
    return turn(
        speaker,
        parts,
        "accept" if agrees and acts == ["backchannel"] else main,
        answer=answer,
        takes_floor=floor,
        expects_reply=True if acts[-1] in QUESTIONS[:3] else None if unsure else False,
        finished=True if whole else False if acts[-1] == "filler" and size <= 3 else None,
    )
