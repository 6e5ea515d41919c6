"""Score the model on hard exchanges with a phone agent: python -m scripts.conversation.exchanges.

exchanges.jsonl is model-written, by a writer who saw neither the model nor its training text. Each
line has what the agent said, the caller's reply, and those of its labels that are beyond doubt.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import typer

import uptake
from scripts.conversation.judging import bare, exchange, judge
from scripts.report import points, table
from uptake.grammars.acts import Acts

_FILE = Path(__file__).with_name("exchanges.jsonl")
_FIELDS = ("answer", "takes_floor", "finished")


def checks(row: dict[str, Any], decision: uptake.Decision | None, acts: Acts) -> dict[str, bool]:
    """Say for each of a row's labels whether the decision has it. A late decision has none."""
    found = {
        f"`{f}`": bool(decision) and getattr(decision, f) == row[f] for f in _FIELDS if f in row
    }
    if "acts" in row:
        allowed = {leaf for act in row["acts"] for leaf in acts.under(act)}
        found["`act`"] = bool(decision) and decision.act in allowed
    if "segments" in row:
        found["Number of `segments`"] = bool(decision) and len(decision.segments) == row["segments"]
    return found


def main(model: str = "conversation", ways: str = "1 ms;20 ms", failures: bool = False) -> None:
    """Print the share that is right, as written and as spoken. With --failures, list the rest."""
    rows = list(map(json.loads, _FILE.read_text("utf-8").splitlines()))
    written = [exchange([r["agent"]], r["caller"], system_speaking=r["overlap"]) for r in rows]
    spoken = [
        each if r["kind"] == "noise" else bare([each])[0]
        for each, r in zip(written, rows, strict=True)
    ]
    acts, columns = Acts.load("conversation"), {}
    for way in ways.split(";"):
        with judge(model, way) as decide:
            for style, dialogues in (("", written), (", spoken", spoken)):
                results = columns[way + style] = defaultdict(list)
                for row, decision in zip(rows, decide(dialogues), strict=True):
                    found = checks(row, decision, acts)
                    _note(results, row, decision, found)
                    if failures and not all(found.values()):
                        typer.echo(f"{way}{style}: {row} got {decision and _brief(decision)}")
    names = dict.fromkeys(name for results in columns.values() for name in results)
    cells = (
        [n, *(f"{points(np.array(c[n]))} of {len(c[n])}" for c in columns.values())] for n in names
    )
    table("Hard exchanges, %", ["", *columns], cells)


def _note(
    results: dict[str, list[bool]],
    row: dict[str, Any],
    decision: uptake.Decision | None,
    found: dict[str, bool],
) -> None:
    results["Every label right"].append(all(found.values()))
    for name, right in found.items():
        results[name].append(right)
    if decision and "answer" in row:
        sure = decision.answer in ("yes", "no") and decision.answer_confidence > 0.9
        results["A wrong yes or no with a confidence over 0.9"].append(
            sure and not found["`answer`"]
        )
    if decision and found.get("`act`") is False:
        results["Wrong acts with a second candidate"].append(len(decision.candidates) > 1)


def _brief(decision: uptake.Decision) -> tuple[object, ...]:
    fields = (getattr(decision, name) for name in (*_FIELDS, "answer_confidence", "act"))
    return (*fields, [segment.text for segment in decision.segments])


if __name__ == "__main__":
    typer.run(main)
