"""Speed beside peers in one run, by the caller's clock: python -m scripts.benchmarks.speed DATA.

It uses the bundled model and SwDA's text. Keep the machine quiet. Linux only, for /proc.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import perf_counter
from typing import Annotated

import numpy as np
import typer

import uptake
from scripts.benchmarks import echo, peers, tasks
from scripts.report import table
from uptake.agents.learner import Dialogues
from uptake.agents.parser.pipeline import Parser
from uptake.agents.training.examples import turns
from uptake.evaluation.report import Run

FAST, PAPERS = ["tbl", "compact"], ["tbl", "bayes", "tree"]
FAULTS = [f"{Path('tests/faulty.py').resolve()}:{name}" for name in ("hung", "spinning")]
UPTAKE = Path(sys.executable).with_name("uptake")

Rows = Iterator[list[object]]


def timed(call: Callable[..., object], *arguments: object) -> tuple[float, object]:
    """Give a call's milliseconds and its result."""
    start = perf_counter()
    result = call(*arguments)
    return 1000 * (perf_counter() - start), result


def by_fast_agents(decision: uptake.Decision) -> bool:
    """Say whether no slow agent was asked."""
    return not decision.missed and all(vote.agent in FAST for vote in decision.votes)


def overhead(data: Path, test: Dialogues) -> Rows:
    """Time confident fast answers and the bare socket, taking turns a dialogue at a time."""
    times: dict[str, list[float]] = {"bare ipc round trip": []}
    cases = {place: (place, None) for place in ("inline", "thread", "process")}
    for name, agents in (("tbl alone", ["tbl"]), ("the papers' line-up", PAPERS)):
        cases |= {f"{place}, {name}": (place, agents) for place in ("inline", "thread")}
    for name, (place, agents) in cases.items():
        with (
            echo.round_trip() as ask,
            uptake.Recognizer(placement=place, agents=agents) as recognizer,
        ):
            # Emptied so that each placement meets the text for the first time.
            recognizer.forget()
            for dialogue in test:
                times["bare ipc round trip"] += [timed(ask, turn.text)[0] for turn in dialogue]
                recognizer.settle()
                tag = recognizer.dialogue().tag
                results = [timed(tag, turn.text, turn.speaker) for turn in dialogue]
                sure = [ms for ms, d in results if d.confidence > 0.9 and by_fast_agents(d)]
                times.setdefault(name, []).extend(sure)
                recognizer.settle()
    bare = np.median(times["bare ipc round trip"])
    for name, each in times.items():
        yield [name, f"{1000 * np.median(each):.0f}", f"{np.median(each) / bare:.2f}"]


def footprint(data: Path, test: Dialogues) -> Rows:
    """Time a Recognizer's start in a fresh process, and add up the memory of all its processes."""
    cases = {
        "default": {},
        "every actor started": {"policy": "all"},
        "the papers' line-up": {"agents": PAPERS},
    }
    said = [turn.text for d in uptake.Corpus(data / "mrda").split("val") for turn in d][:10_000]

    def run(options: dict[str, object], texts: list[str]) -> list[float]:
        command = [sys.executable, "-m", "scripts.benchmarks.footprint", json.dumps(options)]
        return json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))

    starts = np.median([[run(options, []) for options in cases.values()] for _ in range(5)], 0)
    for (name, options), (seconds, fresh, _) in zip(cases.items(), starts, strict=True):
        share, used = seconds / starts[1][0], run(options, said)[2]
        yield [name, f"{seconds:.2f}", f"{share:.2f}", f"{fresh:.0f}", f"{used:.0f}"]


