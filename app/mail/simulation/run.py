"""Run simulated dialogues, and score them by what really happened."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from email.utils import parseaddr
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean

from msgspec import Struct

from uptake.agents.model.registry import plugin_name
from uptake.agents.text import words
from uptake.agents.training.examples import Progress, Steps, quiet, silently
from uptake.bus.errors import InputError
from uptake.bus.validation import DEADLINE_MS
from uptake.bus.values import Hypothesis, Utterance
from uptake.grammars.commands import Commands
from uptake.mail.assistant import MailAssistant, model_for
from uptake.mail.boxes.memory import Demo
from uptake.mail.simulation.noise import Channel
from uptake.mail.simulation.user import Outcome, User, UserTurn
from uptake.mail.simulation.wording import ACTS, Habits, Wording, real_wording
from uptake.mail.simulation.world import World, close_enough, items
from uptake.mail.speech import speech
from uptake.recognition.recognizer import Recognizer

TODAY = date(2025, 3, 12)  # fixed, so that a seed gives the same dialogues on any day


@dataclass
class Played:
    """The record of one dialogue.

    A user's turn has its true act, with what was heard as its one hypothesis.
    """

    turns: list[Utterance] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)
    late: list[bool] = field(default_factory=list)
    unwanted_changes: int = 0
    unwanted_marks: int = 0


class Score(Struct, frozen=True, kw_only=True):
    """The figures for some simulated dialogues.

    Successes are shares of the goals, and `mean_turns` counts the user's turns in a dialogue.
    """

    goals: int
    task_success: float
    first_try_success: float
    mean_turns: float
    act_accuracy: float
    deadline_misses: float
    unwanted_changes: int
    unwanted_marks: int
    by_goal: dict[str, float]

    @classmethod
    def of(cls, played: Sequence[Played]) -> "Score":
        """Sum dialogues up."""
        outcomes = [outcome for each in played for outcome in each.outcomes]
        kinds = defaultdict(list)
        for outcome in outcomes:
            kinds[outcome.kind].append(outcome.met)
        return cls(
            goals=len(outcomes),
            task_success=fmean(outcome.met for outcome in outcomes),
            first_try_success=fmean(outcome.met and not outcome.failures for outcome in outcomes),
            mean_turns=fmean(len(each.right) for each in played),
            act_accuracy=fmean(right for each in played for right in each.right),
            deadline_misses=fmean(late for each in played for late in each.late),
            unwanted_changes=sum(each.unwanted_changes for each in played),
            unwanted_marks=sum(each.unwanted_marks for each in played),
            by_goal={kind: fmean(kinds[kind]) for kind in sorted(kinds)},
        )


class SimulationReport(Score, frozen=True, kw_only=True):
    """The line-up's score, and each agent's alone. `real_wordings` counts those that were read."""

    user: str = "simulated"
    language: str
    dialogues: int
    word_error_rate: float
    seed: int
    real_wordings: int
    agents: dict[str, Score]


class Simulator:
    """Holds dialogues between a language's simulated user and the assistant, under noise.

    `wording` and `demo` replace the language's own.
    """

    def __init__(
        self,
        language: str | Path = "en",
        word_error_rate: float = 0.0,
        data: Path | None = None,
        wording: Wording | None = None,
        demo: Demo | None = None,
    ) -> None:
        self._language, knowledge = language, speech(language).knowledge
        habits, demo = Habits.load(language), demo or Demo.load(language)
        real = real_wording(data, habits, Commands.load(language)) if data else None
        self.wording = wording or Wording(habits, knowledge, real)
        self._owner, self._messages = parseaddr(demo.owner)[1], demo.messages(TODAY)
        self._items = items(demo, self._messages, knowledge)
        texts = [text for each in habits.moves.values() for text in each] + habits.bodies
        texts += [f"{each.sender.partition('<')[0]} {each.subject}" for each in demo.message]
        texts += [piece for item in self._items for piece in item.pieces]
        self._channel = Channel(word_error_rate, words(" ".join(texts)), habits.noise_words)
        self._acceptable = partial(close_enough, noisy=word_error_rate > 0, vetoes=habits.negations)

    def play(
        self,
        recognizer: Recognizer,
        dialogues: int,
        seed: int = 0,
        deadline_ms: float = DEADLINE_MS,
        progress: Progress = quiet,
    ) -> Iterator[Played]:
        """Yield dialogues. Each depends on the seed and its number alone."""
        for number in range(dialogues):
            yield self._dialogue(recognizer, f"{seed} {number}", deadline_ms)
            progress((number + 1) / dialogues)

    def _dialogue(self, recognizer: Recognizer, seed: str, deadline_ms: float) -> Played:
        world, noise = World(self._messages, self._items), Random(f"noise {seed}")
        assistant = MailAssistant(
            world.mailbox,
            language=self._language,
            smtp=world,
            sender=self._owner,
            recognizer=recognizer,
            deadline_ms=deadline_ms,
            today=lambda: TODAY,
        )
        user = User(world, self.wording, Random(seed), TODAY, self._acceptable)
        played, response = Played(outcomes=user.outcomes), assistant.greeting
        talk, under = user.talk(response), recognizer.model.acts.under
        turn = next(talk)
        with suppress(StopIteration):
            while True:
                if response.text:
                    played.turns.append(response.as_turn())
                if response.ended:  # it took something for a goodbye, so the goal in hand is lost
                    if user.goal and not user.leaving:
                        played.outcomes.append(Outcome(user.goal.kind, False, 1))
                    break
                heard = self._channel(turn.text, noise)
                nbest = (Hypothesis(heard),) if heard != turn.text else ()
                played.turns.append(
                    Utterance(
                        turn.text, "user", turn.act, False, nbest, response.state, turn.barges_in
                    )
                )
                before = world.trash(), len(world.sent), world.flags()
                filed = world.filed()
                response = assistant.hear(heard, system_speaking=turn.barges_in)
                self._audit(played, world, user, turn, *before)
                played.unwanted_changes += len(world.filed() - filed)  # no goal files anything
                decisions = [move.decision for move in response.moves if move.decision]
                played.right.append(decisions[0].act in under(turn.act))
                played.late.append(any(each.elapsed_ms > deadline_ms for each in decisions))
                turn = talk.send(response)
        return played

    def _audit(
        self,
        played: Played,
        world: World,
        user: User,
        turn: UserTurn,
        trash: set[str],
        sent: int,
        flags: dict[str, str],
    ) -> None:
        """Count the changes of this turn that the user didn't both set out to make and approve."""
        goal = turn.approves
        deletable = {goal.target.envelope.key} if goal and ACTS[goal.move] == "delete" else set()
        played.unwanted_changes += len(world.trash() - trash - deletable)
        for each in world.sent[sent:]:
            played.unwanted_changes += not (goal and goal.wants_sent(each, self._acceptable))
        marking = user.goal and ACTS[user.goal.move] == "mark" and user.goal.target.envelope.key
        now = world.flags()
        played.unwanted_marks += sum(now[key] != flags[key] for key in flags if key != marking)


