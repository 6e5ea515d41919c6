"""Accuracy against deadline, beside the peers: python -m scripts.benchmarks.accuracy DATA.

Each result is kept in runs/, so an interrupted run resumes. Delete that folder to measure afresh.
"""

import gc
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import msgspec
import numpy as np
import typer

import uptake
from scripts.benchmarks import peers, plot
from scripts.benchmarks.tasks import RUNS, TASKS, model
from scripts.report import paired, points, table
from uptake.agents.learner import Dialogues
from uptake.bus.events import Event, Voted
from uptake.evaluation import comparison
from uptake.evaluation.replay import numbered
from uptake.evaluation.report import Run
from uptake.evaluation.scorer import Scorer
from uptake.recognition import catalogue

DEADLINES = (1, 2, 5, 20)
PEERS = {"fastText with context": peers.fasttext_peer, "Linear SVM with context": peers.svm_peer}

Result = dict[str, Any]


def kept(name: str, measure: Callable[[], Result]) -> Result:
    """Measure something, unless it is in runs/ already."""
    path = RUNS / "results" / f"{name}.json"
    if not path.exists():
        typer.echo(f"measuring {name}", err=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def over_the_bus(path: Path, test: Dialogues, deadline_ms: float) -> Result:
    """Replay the test split against a deadline."""
    with uptake.Recognizer(path) as recognizer:
        recognizer.forget()  # or it would remember these texts from another deadline's run
        gc.freeze()  # or a full collection of this script's corpora would be timed too
        run = Run(recognizer, test, deadline_ms)
    summary = msgspec.to_builtins(run.summary())
    return summary | {"right": run.right().tolist(), "dialogue": run.scorer.dialogue.tolist()}


def by_peer(name: str, corpus: uptake.Corpus, test: Dialogues) -> Result:
    """Train a peer and score it, one utterance at a time."""
    peer = PEERS[name](corpus.split("train"), corpus.split("val"))
    start = perf_counter()
    right = peers.right(peer, test)
    return {"right": right.tolist(), "ms": 1000 * (perf_counter() - start) / len(right)}


def by_lineup(path: Path, test: Dialogues) -> Result:
    """Score each agent alone, and some line-ups pooled, with no deadline."""
    opened = catalogue.find(path)
    events: list[Event] = []
    agents = opened.manifest.agents
    tagger = uptake.BatchTagger(opened, agents=agents, policy="all", on_event=events.append)
    scorer, everyone = Scorer(opened.acts, test), tagger.agents
    scores = {a: np.full((scorer.count, len(opened.acts.leaves)), np.nan, "<f4") for a in everyone}
    named = numbered(test)
    decisions = [d for (_, t), d in zip(named, tagger.tag(named), strict=True) if not t.given]
    voted_on = [place for place, decision in enumerate(decisions) if decision.votes]
    for agent in everyone:
        votes = [e.vote.scores for e in events if isinstance(e, Voted) and e.agent == agent]
        scores[agent][voted_on] = [np.frombuffer(each, "<f4") for each in votes]

    def pool(*agents: str) -> np.ndarray:
        return scorer.right(comparison.pooled(opened.pool, scores, agents))

    def accuracy(*agents: str) -> str:
        return points(pool(*agents))

    return {
        **{f"{agent} alone": accuracy(agent) for agent in everyone},
        "tbl and linear": accuracy("tbl", "linear"),
        "tbl and compact": accuracy("tbl", "compact"),
        "tbl, linear and compact": accuracy("tbl", "linear", "compact"),
        "tbl, bayes and tree": accuracy("tbl", "bayes", "tree"),
        "all five": accuracy(*everyone),
        "bayes and tree add": paired(
            pool(*everyone), pool("tbl", "linear", "compact"), scorer.dialogue
        ),
        "Is linear spare?": "yes" if opened.manifest.spare else "no",
    }


def main(data: Path, split: str = "test", tasks: str = ",".join(TASKS), timed: bool = True) -> None:
    """Train what is missing, measure, print the tables and draw docs/deadlines.svg.

    With --no-timed it does only the parts that don't need a quiet machine.
    """
    others, lineups, live = {}, {}, {}
    for name in tasks.split(","):
        corpus, path, title = TASKS[name].corpus(data), model(data, name), TASKS[name].title
        test, key = corpus.split(split), f"{name}-{split}"
        others[title] = {p: kept(f"{key}-{p}", partial(by_peer, p, corpus, test)) for p in PEERS}
        lineups[title] = kept(f"{key}-lineups", partial(by_lineup, path, test))
        if timed:
            live[title] = {
                ms: kept(f"{key}-{ms}ms", partial(over_the_bus, path, test, ms)) for ms in DEADLINES
            }
    rows = next(iter(lineups.values()))
    table(
        "What each agent adds",
        ["", *lineups],
        ([r, *(x[r] for x in lineups.values())] for r in rows),
    )
    if timed:
        _print(live, others)
        plot.draw(
            live, others, Path("docs/deadlines.svg") if split == "test" else RUNS / "plot.svg"
        )


def _print(live: dict[str, dict[int, Result]], others: dict[str, dict[str, Result]]) -> None:
    def by_deadline(cell: Callable[[Result], str]) -> list[list[str]]:
        return [[f"{ms} ms", *(cell(live[task][ms]) for task in live)] for ms in DEADLINES]

    def accuracy(result: Result) -> str:
        return points(np.array(result["right"]))

    def gain(task: str, ms: int, peer: str) -> str:
        ours, theirs = live[task][ms], others[task][peer]
        return paired(*map(np.array, (ours["right"], theirs["right"], ours["dialogue"])))

    headers = ["", *live]
    peer_rows = [[peer, *(accuracy(others[task][peer]) for task in live)] for peer in PEERS]
    table("Accuracy", headers, by_deadline(accuracy) + peer_rows)
    gains = [(ms, peer) for peer in PEERS for ms in (DEADLINES[0], DEADLINES[-1])]
    table(
        "Gain", headers, ([f"{ms} ms over {p}", *(gain(t, ms, p) for t in live)] for ms, p in gains)
    )
    table("Calibration error", headers, by_deadline(lambda r: f"{r['ece']:.3f}"))
    table(
        "Candidate sets: coverage, mean size",
        headers,
        by_deadline(lambda r: f"{100 * r['coverage']:.1f}, {r['mean_candidates']:.2f}"),
    )
    table(
        "On time, median ms, p99 ms",
        headers,
        by_deadline(lambda r: f"{100 * r['on_time']:.2f}, {r['p50_ms']:.2f}, {r['p99_ms']:.1f}"),
    )


if __name__ == "__main__":
    typer.run(main)
