"""Turn trials into figures. An answer that is late or missing counts as wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from uptake.agents.learner import Array, Dialogues
from uptake.agents.model.model import Model
from uptake.agents.training.examples import Labels, turns
from uptake.arena.results import Dispute, Pick, Row
from uptake.arena.trials import Trial
from uptake.evaluation import metrics

NO_ANSWER = "(none)"
_QUANTILES = (*np.linspace(0, 0.9, 19).tolist(), 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1.0)
_SIGNIFICANT = 0.05


class Scorer:
    """The truth of one input."""

    def __init__(self, model: Model, dialogues: Dialogues, name: str) -> None:
        self._model, self._name, self._turns = model, name, list(turns(dialogues))
        self._allowed, self.count = Labels(dialogues, model.acts).allowed, len(self._turns)
        self._labels = np.array([turn.act for turn, _ in self._turns], object)
        self._names = np.array([*model.acts.leaves, NO_ANSWER], object)
        self._groups = np.array(
            [n for n, each in enumerate(dialogues) for t in each if not t.given]
        )
        self._exact = self._allowed.sum(1) <= 1  # a leaf's confidence says nothing of its branch
        self._bootstrap = metrics.Bootstrap(self._groups)

    def answers(self, trial: Trial, deadline_ms: float | None = None) -> tuple[Array, Array]:
        """Give the acts that came in time, with -1 for the rest, and which were right."""
        acts, _, times = trial.padded(self.count)
        acts[times > (deadline_ms or np.inf)] = -1
        return acts, self._allowed[np.arange(self.count), acts] & (acts >= 0)

    def row(
        self,
        name: str,
        policy: str | None,
        trial: Trial,
        deadline_ms: float | None,
        training_s: float | None,
    ) -> Row:
        """Score a trial. With no deadline, only the utterances that were put to it count."""
        acts, right = self.answers(trial, deadline_ms)
        heard = self.count if deadline_ms or not trial.acts else len(trial.acts)
        bootstrap = (
            self._bootstrap if heard == self.count else metrics.Bootstrap(self._groups[:heard])
        )
        acts, right, (_, confidences, times) = acts[:heard], right[:heard], trial.padded(self.count)
        answers, timely = self._names[acts], acts >= 0
        truth = np.where(right, answers, self._labels[:heard])
        judged = timely & self._exact[:heard]
        unscored = {NO_ANSWER, *self._model.acts.branches}
        times = times[: len(trial.acts)][np.array(trial.acts, int) >= 0]
        latencies = np.percentile(times, [50, 90, 99, 100]).tolist() if len(times) else [None] * 4
        low, high = bootstrap.interval(right)
        f1, f1_low, f1_high = bootstrap.macro_f1(
            truth, answers, sorted({*truth, *answers} - unscored)
        )
        ece = (
            metrics.calibration_error(confidences[:heard][judged], right[judged])
            if judged.any()
            else None
        )
        p50, p90, p99, slowest = latencies
        return Row(
            name=name,
            policy=policy,
            input=self._name,
            deadline_ms=deadline_ms,
            n=heard,
            accuracy=float(right.mean()),
            accuracy_low=low,
            accuracy_high=high,
            macro_f1=f1,
            macro_f1_low=f1_low,
            macro_f1_high=f1_high,
            ece=ece,
            on_time=float(timely.mean()),
            p50_ms=p50,
            p90_ms=p90,
            p99_ms=p99,
            max_ms=slowest,
            cpu_ms=trial.cpu_ms,
            memory_mb=trial.memory_mb,
            training_s=training_s,
        )

    def ranked(self, scored: Sequence[tuple[Row, Trial]]) -> list[Row]:
        """Sort the rows of one deadline, and compare each with the best."""
        scored = sorted(scored, key=lambda each: -each[0].accuracy)
        best = self.answers(scored[0][1], scored[0][0].deadline_ms)[1].astype(float)
        gaps = [self.answers(trial, row.deadline_ms)[1] - best for row, trial in scored]
        return [
            replace(row, behind=float(gap.mean()), p_value=self._bootstrap.p_value(gap))
            for (row, _), gap in zip(scored, gaps, strict=True)
        ]

    def additions(self, trials: Mapping[str, Trial]) -> dict[str, tuple[float, float, float]]:
        """Pool the entrants' votes with and without each, on the utterances that it heard."""
        size = len(self._model.acts.leaves)
        votes = {name: trial.votes(self.count, size) for name, trial in trials.items()}
        voted = {name: ~np.isnan(each[:, 0]) for name, each in votes.items()}

        def pooled(without: str | None) -> Array:
            each = (
                {n: votes[n][place].tobytes() for n in votes if n != without and voted[n][place]}
                for place in range(self.count)
            )
            best = [self._model.pool.believe(ballots).best[0] for ballots in each]
            right: Array = self._allowed[np.arange(self.count), best].astype(float)
            return right

        whole, gains = pooled(None), {}
        for name, trial in trials.items():
            if len(trials) > 1 and (heard := len(trial.acts)):
                gain = (whole - pooled(name))[:heard]
                gains[name] = float(gain.mean()), *metrics.interval(gain, self._groups[:heard])
        return gains

    def reliability(self, trial: Trial) -> list[tuple[float, float, int]]:
        """Give the mean confidence, the accuracy and the count in each tenth of confidence."""
        (acts, right), confidences = self.answers(trial), trial.padded(self.count)[1]
        bins = np.where((acts >= 0) & self._exact, np.minimum(confidences * 10, 9).astype(int), -1)
        masks = [mask for number in range(10) if (mask := bins == number).any()]
        return [(float(confidences[m].mean()), float(right[m].mean()), int(m.sum())) for m in masks]

    def confusions(self, trial: Trial) -> list[tuple[str, str, int]]:
        """Count each pair of true act and answer, the commonest first."""
        acts, right = self.answers(trial)
        answers = self._names[acts]
        pairs = zip(
            np.where(right, answers, self._labels)[acts >= 0], answers[acts >= 0], strict=True
        )
        return [(*pair, count) for pair, count in Counter(pairs).most_common()]

    def disputes(self, trials: Mapping[str, Trial]) -> Iterator[Dispute]:
        """Yield the utterances that got different answers, the most divisive first."""
        answers = {name: self._names[self.answers(trial)[0]] for name, trial in trials.items()}
        kinds = [
            len({each[n] for each in answers.values()} - {NO_ANSWER}) for n in range(self.count)
        ]
        for place in sorted(
            (n for n in range(self.count) if kinds[n] > 1), key=lambda n: -kinds[n]
        ):
            turn, history = self._turns[place]
            act = f"{turn.act}"
            said = {name: each[place] for name, each in answers.items()}
            yield Dispute(
                history[-1].text if history else "",
                turn.text,
                act,
                said,
                self._model.acts.under(act),
            )


def quantiles(trial: Trial) -> list[tuple[float, float]]:
    """Give (share, milliseconds) along the distribution of an entrant's answers' times."""
    times = [ms for ms, act in zip(trial.times_ms, trial.acts, strict=True) if act >= 0]
    return (
        list(zip(_QUANTILES, np.quantile(times, _QUANTILES).tolist(), strict=True)) if times else []
    )


def pick(ranked: Sequence[Row], sources: Mapping[str, str]) -> Pick:
    """Choose among the rows of one deadline."""
    close = [
        row for row in ranked if (row.p_value or 0) >= _SIGNIFICANT and (row.behind or 0) > -0.01
    ]
    chosen = min(close, key=lambda row: row.cpu_ms)
    agents = list(sources.values()) if chosen.policy else [sources.get(chosen.name, chosen.name)]
    assert chosen.deadline_ms
    return Pick(
        chosen.deadline_ms, chosen.name, chosen.policy, agents, chosen.accuracy, ranked[0].name
    )
