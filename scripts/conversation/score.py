"""Score the conversation model on real dialogue: python -m scripts.conversation.score DATA."""

import random
import re
import tomllib
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from msgspec.structs import replace

import uptake
from scripts.conversation import assistants, meetings, sources
from scripts.conversation.judging import Judge, bare, exchange, judge
from scripts.report import points, table
from uptake.agents.text import spoken
from uptake.evaluation import metrics

Scores = Iterator[tuple[str, str]]

# The words after which a turn is cut to make a plainly unfinished one.
_OPEN_ENDED = frozenset(
    [
        "a",
        "an",
        "the",
        "my",
        "your",
        "of",
        "to",
        "for",
        "with",
        "in",
        "at",
        "from",
        "and",
        "but",
        "or",
        "because",
    ]
)
_CONJUNCTIONS = ("and", "but", "so", "because", "or")
_EACH_KIND = 300


def sgd(data: Path, split: str, decide: Judge) -> Scores:
    """Score the yeses and noes, and the system's turns, of SGD's val split."""
    rows = assistants.sgd_dialogues(data, "val")
    answers = [a for each in rows for row in each if (a := assistants.sgd_answer(row))]
    asked = [e for d in rows for r in d if (e := _expects_reply(r)) is not None]

    def said(scored: Callable[[assistants.Row], object]) -> list[list[uptake.Utterance]]:
        return [
            [uptake.Utterance(r["text"], r["speaker"], given=scored(r) is None) for r in d]
            for d in rows
        ]

    replies = said(assistants.sgd_answer)
    for style, dialogues in (("", replies), (", spoken", bare(replies))):
        decisions = decide(dialogues)
        right = [bool(d) and d.answer == a for d, a in zip(decisions, answers, strict=True)]
        yield f"SGD{style}: `answer` right", points(np.array(right))
        yield (
            f"SGD{style}: not taking the floor",
            f"{100 * np.mean([not (d and d.takes_floor) for d in decisions]):.2f}",
        )
    decisions = decide(said(_expects_reply))
    right = [bool(d) and d.expects_reply == e for d, e in zip(decisions, asked, strict=True)]
    yield "SGD: `expects_reply` right", points(np.array(right))


def circa(data: Path, split: str, decide: Judge) -> Scores:
    """Score the indirect yeses and noes of Circa's val split."""
    rows = [row for row in assistants.rows(data, "circa", "val") if row["label"] in ("yes", "no")]
    decisions = decide([exchange([row["question"]], row["answer"]) for row in rows])
    pairs = [(d, row["label"]) for d, row in zip(decisions, rows, strict=True)]
    yield "Circa: `answer` right", points(np.array([bool(d) and d.answer == a for d, a in pairs]))
    opposite = [
        bool(d) and {d.answer, label} == {"yes", "no"} and d.answer_confidence > 0.9
        for d, label in pairs
    ]
    yield "Circa: the opposite, with a confidence over 0.9", points(np.array(opposite))


def finished(data: Path, split: str, decide: Judge) -> Scores:
    """Score whole and cut-off turns from two corpora that the model never trained on."""
    for name, whole in (("dstc2", _calls(data, split)), ("SwDA", _chats(data, split))):
        rng = random.Random(0)
        cut = [each for turns in whole if (each := _cut_off(turns, rng))]
        chosen = [bare(rng.sample(each, _EACH_KIND)) for each in (whole, cut)]
        shares = [
            np.array([bool(d) and d.finished is truth for d in decide(dialogues)])
            for dialogues, truth in zip(chosen, (True, False), strict=True)
        ]
        figures = f"{points(np.concatenate(shares))} ({', '.join(map(points, shares))})"
        yield f"{name}, spoken: `finished` right (whole, unfinished)", figures


def acts(data: Path, split: str, decide: Judge) -> Scores:
    """Score the acts on SwDA, which the model never trained on."""
    listed = tomllib.loads((sources.HERE / "mappings" / "swda.toml").read_text("utf-8"))
    written = uptake.Corpus(data / "swda").split(split)
    allowed = [{a for a, tags in listed.items() if t.act in tags} for d in written for t in d]
    for style, dialogues in (("", written), (", spoken", bare(written))):
        pairs = [(d, a) for d, a in zip(decide(dialogues), allowed, strict=True) if a]
        right = np.array([bool(d) and d.act in a for d, a in pairs])
        timely = np.array([bool(d) for d, _ in pairs])
        confidences = np.array([d.confidence for d, _ in pairs if d])
        error = metrics.calibration_error(confidences, right[timely])
        seconds = np.array([len(d.candidates) > 1 for d, a in pairs if d and d.act not in a])
        yield f"SwDA{style}: act right; calibration error", f"{points(right)}; {error:.3f}"
        yield f"SwDA{style}: wrong acts with a second candidate", points(seconds)


