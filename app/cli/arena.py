"""`uptake arena` and `uptake calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from uptake.agents.training.settings import Settings
from uptake.bus.errors import InputError
from uptake.cli import options, screen
from uptake.cli.train import Hierarchy, Language, Seed

if TYPE_CHECKING:
    from uptake.arena.results import Results

Entrants = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="NAME|FILE.py:CLASS",
        help="An entrant; repeat it for more. If none is built in, the usual ones enter too.",
    ),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to write. A run there is resumed.")]


def arena(
    corpus: Annotated[
        Path | None,
        typer.Argument(
            help="A labelled corpus. Default: simulated mail dialogues.", show_default=False
        ),
    ] = None,
    out: Out = Path("arena"),
    agents: Entrants = None,
    model: Annotated[
        str | None, typer.Option(help="Take the built-in agents from this model, and train none.")
    ] = None,
    deadlines: Annotated[str, typer.Option(metavar="MS,MS")] = "1,2,5,20",
    policies: Annotated[str, typer.Option(metavar="A,B")] = "cascade,all,most-confident,first",
    load: Annotated[
        bool,
        typer.Option("--load", help="Also find the highest rate that holds the last deadline."),
    ] = False,
    folds: Annotated[int, typer.Option(help="Also cross-validate each entrant's accuracy.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, help="How many fits or folds to run at once.")] = 1,
    language: Language = "en",
    hierarchy: Hierarchy = None,
    seed: Seed = 0,
    spoken: options.Spoken = False,
    asr: options.Asr = False,
    act_column: options.ActColumn = 1,
) -> None:
    """Compare classifiers under time limits, and write a report."""
    from uptake.arena import run
    from uptake.corpora.corpus import Corpus

    try:
        milliseconds = list(map(float, options.names(deadlines) or ()))
    except ValueError:
        raise InputError(
            f"write the deadlines as milliseconds, like 1,5,20, not {deadlines!r}"
        ) from None
    with screen.progress() as steps:
        results = run.hold_arena(
            Corpus(corpus, spoken, asr, act_column) if corpus else None,
            out,
            agents=agents or (),
            model=model,
            settings=Settings(language=language, hierarchy=hierarchy, seed=seed),
            deadlines_ms=milliseconds,
            policies=options.names(policies) or (),
            under_load=load,
            folds=folds,
            jobs=jobs,
            steps=steps,
        )
    _show(results)
    screen.console().print(screen.printable(f"The report is {out / 'report.html'}."))


def calibrate(
    model: options.ModelArgument,
    corpus: options.CorpusArgument,
    agents: Entrants = None,
    out: Out = Path("calibrated"),
    spoken: options.Spoken = False,
    asr: options.Asr = False,
    act_column: options.ActColumn = 1,
) -> None:
    """Fit your own agents, and write a model whose arbiter weighs their votes."""
    from uptake.arena.entrants import prepare
    from uptake.arena.workspace import Workspace
    from uptake.corpora.corpus import Corpus

    with screen.progress() as steps:
        source = Corpus(corpus, spoken, asr, act_column)
        prepared = prepare(Workspace(out), source, agents or (), model, Settings(), steps=steps)
    for entrant in prepared.entrants:
        if entrant.problem:
            raise InputError(f"{entrant.name} can't be calibrated: {entrant.problem}")
    sources = [entrant.source for entrant in prepared.entrants]
    print(screen.printable(f"uptake.Recognizer({prepared.model!r}, agents={sources!r})"))


def _show(results: "Results") -> None:
    from uptake.arena.report import figure

    console, first = screen.console(), results.rows[0].input
    deadlines: list[float | None] = [*(pick.deadline_ms for pick in results.picks), None]
    rows = {(row.name, row.deadline_ms): row for row in results.rows if row.input == first}
    lines = []
    for name in dict.fromkeys(name for name, _ in rows):
        timed = rows.get((name, None)) or rows[name, deadlines[-2]]
        scores = [
            screen.percent(rows[name, ms].accuracy) if (name, ms) in rows else ""
            for ms in deadlines
        ]
        rate = [f"{results.rates[name]:,.0f}" if name in results.rates else ""] * bool(
            results.rates
        )
        lines.append(
            [name, *scores, *map(figure, (timed.p50_ms, timed.p99_ms, timed.cpu_ms)), *rate]
        )
    headers = [
        "",
        *(f"{ms:g} ms" if ms else "no limit" for ms in deadlines),
        "median ms",
        "p99 ms",
        "CPU ms",
    ]
    title = (
        f"Right and on time, of {results.utterances:,} utterances: {results.corpus}, {first} input"
    )
    console.print(
        "",
        screen.printable(title),
        "",
        screen.table(headers + ["a second"] * bool(results.rates), lines),
        "",
        sep="\n",
    )
    for entrant in results.entrants:
        if entrant.problem:
            console.print(screen.printable(f"{entrant.name}: {entrant.problem}"), style="yellow")
    for pick in results.picks:
        advice = f"use {pick.name} ({screen.percent(pick.accuracy)})"
        advice = advice if pick.accuracy else "nothing answers in time"
        console.print(screen.printable(f"At {pick.deadline_ms:g} ms, {advice}."))
    for caution in results.cautions:
        console.print(caution, style="yellow")
