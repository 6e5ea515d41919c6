"""Score a model on labelled dialogues, in batch or over the bus against a deadline."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec import Struct

from uptake.agents.learner import Array, Dialogues
from uptake.agents.model.lineup import Lineup
from uptake.agents.model.registry import plugin_name
from uptake.agents.training.examples import Steps, silently
from uptake.bus.errors import InputError
from uptake.bus.values import Decision
from uptake.evaluation import metrics
from uptake.evaluation.replay import replay
from uptake.grammars.acts import Acts
from uptake.recognition import catalogue
from uptake.recognition.batch import BatchTagger
from uptake.recognition.dialogue import check_deadline
from uptake.recognition.recognizer import Recognizer

_LATE = "(late)"


class Summary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Shares run from 0 to 1. The last three are measured only against a deadline."""

    n: int
    accuracy: float
    interval: tuple[float, float]
    macro_f1: float
    ece: float
    coverage: float
    mean_candidates: float
    on_time: float | None = None
    p50_ms: float | None = None
    p99_ms: float | None = None


class Report(Summary, frozen=True, kw_only=True, omit_defaults=True):
    """The line-up's summary, with each agent alone, each act, and why the arbiter answered."""

    dialogues: int
    agents: dict[str, Summary]
    acts: dict[str, metrics.ActScore]
    reasons: dict[str, int]


@dataclass(frozen=True)
class Run:
    """The decisions on the utterances that are scored. A late one counts as wrong."""

    acts: Acts
    labels: list[str]
    dialogue: Array
    decisions: list[Decision]
    deadline_ms: float | None

    @classmethod
    def of(
        cls,
        tagger: Recognizer | BatchTagger,
        dialogues: Dialogues,
        deadline_ms: float | None = None,
        steps: Steps = silently,
    ) -> "Run":
        """Tag the dialogues. No tagger is shown a true act."""
        turns = [(str(number), turn) for number, d in enumerate(dialogues) for turn in d]
        progress = steps(f"Tagging with {', '.join(tagger.agents)}")
        if isinstance(tagger, Recognizer):
            assert deadline_ms is not None
            answers: Iterable[Decision] = replay(tagger, turns, deadline_ms)
        else:
            answers = tagger.tag(turns)
        labels, numbers, decisions = [], [], []
        for done, ((name, turn), decision) in enumerate(zip(turns, answers, strict=True), 1):
            if not turn.given:
                labels.append(f"{turn.act}")
                numbers.append(int(name))
                decisions.append(decision)
            if done % 100 == 0 or done == len(turns):
                progress(done / len(turns))
        return cls(tagger.model.acts, labels, np.array(numbers), decisions, deadline_ms)

    def timely(self) -> Array:
        """Say which answers came in time."""
        return np.array([d.elapsed_ms <= (self.deadline_ms or np.inf) for d in self.decisions])

    def right(self) -> Array:
        """Say which answers were right and in time. Under an inner node, any leaf is right."""
        pairs = zip(self.decisions, self.labels, strict=True)
        right: Array = np.array([d.act in self.acts.under(label) for d, label in pairs])
        return right & self.timely()

    def by_act(self) -> dict[str, metrics.ActScore]:
        """Score each leaf that is among the labels or the answers."""
        answers = np.where(self.timely(), [d.act for d in self.decisions], _LATE)
        truth = np.where(self.right(), answers, self.labels)
        leaves = sorted({*truth.tolist(), *answers.tolist()} - {_LATE, *self.acts.branches})
        return metrics.by_act(truth.tolist(), answers.tolist(), leaves)

    def summary(self) -> Summary:
        """Measure the run."""
        right, decisions = self.right(), self.decisions
        times = [decision.elapsed_ms for decision in decisions]
        timed = self.deadline_ms is not None
        pairs = zip(decisions, self.labels, strict=True)
        covered = [bool({*d.candidates} & {*self.acts.under(label)}) for d, label in pairs]
        return Summary(
            n=len(right),
            accuracy=float(right.mean()),
            interval=metrics.interval(right, self.dialogue),
            macro_f1=float(np.mean([score.f1 for score in self.by_act().values()] or 0)),
            ece=metrics.calibration_error(np.array([d.confidence for d in decisions]), right),
            coverage=float(np.mean(covered)),
            mean_candidates=float(np.mean([len(decision.candidates) for decision in decisions])),
            on_time=float(self.timely().mean()) if timed else None,
            p50_ms=float(np.median(times)) if timed else None,
            p99_ms=float(np.percentile(times, 99)) if timed else None,
        )


def check_acts(acts: Acts, dialogues: Dialogues) -> None:
    """Raise InputError if a model knows none of a corpus's acts."""
    labels = {turn.act for dialogue in dialogues for turn in dialogue if not turn.given}
    if not labels & {*acts.leaves, *acts.branches}:
        raise InputError(
            f"the corpus has acts such as {min(map(str, labels))!r}, and the model has none of "
            f"them, only: {', '.join(acts.leaves)}; train a model on this corpus"
        )


def evaluate(
    model: str | Path,
    dialogues: Dialogues,
    *,
    agents: Sequence[str] | None = None,
    deadline_ms: float | None = None,
    policy: str = "cascade",
    parser: str | None = None,
    offline: bool = False,
    steps: Steps = silently,
) -> Report:
    """Score a line-up, and then each of its agents alone, with no fallback to stand in for it."""
    lineup = Lineup(catalogue.find(model), agents)
    check_acts(lineup.model.acts, dialogues)
    if deadline_ms is not None:
        check_deadline(deadline_ms, offline)

    def run(names: Sequence[str], offline: bool = False) -> Run:
        if deadline_ms is None:
            tagger = BatchTagger(model, agents=names, policy=policy, parser=parser, offline=offline)
            return Run.of(tagger, dialogues, steps=steps)
        fallback = len(names) > 1 or names[0] == "tbl"
        with Recognizer(
            model, agents=names, policy=policy, parser=parser, fallback=fallback
        ) as live:
            return Run.of(live, dialogues, deadline_ms, steps)

    names = list(dict.fromkeys(agents or lineup.agents))
    together = run(names, offline)
    alone = {name: run([name]) if len(names) > 1 or offline else together for name in names}
    summary = together.summary()
    return Report(
        **{field: getattr(summary, field) for field in summary.__struct_fields__},
        dialogues=len(dialogues),
        agents={plugin_name(name) or name: each.summary() for name, each in alone.items()},
        acts=together.by_act(),
        reasons=dict(Counter(d.reason for d in together.decisions).most_common()),
    )
