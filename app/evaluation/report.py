"""Evaluate a model on labelled dialogues, in batch or over the bus against a deadline."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import asdict

from uptake.agents.learner import Array, Dialogues
from uptake.agents.model.lineup import Lineup
from uptake.agents.model.model import Model
from uptake.agents.model.registry import plugin_name
from uptake.agents.training.examples import Steps, silently
from uptake.bus.errors import InputError
from uptake.bus.validation import checked_deadline
from uptake.bus.values import Decision
from uptake.evaluation import metrics
from uptake.evaluation.replay import numbered, replay
from uptake.evaluation.scorer import Answers, Scorer, Summary
from uptake.grammars.acts import Acts
from uptake.recognition import catalogue
from uptake.recognition.batch import BatchTagger
from uptake.recognition.recognizer import Recognizer


class Report(Summary, frozen=True, kw_only=True, omit_defaults=True):
    """A line-up's figures, with those of each agent and each act, and the arbiter's reasons."""

    dialogues: int
    agents: dict[str, Summary]
    acts: dict[str, metrics.ActScore]
    reasons: dict[str, int]


class Run:
    """One tagger's decisions on the scored utterances of some dialogues."""

    def __init__(
        self,
        tagger: Recognizer | BatchTagger,
        dialogues: Dialogues,
        deadline_ms: float | None = None,
        steps: Steps = silently,
    ) -> None:
        """Tag the dialogues. No tagger is shown a true act. A Recognizer needs a deadline."""
        turns, progress = numbered(dialogues), steps(f"Tagging with {', '.join(tagger.agents)}")
        if isinstance(tagger, Recognizer):
            made: Iterable[Decision] = replay(tagger, turns, checked_deadline(deadline_ms))
        else:
            made = tagger.tag(turns)
        self.decisions: list[Decision] = []
        for done, ((_, turn), decision) in enumerate(zip(turns, made, strict=True), 1):
            if not turn.given:
                self.decisions.append(decision)
            if done % 100 == 0 or done == len(turns):
                progress(done / len(turns))
        self.scorer, self.answers = Scorer(tagger.model.acts, dialogues), Answers.of(self.decisions)
        self.deadline_ms = deadline_ms

    def right(self) -> Array:
        """Say which answers were right and in time."""
        return self.scorer.right(self.answers, self.deadline_ms)

    def summary(self) -> Summary:
        """Work out the run's figures."""
        candidates = [decision.candidates for decision in self.decisions]
        timed = self.deadline_ms is not None
        return self.scorer.summary(self.answers, self.deadline_ms, candidates, timed=timed)


def check_acts(acts: Acts, dialogues: Dialogues) -> None:
    """Raise InputError if a model knows none of a corpus's acts."""
    labels = {turn.act for dialogue in dialogues for turn in dialogue if not turn.given}
    if not labels & {*acts.leaves, *acts.branches}:
        raise InputError(
            f"the corpus has acts such as {min(map(str, labels))!r}, and the model has none of "
            f"them, only: {', '.join(acts.leaves)}; train a model on this corpus"
        )


def evaluate(
    model: str | Path | Model,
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
    opened = catalogue.find(model)
    everyone = Lineup(opened, agents).agents
    check_acts(opened.acts, dialogues)
    if deadline_ms is not None:
        deadline_ms = checked_deadline(deadline_ms, offline)
    names = list(
        dict.fromkeys(agents.split(",") if isinstance(agents, str) else agents or everyone)
    )

    def run(chosen: Sequence[str] | None, offline: bool = False) -> Run:
        fallback = len(chosen or names) > 1 or (chosen or names)[0] == "tbl"
        if deadline_ms is None:
            tagger = BatchTagger(
                opened,
                agents=chosen,
                policy=policy,
                parser=parser,
                offline=offline,
                fallback=fallback,
            )
            return Run(tagger, dialogues, steps=steps)
        with Recognizer(
            opened, agents=chosen, policy=policy, parser=parser, fallback=fallback
        ) as live:
            return Run(live, dialogues, deadline_ms, steps)

    together = run(agents, offline)
    alone = {name: run([name]) if len(names) > 1 or offline else together for name in names}
    return Report(
        **asdict(together.summary()),
        dialogues=len(dialogues),
        agents={plugin_name(name) or name: each.summary() for name, each in alone.items()},
        acts=together.scorer.by_act(together.answers, deadline_ms),
        reasons=dict(Counter(d.reason for d in together.decisions).most_common()),
    )
