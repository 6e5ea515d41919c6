"""A server's statistics, for its status report. They hold none of the speakers' words."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from functools import partial
from time import monotonic

import numpy as np

from uptake.bus.values import Decision
from uptake.service.protocol import AgentReport

_LATEST = 2000


class Statistics:
    """Counts a server's decisions and votes since its start, and keeps their latest times."""

    def __init__(self) -> None:
        self.started = monotonic()
        self.reasons: Counter[str] = Counter()
        self.times: deque[float] = deque(maxlen=_LATEST)
        self._votes: Counter[str] = Counter()
        self._missed: Counter[str] = Counter()
        self._times: dict[str, deque[float]] = defaultdict(partial(deque, maxlen=_LATEST))

    def add(self, decision: Decision) -> None:
        """Count a decision."""
        self.reasons[decision.reason] += 1
        self.times.append(decision.elapsed_ms)
        for vote in decision.votes:
            self._votes[vote.agent] += 1
            self._times[vote.agent].append(vote.elapsed_ms)
        for agent in decision.missed:
            self._missed[agent] += 1

    def agent(self, name: str, replicas: int, pooled: bool) -> AgentReport:
        """StatusReport on one agent."""
        times = percentiles(self._times[name])
        return AgentReport(replicas, pooled, self._votes[name], self._missed[name], *times)


def percentiles(times: Iterable[float]) -> tuple[float | None, float | None]:
    """Give the median and the 99th percentile."""
    if not (listed := list(times)):
        return None, None
    median, tail = np.percentile(listed, [50, 99]).tolist()
    return median, tail
