"""`uptake simulate`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from uptake.cli import options, screen

if TYPE_CHECKING:
    from uptake.mail.simulation.run import Played, SimulationReport


def simulate(
    language: options.MailLanguage = "en",
    dialogues: Annotated[int, typer.Option(metavar="N", help="How many to hold.")] = 200,
    word_error_rate: Annotated[
        float, typer.Option(metavar="R", help="Of the simulated speech recogniser, such as 0.2.")
    ] = 0.0,
    seed: Annotated[int, typer.Option(help="The same seed gives the same user.")] = 0,
    show: Annotated[int, typer.Option(metavar="N", help="Which dialogue to show, or 0.")] = 1,
    corpus: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the dialogues, labelled, to a new .jsonl file."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="UPTAKE_DATA",
            help="A folder with massive/ and clinc150/, for real people's wording.",
        ),
    ] = None,
    model: options.MailModel = None,
    agents: options.Agents = None,
    alone: Annotated[bool, typer.Option(help="Also run each agent alone.")] = True,
    deadline: options.TurnDeadline = 20.0,
    as_json: options.Json = False,
) -> None:
    """Let a simulated user run errands with the mail assistant, and score them."""
    from uptake.corpora import transcripts
    from uptake.mail.simulation import run

    with (
        transcripts.create(corpus) if corpus else nullcontext() as file,
        screen.progress() as steps,
    ):
        report, played = run.simulate(
            language,
            dialogues,
            word_error_rate,
            seed,
            model=model,
            agents=options.names(agents),
            alone=alone,
            deadline_ms=deadline,
            data=data,
            steps=steps,
        )
        for number, each in enumerate(played if file else (), 1):
            assert file
            file.writelines(transcripts.line(f"simulated-{number}", turn) for turn in each.turns)
    if as_json:
        print(msgspec.json.encode(report).decode())
        return
    if 0 < show <= len(played):
        _show_dialogue(played[show - 1], show)
    _show_report(report)


def _show_dialogue(played: "Played", number: int) -> None:
    from rich.table import Table

    console, grid = screen.console(), Table.grid(padding=(0, 2))
    for turn in played.turns:
        barge = " (barging in)" * turn.system_speaking
        grid.add_row(turn.speaker, turn.text + barge, style="dim" if turn.given else "bold")
        for heard in turn.nbest:
            grid.add_row("heard", heard.text or "(nothing)", style="yellow")
    goals = ", ".join(
        f"{each.kind} ({'met' if each.met else 'given up'})" for each in played.outcomes
    )
    console.print(f"\nDialogue {number}. Goals: {goals}\n", grid, "", sep="\n")


def _show_report(report: "SimulationReport") -> None:
    console, percent = screen.console(), screen.percent
    rows = [
        (
            name,
            *map(percent, (score.task_success, score.first_try_success)),
            f"{score.mean_turns:.1f}",
            *map(percent, (score.act_accuracy, score.deadline_misses)),
            str(score.unwanted_changes),
        )
        for name, score in {"line-up": report, **report.agents}.items()
    ]
    headers = ["", "success", "first try", "turns", "acts right", "late", "unwanted changes"]
    console.print(screen.table(headers, rows))
    real = (
        f"{report.real_wordings} real wordings"
        if report.real_wordings
        else "no real wording (see --data)"
    )
    console.print(
        f"\nSuccess by goal: {', '.join(f'{k} {percent(s)}' for k, s in report.by_goal.items())}.",
        f"{report.goals:,} goals in {report.dialogues:,} dialogues, at a word error rate of "
        f"{percent(report.word_error_rate)}. The user is simulated, with {real}.",
        sep="\n",
    )
