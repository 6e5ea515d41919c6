"""Rank an arena's line-ups at each deadline, and pick the one to use."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from uptake.arena.results import Pick, Row
from uptake.arena.schedule import Schedule, team_name
from uptake.arena.trials import Trial
from uptake.evaluation.scorer import Scorer

_SIGNIFICANT, _NEGLIGIBLE = 0.05, 0.01


def rows_of(schedule: Schedule, heard: str, scorer: Scorer) -> list[Row]:
    """Score one input's trials: each entrant with no deadline, and then all at each deadline."""

    def row(name: str, policy: str | None, trial: Trial, ms: float | None) -> Row:
        summary = scorer.summary(trial, ms)
        return Row(
            name=name,
            policy=policy,
            input=heard,
            deadline_ms=ms,
            n=summary.n,
            accuracy=summary.accuracy,
            accuracy_low=summary.interval[0],
            accuracy_high=summary.interval[1],
            macro_f1=summary.macro_f1,
            macro_f1_low=summary.macro_f1_interval[0],
            macro_f1_high=summary.macro_f1_interval[1],
            ece=summary.ece,
            on_time=summary.on_time or 0.0,
            p50_ms=summary.p50_ms,
            p90_ms=summary.p90_ms,
            p99_ms=summary.p99_ms,
            max_ms=summary.max_ms,
            cpu_ms=trial.cpu_ms,
            memory_mb=trial.memory_mb,
            training_s=training_s.get(name),
        )

    training_s = {each.name: each.training_s for each in schedule.prepared.entrants}
    alone = [(name, None, schedule.alone[name, heard]) for name in training_s]
    rows = [row(*each, None) for each in alone]
    for ms in schedule.deadlines:
        together = schedule.together.items()
        teams = [(team_name(p), p, trial) for (p, *at), trial in together if at == [heard, ms]]
        rows += _ranked(scorer, [(row(*each, ms), each[2]) for each in (*alone, *teams)])
    return rows


def _ranked(scorer: Scorer, scored: Sequence[tuple[Row, Trial]]) -> list[Row]:
    """Sort the rows of one deadline, and compare each with the best."""
    scored = sorted(scored, key=lambda each: -each[0].accuracy)
    right = [scorer.right(trial, row.deadline_ms).astype(float) for row, trial in scored]
    return [
        replace(row, behind=float(gap.mean()), p_value=scorer.bootstrap.p_value(gap))
        for (row, _), gap in zip(scored, (each - right[0] for each in right), strict=True)
    ]


def pick(ranked: Sequence[Row], sources: Mapping[str, str]) -> Pick:
    """Choose among the rows of one deadline: the cheapest that isn't clearly behind the best."""
    close = [
        row
        for row in ranked
        if (row.p_value or 0) >= _SIGNIFICANT and (row.behind or 0) > -_NEGLIGIBLE
    ]
    chosen = min(close, key=lambda row: row.cpu_ms)
    agents = list(sources.values()) if chosen.policy else [sources.get(chosen.name, chosen.name)]
    assert chosen.deadline_ms
    return Pick(
        chosen.deadline_ms, chosen.name, chosen.policy, agents, chosen.accuracy, ranked[0].name
    )
