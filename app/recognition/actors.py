"""A line-up's actors on the bus: which of them start, and which stand by until they are needed."""

from collections.abc import Iterable
from time import monotonic

from uptake.agents.arbiter.arbiter import checked_policy
from uptake.agents.model.lineup import Lineup, Placement
from uptake.bus.events import ActorFailed, Event, OnEvent, StageFailed
from uptake.bus.hub import Hub
from uptake.bus.supervisor import Supervisor
from uptake.bus.waiting import LoopWaiter, ThreadWaiter, wait_for_message

PATIENCE_S = 2.0


class Actors:
    """The hub, the supervisor and the waiters of one line-up, in one process.

    An actor starts at once if the cascade could wake one of its agents. Any other stands by. It
    starts when the caller names the agents, when a policy asks everyone, or when the failure of
    another agent would make the cascade turn to it.
    """

    def __init__(
        self,
        lineup: Lineup,
        placement: Placement,
        patience_s: float,
        report: OnEvent,
        wanted: Iterable[str],
        *,
        strict: bool,
    ) -> None:
        """Begin to start the actors of the `wanted` agents, and return at once."""
        self._lineup, self._placement, self._patience_s = lineup, placement, patience_s
        self._report, self._arbiter, self._failed = report, lineup.arbiter(), frozenset[str]()
        self.hub = Hub(lineup.actors(placement), self._note)
        self.threads, self.loops = ThreadWaiter(self.hub), LoopWaiter(self.hub)
        self.hub.want(wanted)
        self.supervisor = Supervisor(self.hub, patience_s, strict=strict)

    @classmethod
    def start(
        cls,
        lineup: Lineup,
        placement: Placement,
        policy: str,
        report: OnEvent,
        patience_s: float = PATIENCE_S,
        wait: bool = True,
    ) -> "Actors":
        """Start what a policy needs, and block until it is ready. Raises BusError if it fails.

        Without `wait`, that holds only for the fast agents, and the others begin to start.
        """
        everyone = checked_policy(policy) != "cascade" or lineup.named
        wanted = {*(lineup.agents if everyone else lineup.arbiter().reachable())}
        if not isinstance(placement, str):  # whoever places a stage means it to run
            wanted |= {a for a in lineup.agents for s in lineup.stages([a]) if s.name in placement}
        actors = cls(
            lineup, placement, patience_s, report, wanted if wait else lineup.fast, strict=True
        )
        try:
            actors.supervisor.wait_for_start()
        except BaseException:
            actors.close()
            raise
        actors.hub.want(wanted)
        return actors

    def again(self) -> "Actors":
        """Begin to start the same actors for a forked child, and return at once."""
        wanted = set(self._lineup.agents) - set(self.standby)
        options = self._placement, self._patience_s, self._report
        return Actors(self._lineup, *options, wanted, strict=False)

    @property
    def standby(self) -> tuple[str, ...]:
        """List the agents whose actors haven't been needed yet."""
        return tuple(filter(self.hub.stands_by, self._lineup.agents))

    def start_for(self, policy: str) -> None:
        """Begin to start any actors that a policy needs and that stand by."""
        if policy != "cascade":
            self.hub.want(self._lineup.agents)

    def wait_until_idle(self, timeout_s: float) -> bool:
        """Wait until every started actor is ready and owes no reply. Says whether that came."""
        until = monotonic() + timeout_s
        while not (idle := self.hub.idle()) and monotonic() < until and not self.hub.closed:
            wait_for_message(self.hub, 0.005)
        return idle

    def settle(self, timeout_s: float) -> None:
        """Wait until the actors have cached the dialogues' latest turns."""
        until = monotonic() + timeout_s
        while (not self.supervisor.warm_now() or self.hub.warming()) and monotonic() < until:
            wait_for_message(self.hub, 0.002)

    def close(self) -> None:
        """Stop every actor, and block until they have gone."""
        self.supervisor.close()

    def _note(self, event: Event) -> None:
        """Start the agents that the cascade turns to after a fault, and then report it."""
        failed = self._failed
        if isinstance(event, ActorFailed | StageFailed):
            failed = failed.union(event.stages if isinstance(event, ActorFailed) else [event.stage])
        if failed != self._failed:
            self._failed = failed
            self.hub.want(self._arbiter.reachable(failed))
        self._report(event)
