"""The supervisor: it starts actors when they are wanted, replaces failed ones, and stops them."""

import itertools
import threading
from dataclasses import dataclass
from time import monotonic

import zmq

from uptake.bus.errors import BusError
from uptake.bus.events import ActorFailed
from uptake.bus.hosts import Host, ProcessHost, ThreadHost
from uptake.bus.hub import Hub
from uptake.bus.link import Link
from uptake.bus.messages import Stop
from uptake.bus.values import History

TICK_S = 0.2  # a tick can hold the GIL for a good part of a 1 ms deadline, so they are few
START_S = 120.0
_STARTING_TICK_S = 0.002
_LONGEST_PAUSE_S = 30.0
_WARM_QUEUE = 256


@dataclass(frozen=True)
class Health:
    """How one actor is doing. `pid` is None for a thread, and for a worker that is down."""

    ready: bool
    restarts: int
    pid: int | None


@dataclass
class _Supervised:
    """One actor's present host, and its record of restarts."""

    link: Link
    host: Host | None = None
    started: float = 0.0
    pause: float = 0.0
    due: float = 0.0
    restarts: int = 0


class Supervisor:
    """Runs one thread that starts and stops every actor, so that none outlives it.

    In idle time, that thread also has the actors cache the dialogues' latest turns.
    """

    def __init__(self, hub: Hub, patience_s: float, *, strict: bool) -> None:
        """Begin to start the actors that the hub wants, and return at once.

        If `strict`, one of them that can't start ends the bus, and `wait_for_start` says why.
        """
        self._hub, self._patience = hub, patience_s
        self._actors = [_Supervised(link) for link in hub.links.values()]
        self._numbers = itertools.count(1)
        self._warms = any(link.cached for link in hub.links.values())
        self._uncached: dict[int, History] = {}
        self._started = threading.Event()
        if not strict:
            self._started.set()
        self._failure: str | None = None
        self._closing = self._left_behind = False
        self._thread = threading.Thread(target=self._run, name="uptake-supervisor", daemon=True)
        self._thread.start()

    def wait_for_start(self) -> None:
        """Block until the first actors are ready. Raises BusError if one can't start."""
        self._started.wait()
        if self._failure:
            raise BusError(self._failure)

    def health(self) -> dict[str, Health]:
        """Report on each actor, except those that still stand by."""
        return {
            each.link.spec.name: Health(
                each.link.ready, each.restarts, getattr(each.host, "pid", None)
            )
            for each in self._actors
            if each.link.wanted
        }

    def warm_later(self, dialogue: int, history: History) -> None:
        """Note a dialogue's newest history, to be cached when the actors are idle."""
        if self._warms and len(self._uncached) < _WARM_QUEUE:
            self._uncached[dialogue] = history

    def warm_now(self) -> bool:
        """Hand the waiting histories to idle actors. Says whether none is left."""
        with self._hub.lock:
            for dialogue in list(self._uncached):
                history = self._uncached.pop(dialogue)
                if not self._hub.warm(history):
                    self._uncached.setdefault(dialogue, history)
                    return False
        return True

    def close(self) -> None:
        """Stop every actor, and block until they have gone."""
        self._closing = True
        self._hub.changed.set()
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        try:
            last = monotonic()
            while not (self._failure or self._closing):
                now = monotonic()
                self._tick(now, overslept=now - last - TICK_S)
                last = now
                self._hub.changed.wait(TICK_S if self._started.is_set() else _STARTING_TICK_S)
                self._hub.changed.clear()
        finally:
            self._shut_down()

    def _tick(self, now: float, overslept: float) -> None:
        """Check each actor that is wanted.

        If this thread has overslept, the process or the machine was suspended, perhaps with the
        actors in it. That time doesn't count as their silence.
        """
        wanted = [actor for actor in self._actors if actor.link.wanted]
        with self._hub.lock:
            for actor in wanted if overslept > TICK_S else ():
                actor.link.excused += overslept
            self._hub.drain()
        for actor in wanted:
            if problem := self._check(actor, now):
                self._replace(actor, problem, now)
        if not self._failure and all(actor.link.ready for actor in wanted):
            self._started.set()
        self.warm_now()

    def _check(self, actor: _Supervised, now: float) -> str | None:
        """Start an actor if that is due, and say what is wrong with it, if anything."""
        link, host = actor.link, actor.host
        if not host:
            return self._start(actor, now) if now >= actor.due else None
        with self._hub.lock:
            silent = link.silent_for(now)
        if link.failure:
            return link.failure
        if not host.alive():
            return f"{link.spec.name} died"
        if silent > (self._patience if link.ready else START_S):
            return f"{link.spec.name} has not answered for {silent:.1f} s"
        return None

    def _replace(self, actor: _Supervised, problem: str, now: float) -> None:
        """Stop a failed actor, and set when to start it again: ever later, if it keeps failing."""
        if not self._started.is_set():
            self._failure = self._failure or problem
            return
        lasted = now - actor.started > _LONGEST_PAUSE_S
        actor.pause = TICK_S if lasted else min(2 * actor.pause + TICK_S, _LONGEST_PAUSE_S)
        stages = tuple(stage.name for stage in actor.link.spec.stages)
        self._hub.report(ActorFailed(stages, problem, actor.pause))
        self._stop(actor)
        actor.due = now + actor.pause
        actor.restarts += 1

    def _start(self, actor: _Supervised, now: float) -> str | None:
        hub, link = self._hub, actor.link
        # ZeroMQ ignores a routing id that it has seen, so each start gets its own.
        identity = f"actor-{next(self._numbers)}".encode()
        actor.started = now
        host = None
        try:
            host = (ThreadHost if link.spec.place == "thread" else ProcessHost)(identity)
            with hub.lock:
                hub.socket.bind(host.endpoint)
                link.reset(identity, now)
                hub.peers[identity] = link
                hub.drain()
            host.start(hub.context, link.spec.stages)
        except (OSError, zmq.ZMQError) as error:
            if host:
                host.remove_socket_file()
            return f"{link.spec.name} could not start: {error}"
        actor.host = host
        return None

    def _stop(self, actor: _Supervised) -> None:
        hub, host, actor.host = self._hub, actor.host, None
        hub.abandon(actor.link)
        if host:
            with hub.lock:
                hub.post(host.identity, Stop())
                hub.drain()
            self._left_behind |= not host.stop()
            with hub.lock:
                hub.socket.unbind(host.endpoint)
                hub.drain()

    def _shut_down(self) -> None:
        if not self._started.is_set():
            self._failure = self._failure or "the bus closed before it had started"
        try:
            for actor in self._actors:
                self._stop(actor)
            with self._hub.lock:
                self._hub.closed = True
                self._hub.socket.close()
            if not self._left_behind:  # a hung thread's open socket would make this hang
                self._hub.context.term()
        finally:
            self._started.set()