@contextmanager
def saturated() -> Iterator[None]:
    """Keep every core busy with another process."""
    hogs = [
        subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in os.sched_getaffinity(0)
    ]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def deadlines(data: Path, test: Dialogues) -> Rows:
    """Count answers on time, and slow votes that came when asked for, under faults and load."""
    logging.getLogger("uptake").setLevel(logging.ERROR)
    usual = uptake.BatchTagger().agents
    cases = [("a hung and a spinning agent", ms) for ms in (1, 5, 20)] + [("saturated", 20)]
    for case, ms in cases:
        faults = [] if case == "saturated" else FAULTS
        # The patience keeps the spinner spinning for the whole run.
        with (
            uptake.Recognizer(agents=[*usual, *faults], patience_s=600) as live,
            ExitStack() as load,
        ):
            if faults:  # they misbehave once asked, which a tight deadline might never do
                missed = {a for d in Run(live, test[:1], 20).decisions for a in d.missed}
                assert missed >= {"hung", "spinning"}
            else:
                load.enter_context(saturated())
            run = Run(live, test, ms)
        slow = set(usual) - set(FAST)
        came = sum(vote.agent in slow for d in run.decisions for vote in d.votes)
        missed = sum(agent in slow for d in run.decisions for agent in d.missed)
        skipped = np.mean([decision.reason == "no_time" for decision in run.decisions])
        share = (
            f"{came / (came + missed):.1%} of {came + missed:,}" if came + missed else "none asked"
        )
        yield [case, ms, f"{run.summary().on_time:.2%}", share, f"{skipped:.1%}"]