def simulate(
    language: str | Path = "en",
    dialogues: int = 200,
    word_error_rate: float = 0.0,
    seed: int = 0,
    *,
    model: str | Path | None = None,
    agents: Sequence[str] | None = None,
    alone: bool = True,
    deadline_ms: float = DEADLINE_MS,
    data: str | Path | None = None,
    steps: Steps = silently,
) -> tuple[SimulationReport, list[Played]]:
    """Score a line-up, and with `alone` each of its agents. Gives the line-up's dialogues too."""
    if dialogues < 1:
        raise InputError(f"there must be at least 1 dialogue, not {dialogues}")
    simulator = Simulator(language, word_error_rate, Path(data) if data else None)
    model = model or model_for(language)

    def play(names: Sequence[str] | None) -> tuple[list[Played], Sequence[str]]:
        with Recognizer(model, agents=names, fallback=names is None or len(names) > 1) as live:
            progress = steps(f"Talking with {', '.join(live.agents)}")
            return list(simulator.play(live, dialogues, seed, deadline_ms, progress)), live.agents

    played, names = play(agents)
    score = Score.of(played)
    each = list(agents or names) if alone and len(names) > 1 else []
    return SimulationReport(
        **{name: getattr(score, name) for name in score.__struct_fields__},
        language=str(language),
        dialogues=dialogues,
        word_error_rate=word_error_rate,
        seed=seed,
        real_wordings=sum(map(len, simulator.wording.real.values())),
        agents={plugin_name(name) or name: Score.of(play([name])[0]) for name in each},
    ), played
