"""Read SGD and Circa, and label their turns with the conversation model's outputs."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from scripts.conversation.sources import Mapping
from scripts.conversation.turns import ANY_ACT, QUESTIONS, REQUESTS, Part, sentences, turn
from uptake.agents.text import words
from uptake.bus.values import Utterance

Row = dict[str, str]

ASKING = frozenset(("request", "confirm", "offer_intent", "req_more"))
TELLING = frozenset(("inform", "notify_success", "goodbye"))
CIRCA_ANSWERS = {"middle": "unsure", "other": "none"}

# An opening word or two before a comma, or a comma before a question, may part two acts.
_clauses = re.compile(
    r"(?i)(?:(?<=^no,)|(?<=^yes,)|(?<=^sure,)|(?<=^yeah,)|(?<=^nope,)|(?<=^thanks,))\s+"
    r"|(?<=,)\s+(?=(?:and |but )?"
    r"(?:what|how|where|when|which|can you|is th\w+|do|would you|thank)\b)"
).split


def rows(data: Path, name: str, split: str) -> list[Row]:
    """Read a split of SGD or Circa."""
    return list(map(json.loads, (data / name / f"{split}.jsonl").read_text("utf-8").splitlines()))


def sgd_dialogues(data: Path, split: str) -> list[list[Row]]:
    """Read SGD's dialogues."""
    return [list(each) for _, each in groupby(rows(data, "sgd", split), lambda r: r["dialogue"])]


def sgd_answer(row: Row) -> str | None:
    """Give "yes" for a turn that only affirms, "no" for one that only negates, and else None."""
    yes, no = "affirm" in row["act"], "negate" in row["act"]
    return None if yes == no else "yes" if yes else "no"


def sgd_expects_reply(row: Row) -> bool | None:
    """Say whether a system's turn asks for something, where its acts settle that."""
    acts = set(row["act"].split("+"))
    return True if acts & ASKING else False if acts <= TELLING else None


def sgd_parts(row: Row) -> list[Part]:
    """Cut a turn into its sentences and clauses, and label them. An answer's sentences stay one."""
    parts: list[Part] = []
    for sentence in sentences(row["text"]):
        for place, clause in enumerate(_clauses(sentence)):
            act = _act(row, clause)
            joins = parts and parts[-1].act == act and (place or act in ("accept", "reject"))
            if parts and (joins or not words(clause)):
                parts[-1] = Part(f"{parts[-1].text} {clause}", parts[-1].act)
            else:
                parts.append(Part(clause, act))
    return parts


def sgd_turns(dialogue: list[Row]) -> Iterator[Utterance]:
    """Label one of SGD's dialogues."""
    before: Row = {"act": "", "text": ""}
    for row in dialogue:
        parts = sgd_parts(row)
        yield _system(row, parts) if row["speaker"] == "system" else _user(row, parts, before)
        before = row


def circa_turns(row: Row) -> list[Utterance]:
    """Label a question and its indirect answer."""
    question = Part(row["question"].strip(), "yes_no_question")
    reply = [Part(each, "response") for each in sentences(row["answer"])]
    answer = CIRCA_ANSWERS.get(row["label"], row["label"])
    act = ANY_ACT if "?" in row["answer"] or reply[0].text.startswith("Let") else None
    return [
        turn("system", [question], answer="none", takes_floor=True, expects_reply=True),
        turn("user", reply, act, answer=answer, takes_floor=True),
    ]


def _act(row: Row, sentence: str) -> str:
    mark = sentence[-1] if sentence[-1] in ".?!" else ""
    act = _mapping("sgd").act(f"{row['speaker']} {row['act']} {mark}", sentence)
    act = act or _mapping("intents").act("", sentence)
    if mark == "?" and act not in (*REQUESTS, "thanks", "accept", "reject"):
        return "request"
    return act or ("statement" if row["act"] == "inform" else ANY_ACT)


def _system(row: Row, parts: list[Part]) -> Utterance:
    expects, marked = sgd_expects_reply(row), "?" in row["text"]
    act = None
    if expects and not any(part.act in REQUESTS for part in parts):
        act = ANY_ACT  # such as a read-back in the form of a statement
    reply = marked if expects is None else None if marked and not expects else expects
    answer = ("none", "yes", "no") if re.match(r"(?i)(yes|no|it|they)\b", row["text"]) else "none"
    return turn("system", parts, act, answer=answer, takes_floor=True, expects_reply=reply)


def _user(row: Row, parts: list[Part], before: Row) -> Utterance:
    acts, answer = {part.act for part in parts}, sgd_answer(row)
    asked = bool(sgd_expects_reply(before)) or "?" in before["text"]
    label: str | tuple[str, ...] = answer or "none"
    offered = "offer" in before["act"]
    if not answer and (asked or offered):  # SGD doesn't say, but the turn's opening may
        opening = {"accept": "yes", "reject": "no"}.get(parts[0].act)
        if "alts" in row["act"]:
            label = "no" if opening == "no" else ("none", "no")
        elif opening and " or " not in before["text"]:
            label = opening
        elif row["act"] != "request" and (opening or before["act"] != "request"):
            label = ("none", "yes", "no")
    brief = acts <= {"thanks", "backchannel", "accept", ANY_ACT} and len(row["text"].split()) <= 5
    return turn(
        "user",
        parts,
        answer=label,
        takes_floor=None if brief and not asked else True,
        expects_reply=True
        if acts & {*QUESTIONS}
        else None
        if acts & {*REQUESTS, ANY_ACT}
        else False,
    )


@cache
def _mapping(name: str) -> Mapping:
    return Mapping(name)