def segments(data: Path, split: str, decide: Judge) -> Scores:
    """Score the boundaries inside AMI's turns as spoken, beside a cut at each conjunction."""
    runs = [meetings.runs(meeting) for meeting in meetings.ami(data, split)]
    parts = [[spoken(unit.text) for unit in run] for meeting in runs for run in meeting]
    dialogues = [
        [uptake.Utterance(spoken(" ".join(u.text for u in run)), run[0].speaker) for run in meeting]
        for meeting in runs
    ]
    found = [[s.text for s in d.segments or ()] if d else [] for d in decide(dialogues)]
    cutter = re.compile(rf" (?=(?:{'|'.join(_CONJUNCTIONS)}) )")
    baseline = [cutter.split(" ".join(each)) for each in parts]
    yield "AMI, spoken: boundaries' F1 (precision, recall)", _boundaries(found, parts)
    yield "The same, cutting before each conjunction", _boundaries(baseline, parts)


def _expects_reply(row: assistants.Row) -> bool | None:
    return assistants.sgd_expects_reply(row) if row["speaker"] == "system" else None


def _calls(data: Path, split: str) -> list[list[uptake.Utterance]]:
    """Give each of dstc2's distinct exchanges in which the caller's act was made out."""
    pairs = (
        (history[-1].text, turn.text)
        for turn, history in uptake.turns(uptake.Corpus(data / "dstc2").split(split))
        if history and turn.act != "null" and _OPEN_ENDED.isdisjoint(turn.text.split()[-1:])
    )
    return [exchange([before], said) for before, said in dict.fromkeys(pairs)]


def _chats(data: Path, split: str) -> list[list[uptake.Utterance]]:
    """Give SwDA's utterances that end a turn with a full stop or a question mark."""
    return [
        [replace(before, act=None, given=True), turn]
        for call in uptake.Corpus(data / "swda").split(split)
        for before, turn, after in zip(call, call[1:], call[2:], strict=False)
        if after.speaker != turn.speaker and turn.act != "%" and turn.text.endswith((".", "?"))
    ]


def _cut_off(turns: list[uptake.Utterance], rng: random.Random) -> list[uptake.Utterance] | None:
    words = spoken(turns[-1].text).split()
    ends = [count for count, word in enumerate(words[:-1], 1) if word in _OPEN_ENDED]
    return (
        [*turns[:-1], replace(turns[-1], text=" ".join(words[: rng.choice(ends)]))]
        if ends
        else None
    )


def _boundaries(found: list[list[str]], truth: list[list[str]]) -> str:
    ours, true = (
        {
            (number, place)
            for number, parts in enumerate(turns)
            for place in accumulate(len(part.split()) for part in parts[:-1])
        }
        for turns in (found, truth)
    )
    hits = 100 * len(ours & true)
    f1, precision = 2 * hits / (len(ours) + len(true)), hits / (len(ours) or 1)
    return f"{f1:.1f} ({precision:.1f}, {hits / len(true):.1f})"


PARTS = {part.__name__: part for part in (sgd, circa, finished, acts, segments)}


def main(
    data: Path,
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None,
    model: str = "conversation",
    split: str = "test",
    ways: Annotated[str, typer.Option(help="Deadlines, or agents for a batch.")] = "1 ms;20 ms",
) -> None:
    """Print the scores in %. SGD and Circa have only their val splits here."""
    columns = {}
    for way in ways.split(";"):
        with judge(model, way) as decide:
            columns[way] = dict(s for p in parts or PARTS for s in PARTS[p](data, split, decide))
    names = next(iter(columns.values()))
    table(
        "Scores", ["", *columns], ([name, *(c[name] for c in columns.values())] for name in names)
    )


if __name__ == "__main__":
    typer.run(main)
