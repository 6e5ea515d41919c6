"""Starts the actors, restarts the dead and the hung, warms caches in idle time, and ends it all."""

import itertools
import os
import threading
from dataclasses import dataclass
from time import monotonic

import zmq

from uptake.bus.errors import BusError
from uptake.bus.hosts import Host, ProcessHost, ThreadHost
from uptake.bus.hub import Hub, logger
from uptake.bus.link import Link
from uptake.bus.messages import Stop
from uptake.bus.values import History

TICK_S = 0.2  # a tick can hold the GIL for a good part of a 1 ms deadline, so they are few
START_S = 120.0
_LONGEST_PAUSE_S = 30.0
_WARM_QUEUE = 256


@dataclass(frozen=True)
class Health:
    """How one actor is doing. `pid` is None for a thread, and for a worker that is down."""

    ready: bool
    restarts: int
    pid: int | None


@dataclass
class _Charge:
    link: Link
    host: Host | None = None
    connected: bool = False
    started: float = 0.0
    pause: float = 0.0
    due: float = 0.0
    restarts: int = 0


class Supervisor:
    """One thread that owns every actor's life, so that none outlives it."""

    def __init__(self, hub: Hub, patience_s: float) -> None:
        """Start the actors and block until all are ready. Raises BusError if one can't start."""
        self._hub, self._patience = hub, patience_s
        self._charges = {name: _Charge(link) for name, link in hub.links.items()}
        self._lives = itertools.count(1)
        self._warms = any(link.cached for link in hub.links.values())
        self._cold: dict[int, History] = {}
        self._closing, self._started = threading.Event(), threading.Event()
        self._failure: str | None = None
        self._left_behind = False
        self._pid = os.getpid()
        self._thread = threading.Thread(target=self._run, name="uptake-supervisor", daemon=True)
        self._thread.start()
        try:
            self._started.wait()
            if self._failure:
                raise BusError(self._failure)
        except BaseException:
            self.close()
            raise

    def health(self) -> dict[str, Health]:
        """Report on each actor."""
        return {
            name: Health(charge.link.ready, charge.restarts, getattr(charge.host, "pid", None))
            for name, charge in self._charges.items()
        }

    def warm_later(self, dialogue: int, history: History) -> None:
        """Note a dialogue's newest history, to be cached when actors are idle."""
        if self._warms and len(self._cold) < _WARM_QUEUE:
            self._cold[dialogue] = history

    def warm_now(self) -> bool:
        """Hand waiting histories to idle actors. Says whether none is left."""
        with self._hub.lock:
            for dialogue in list(self._cold):
                history = self._cold.pop(dialogue)
                if not self._hub.warm(history):
                    self._cold.setdefault(dialogue, history)
                    return False
        return True

    def close(self) -> None:
        """Stop every actor, and block until they have gone."""
        if os.getpid() == self._pid:  # a forked child must leave its parent's actors alone
            self._closing.set()
            if threading.current_thread() is not self._thread:
                self._thread.join()

    def _run(self) -> None:
        try:
            while not self._failure:
                self._hub.drain()
                for charge in self._charges.values():
                    self._check(charge, monotonic())
                if all(charge.connected for charge in self._charges.values()):
                    self._started.set()
                self.warm_now()
                if self._closing.wait(TICK_S if self._started.is_set() else 0.002):
                    break
        finally:
            self._shut_down()

    def _check(self, charge: _Charge, now: float) -> None:
        if charge.host:
            if charge.link.ready and not charge.connected:
                charge.connected = True
                charge.host.connected()
            problem = self._problem(charge.link, charge.host, now)
        else:
            problem = self._start(charge, now) if now >= charge.due else None
        if not problem:
            return
        if not self._started.is_set():
            self._failure = problem
            return
        # An actor that keeps failing is restarted ever less often.
        lasted = now - charge.started > _LONGEST_PAUSE_S
        charge.pause = TICK_S if lasted else min(2 * charge.pause + TICK_S, _LONGEST_PAUSE_S)
        logger.warning("%s; restarting it in %.1f s", problem, charge.pause)
        self._stop(charge)
        charge.due = now + charge.pause
        charge.restarts += 1

    def _problem(self, link: Link, host: Host, now: float) -> str | None:
        with self._hub.lock:
            silent = link.silent_for(now)
        if link.failure:
            return link.failure
        if not host.alive():
            return f"{link.spec.name} died"
        if silent > (self._patience if link.ready else START_S):
            return f"{link.spec.name} has not answered for {silent:.1f} s"
        return None

    def _start(self, charge: _Charge, now: float) -> str | None:
        hub, link = self._hub, charge.link
        # ZeroMQ ignores a routing id that it has seen, so each life gets its own.
        identity = f"life-{next(self._lives)}".encode()
        charge.started, charge.connected = now, False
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
                host.connected()
            return f"{link.spec.name} could not start: {error}"
        charge.host = host
        return None

    def _stop(self, charge: _Charge) -> None:
        hub, host, charge.host = self._hub, charge.host, None
        hub.abandon(charge.link)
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
            for charge in self._charges.values():
                self._stop(charge)
            with self._hub.lock:
                self._hub.closed = True
                self._hub.socket.close()
            if not self._left_behind:  # a hung thread's open socket would make this hang
                self._hub.context.term()
        finally:
            self._started.set()
