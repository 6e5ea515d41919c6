"""A trial: one line-up hears a corpus over the bus, one turn at a time, by the caller's clock."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from msgspec import Struct

from uptake.agents.learner import Array, Dialogues
from uptake.agents.training.examples import Progress
from uptake.bus.hub import logger
from uptake.bus.values import Decision
from uptake.evaluation.replay import replay
from uptake.recognition.recognizer import Recognizer

AMPLE_MS = 3000.0
"""How long an entrant alone may take over one utterance before it counts as hung."""

_WARM_UP, _WARM_UP_S = 40, 2.0
_MOST_RESTARTS, _MOST_IN_A_ROW = 6, 2
_RESTART_S = 60.0


class Trial(Struct, frozen=True):
    """Each list has an entry for each scored utterance that was put to the line-up.

    An act is a number in the model's acts, or -1 for no answer. `scores` are an entrant's own, as
    float32, with a row of NaN where it gave none.
    """

    acts: list[int] = []
    confidences: list[float] = []
    times_ms: list[float] = []
    scores: bytes = b""
    cpu_ms: float = 0.0
    memory_mb: float = 0.0
    problem: str | None = None

    def padded(self, count: int) -> tuple[Array, Array, Array]:
        """Give acts, confidences and times for a whole corpus. What wasn't heard has no answer."""
        more = count - len(self.acts)
        return (
            np.array(self.acts + [-1] * more),
            np.array(self.confidences + [0.0] * more),
            np.array(self.times_ms + [np.inf] * more),
        )

    def votes(self, count: int, acts: int) -> Array:
        """Give an entrant's scores for a whole corpus."""
        rows = np.frombuffer(self.scores, np.float32).reshape(-1, acts)
        return np.vstack([rows, np.full((count - len(rows), acts), np.nan, np.float32)])


def alone(model: str, source: str, ample_ms: float = AMPLE_MS) -> Recognizer:
    """Start one entrant in a process, with no other beside it and none to stand in for it."""
    return Recognizer(
        model,
        agents=[source],
        placement="process",
        fallback=False,
        patience_s=0.2 + ample_ms / 5000,
    )


def warm_up(recognizer: Recognizer, dialogues: Dialogues, deadline_ms: float) -> None:
    """Run a few turns of other dialogues, since an agent's first calls are slow."""
    turns = [(str(n), turn) for n, dialogue in enumerate(dialogues[:_WARM_UP]) for turn in dialogue]
    until = time.monotonic() + _WARM_UP_S
    for _ in replay(recognizer, turns[:_WARM_UP], deadline_ms):
        if time.monotonic() > until:
            break


def run(
    recognizer: Recognizer,
    dialogues: Dialogues,
    deadline_ms: float,
    progress: Progress,
    *,
    solo: bool = False,
    budget: tuple[float, float] = (np.inf, 0.0),
) -> Trial:
    """Replay the dialogues, with empty caches.

    A `solo` entrant that dies is waited for, a few times. After the seconds in `budget`, the trial
    ends if no answer has come within its milliseconds.
    """
    turns = [(str(number), turn) for number, each in enumerate(dialogues) for turn in each]
    decisions: list[Decision] = []
    with _problems() as problems:
        _wait_until_ready(recognizer)
        recognizer.forget()
        meter, started, quickest, losses = _Meter(recognizer, solo), time.monotonic(), np.inf, [0]
        for done, ((_, turn), decision) in enumerate(
            zip(turns, replay(recognizer, turns, deadline_ms), strict=True), 1
        ):
            if turn.given:
                continue
            decisions.append(decision)
            if decision.votes:
                quickest = min(quickest, decision.elapsed_ms)
            elif solo and _has_fallen(recognizer, decision):
                losses.append(len(decisions))
                recent = losses[-_MOST_IN_A_ROW - 1 :]
                stuck = len(recent) > _MOST_IN_A_ROW and recent[-1] - recent[0] == _MOST_IN_A_ROW
                if stuck or len(losses) > _MOST_RESTARTS or not _wait_until_ready(recognizer):
                    problems.append(f"it was retired after {len(decisions):,} utterances")
                    break
                meter.read()
            if done % 50 == 0:
                progress(done / len(turns))
                meter.read()
            if time.monotonic() - started > budget[0] and quickest > budget[1]:
                problems.append(f"it was stopped after {len(decisions):,} utterances, as too slow")
                break
        meter.read()
    progress(1.0)
    leaves = recognizer.model.acts.leaves
    return Trial(
        [-1 if d.reason == "no_vote" else leaves.index(d.act) for d in decisions],
        [decision.confidence for decision in decisions],
        [decision.elapsed_ms for decision in decisions],
        _own_scores(recognizer, decisions) if solo else b"",
        1000 * meter.cpu_s / len(decisions),
        meter.peak_mb,
        "; ".join(dict.fromkeys([*problems[:1], *problems[-1:]])) or None,
    )


def _own_scores(recognizer: Recognizer, decisions: Sequence[Decision]) -> bytes:
    """Undo the temperature, to get the entrant's vote back from each decision."""
    (name,) = recognizer.agents
    weight = recognizer.model.pool.blend([name]).weights.get(name, 1.0)
    odds = np.array([decision.odds for decision in decisions])
    scores = np.log(np.maximum(odds / odds.max(1, keepdims=True), 1e-300)) / weight
    scores[[not decision.votes for decision in decisions]] = np.nan
    data: bytes = scores.astype(np.float32).tobytes()
    return data


def _has_fallen(recognizer: Recognizer, decision: Decision) -> bool:
    """Tell a dead or hung worker from an agent that only raised or talked nonsense."""
    links = recognizer.referee.hub.links.values()
    return decision.reason != "empty" and any(link.jobs or not link.ready for link in links)


def _wait_until_ready(recognizer: Recognizer) -> bool:
    until, hub = time.monotonic() + _RESTART_S, recognizer.referee.hub
    while not all(link.ready and not link.jobs for link in hub.links.values()):
        if time.monotonic() > until:
            return False
        time.sleep(0.01)
        hub.drain()
    return True


class _Meter:
    """CPU time and peak memory of the workers, and of this process unless it only keeps time."""

    def __init__(self, recognizer: Recognizer, solo: bool) -> None:
        self._recognizer, self._own = recognizer, [] if solo else [os.getpid()]
        self._first: dict[int, float] = {}
        self._last: dict[int, float] = {}
        self.peak_mb = 0.0
        self.read()

    @property
    def cpu_s(self) -> float:
        return sum(self._last[pid] - first for pid, first in self._first.items())

    def read(self) -> None:
        memory = 0
        for pid in (
            *self._own,
            *(each.pid for each in self._recognizer.health().values() if each.pid),
        ):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                self._last[pid] = sum(process.cpu_times()[:2])
                self._first.setdefault(pid, self._last[pid])
                memory += process.memory_info().rss
        self.peak_mb = max(self.peak_mb, memory / 1e6)


@contextmanager
def _problems() -> Iterator[list[str]]:
    """Gather what the bus logs."""
    problems: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        problems.append(
            record.getMessage().split("; restarting")[0].replace(", and is not reported again", "")
        )
        return False

    logger.addFilter(note)
    try:
        yield problems
    finally:
        logger.removeFilter(note)