def cpu_seconds(recognizer: uptake.Recognizer) -> float:
    """Add up the CPU time of this process and of the workers."""
    pids = [os.getpid(), *(each.pid for each in recognizer.health().values() if each.pid)]
    files = [file for pid in pids for file in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def policies(data: Path, test: Dialogues) -> Rows:
    """Compare the policies on the SwDA model at 20 ms, and then time DistilBERT."""
    for policy in ("cascade", "all", "most-confident", "first"):
        with uptake.Recognizer(tasks.model(data, "swda"), policy=policy) as live:
            live.forget()
            before = cpu_seconds(live)
            run = Run(live, test, 20)
            cpu = 1000 * (cpu_seconds(live) - before) / len(run.decisions)
        s = run.summary()
        yield [
            policy,
            f"{s.accuracy:.1%}",
            f"{s.on_time:.2%}",
            f"{s.p50_ms:.2f}",
            f"{s.p99_ms:.1f}",
            f"{cpu:.2f}",
        ]
    peer = peers.distilbert_peer()
    times = [timed(peer, *turn)[0] for turn in list(turns(test))[::8]][5:]
    p50, p99 = np.percentile(times, [50, 99])
    yield ["DistilBERT", "", "", f"{p50:.2f}", f"{p99:.1f}", f"{np.mean(times):.2f}"]


def parsing(data: Path, test: Dialogues) -> Rows:
    """Time one utterance at a time, against en_core_web_sm, which must be installed."""
    import spacy

    texts = list(dict.fromkeys(turn.text for dialogue in test for turn in dialogue))[:600]
    parsers = {
        "Uptake's": Parser("en").parse,
        "en_core_web_sm": spacy.load("en_core_web_sm"),
        "en_core_web_sm without entities": Parser("en_core_web_sm").parse,
    }
    times = np.median([[timed(parse, text)[0] for parse in parsers.values()] for text in texts], 0)
    for name, ms in zip(parsers, times, strict=True):
        yield [name, f"{ms:.2f}", f"{ms / times[0]:.1f}"]


def batch(data: Path, test: Dialogues) -> Rows:
    """Tag meetings that neither SwDA model has seen, in Python on one core."""
    corpus, meetings = uptake.Corpus(data / "swda"), uptake.Corpus(data / "mrda").split("test")
    peer = peers.fasttext_peer(corpus.split("train"), corpus.split("val"), epochs=[3])
    named = [(str(n), turn) for n, meeting in enumerate(meetings) for turn in meeting]
    runs = {"fastText with context": lambda: sum(1 for turn in turns(meetings) if peer(*turn))}
    for agents in ("compact", "tbl,compact", "tbl,linear", "tbl,linear,compact"):
        tagger = uptake.BatchTagger(tasks.model(data, "swda"), agents=agents)
        runs[f"`{agents}`"] = lambda tagger=tagger: sum(1 for _ in tagger.tag(named))
    times = np.median([[timed(run)[0] for run in runs.values()] for _ in range(5)], 0)
    for name, ms in zip(runs, times, strict=True):
        yield [name, f"{1000 * len(named) / ms:,.0f}", f"{times[0] / ms:.2f}"]


def large_file(data: Path, test: Dialogues) -> Rows:
    """Time `uptake tag` from launch to exit on all of MRDA and AMI, beside BatchTagger alone."""
    said = [
        t for name in ("mrda", "ami") for d in uptake.Corpus(data / name).split("all") for t in d
    ]
    lines, model = [f"{turn.speaker}: {turn.text}" for turn in said], tasks.model(data, "swda")
    tagger, named = uptake.BatchTagger(model, agents="compact"), [("", turn) for turn in said]
    runs = {
        "`BatchTagger`": lambda: timed(lambda: sum(1 for _ in tagger.tag(named)))[0] / 1000,
        "`uptake tag`": lambda: launch(["tag", f"--model={model}", "--agents=compact"], lines)[0],
    }
    times = np.median([[run() for run in runs.values()] for _ in range(3)], 0)
    for name, seconds in zip(runs, times, strict=True):
        yield [name, f"{len(said) / seconds:,.0f}", f"{seconds / times[0]:.2f}"]


def launch(arguments: Sequence[str], lines: Sequence[str]) -> tuple[float, int]:
    """Give the seconds and the peak megabytes of a command."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
        file.seek(0)
        command = ["/usr/bin/time", "-f", "%e %M", UPTAKE, *arguments]
        done = subprocess.run(
            command, stdin=file, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
    seconds, kilobytes = done.stderr.split()[-2:]
    return float(seconds), int(kilobytes) // 1000


def commands(data: Path, test: Dialogues) -> Rows:
    """Time the command line, from launch to exit."""
    lines = [
        f"{t.speaker}: {t.text}" for d in uptake.Corpus(data / "swda").split("train") for t in d
    ]
    fast = ["tag", "--agents", "tbl,compact"]
    cases = [(["--help"], []), (fast, lines[1:2]), (["tag", "--policy", "all"], lines[1:2])]
    cases += [(["tag", "--deadline", "20"], lines[1:2]), (fast, lines[:19_000]), (fast, lines)]
    cases += [(["mail"], ["read the first one"]), (["simulate"], []), (["demo"], [])]
    for arguments, text in cases:
        seconds, peak = min(launch(arguments, text) for _ in range(3 if len(text) < 2 else 1))
        yield [f"`uptake {' '.join(arguments)}`", f"{len(text):,}", f"{seconds:.2f}", peak]


PARTS = {
    "overhead": (overhead, ["", "Median µs", "Times the socket"]),
    "footprint": (footprint, ["", "Seconds", "Share of every actor's", "MB", "MB after use"]),
    "deadlines": (deadlines, ["", "Deadline, ms", "On time", "Slow votes in", "No time to ask"]),
    "policies": (policies, ["", "Accuracy", "On time", "Median ms", "p99 ms", "CPU ms"]),
    "parsing": (parsing, ["", "Median ms", "Times Uptake's"]),
    "batch": (batch, ["", "Utterances a second", "Share of fastText's rate"]),
    "large-file": (large_file, ["", "Utterances a second", "Times as long"]),
    "commands": (commands, ["", "Lines", "Seconds", "Peak MB"]),
}


def main(
    data: Path,
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None,
    split: str = "test",
) -> None:
    """Run these parts, or all of them."""
    test = uptake.Corpus(data / "swda").split(split)
    for part in parts or PARTS:
        measure, headers = PARTS[part]
        table(part, headers, measure(data, test))


if __name__ == "__main__":
    typer.run(main)
