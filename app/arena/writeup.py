"""Score an arena's trials, and write its files."""

import os
import platform
from datetime import date
from importlib.metadata import version
from pathlib import Path

import msgspec
import psutil

from uptake.arena import charts, report, scoring
from uptake.arena.results import Entry, Results, Row, spreadsheet
from uptake.arena.schedule import Schedule, team_name
from uptake.recognition import catalogue

_SHOWN_DISPUTES = 200


def write_up(
    schedule: Schedule, corpus: str, generated: bool, seed: int, by_fold: list[dict[str, float]]
) -> Results:
    """Score the trials, and write the files."""
    model, field = catalogue.find(schedule.field.model), schedule.field
    scorers = {name: scoring.Scorer(model, each, name) for name, each in schedule.inputs.items()}
    rows = [row for name in scorers for row in _rows(schedule, name, scorers[name])]
    scorer = scorers[schedule.first]
    solos = {each.name: schedule.alone[each.name, schedule.first] for each in field.entrants}
    voters = {name: solos[name] for name in schedule.sources()}
    adds, disputes = scorer.additions(voters), list(scorer.disputes(voters))
    first = [row for row in rows if row.input == schedule.first]
    results = Results(
        corpus="simulated mail dialogues" if generated else corpus,
        generated=generated,
        utterances=scorer.count,
        dialogues=len(schedule.inputs[schedule.first]),
        seed=seed,
        date=date.today().isoformat(),
        versions={"python": platform.python_version()}
        | {n: version(n) for n in ("uptake", "numpy", "pyzmq", "spacy")},
        hardware=_hardware(),
        model=field.model,
        picks=[
            scoring.pick([r for r in first if r.deadline_ms == ms], schedule.sources())
            for ms in schedule.deadlines
        ],
        rows=rows,
        entrants=[
            Entry(
                *(each.name, each.source, solos[each.name].problem, adds.get(each.name)),
                scoring.quantiles(solos[each.name]),
                scorer.reliability(solos[each.name]),
                scorer.confusions(solos[each.name]),
                [fold[each.name] for fold in by_fold],
            )
            for each in field.entrants
        ],
        rates=schedule.rates,
        disputed=len(disputes),
        disputes=disputes[:_SHOWN_DISPUTES],
    )
    listed = ((each.before, each.text, each.act, *each.answers.values()) for each in disputes)
    for name, data in {
        "results.json": msgspec.json.format(msgspec.json.encode(results)),
        "results.csv": results.as_csv(),
        "disagreements.csv": spreadsheet(("before", "text", "act", *voters), listed),
        "deadlines.svg": charts.deadlines(results, schedule.first),
        "report.html": report.page(results).encode(),
    }.items():
        schedule.space.write(schedule.space.folder / name, data)
    return results


def _rows(schedule: Schedule, name: str, scorer: scoring.Scorer) -> list[Row]:
    alone = [
        (e.name, None, schedule.alone[e.name, name], e.training_s) for e in schedule.field.entrants
    ]
    rows = [scorer.row(who, policy, trial, None, seconds) for who, policy, trial, seconds in alone]
    for ms in schedule.deadlines:
        teams = [
            (team_name(p), p, trial, None)
            for (p, *at), trial in schedule.together.items()
            if at == [name, ms]
        ]
        rows += scorer.ranked(
            [(scorer.row(who, p, trial, ms, s), trial) for who, p, trial, s in (*alone, *teams)]
        )
    return rows


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    named = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(named, platform.processor() or platform.machine())
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"
