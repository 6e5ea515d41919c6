"""Wait for outcomes on a ticket, from a thread or from an event loop."""

import asyncio
import os
import select
import threading
import time
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from uptake.bus.link import Ticket
from uptake.bus.system import require_unix

_FD_SETSIZE = 1024


class Drainable(Protocol):
    """Sockets that are read by whoever waits on them: a hub, or a client's connections."""

    descriptors: list[int]
    closed: bool

    def drain(self, own: Ticket | None = None) -> None:
        """Read whatever has arrived, and wake each caller that got an outcome, except `own`."""


class Wakeup:
    """A pipe that one thread writes to, to end another thread's wait in `select`."""

    def __init__(self) -> None:
        require_unix()
        self.descriptor, self._writer = os.pipe()
        os.set_blocking(self._writer, False)
        for descriptor in (self.descriptor, self._writer):
            weakref.finalize(self, os.close, descriptor).atexit = False

    def set(self) -> None:
        """Make the descriptor readable."""
        with suppress(BlockingIOError):  # a full pipe is readable already
            os.write(self._writer, b".")

    def clear(self) -> None:
        """Empty the pipe. Call it only when the descriptor is readable."""
        os.read(self.descriptor, 4096)


class ThreadWaiter(threading.local):
    """Waits by blocking the calling thread. Each thread has its own `wake`."""

    def __init__(self, source: Drainable) -> None:
        self._source = source
        self._wakeup = Wakeup()
        self.wake = self._wakeup.set

    def wait(self, ticket: Ticket, until: float) -> None:
        """Return when the ticket has an outcome, or at `until` on the monotonic clock."""
        source, wakeup = self._source, self._wakeup.descriptor
        while not (ticket.outcomes or source.closed) and (left := until - time.monotonic()) > 0:
            if wakeup in readable([*source.descriptors, wakeup], left):
                self._wakeup.clear()
            source.drain(ticket)


def wait_for_message(source: Drainable, seconds: float) -> None:
    """Read the next message, waiting at most this long for it."""
    readable(source.descriptors, seconds)
    source.drain()


def readable(descriptors: list[int], seconds: float) -> list[int]:
    """Wait at most this long for a descriptor to be readable, and list those that are.

    `select` keeps time to the microsecond but takes only low descriptors, so `poll` does the rest.
    """
    if max(descriptors) < _FD_SETSIZE:
        with suppress(OSError):  # another thread closed the sockets
            return select.select(descriptors, (), (), seconds)[0]
        return []
    poller = select.poll()
    for descriptor in descriptors:
        poller.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poller.poll(int(seconds * 1000))]


class LoopWaiter:
    """Waits by suspending a task. Its loop watches the sockets while any of its tasks waits."""

    def __init__(self, source: Drainable) -> None:
        self._source = source
        self._waiting: Counter[asyncio.AbstractEventLoop] = Counter()

    @contextmanager
    def waiting(self) -> Iterator["WaitingTask"]:
        """Watch the sockets for the running task, until the block ends."""
        loop = asyncio.get_running_loop()
        if not self._waiting[loop]:
            for descriptor in self._source.descriptors:
                loop.add_reader(descriptor, self._source.drain)
        self._waiting[loop] += 1
        try:
            yield WaitingTask(self._source, loop)
        finally:
            self._waiting[loop] -= 1
            if not self._waiting[loop]:
                del self._waiting[loop]
                for descriptor in self._source.descriptors:
                    loop.remove_reader(descriptor)


class WaitingTask:
    """One task's wait for outcomes. It has the same `wake` and `wait` as a ThreadWaiter."""

    def __init__(self, source: Drainable, loop: asyncio.AbstractEventLoop) -> None:
        self._source, self._loop, self._woken = source, loop, asyncio.Event()

    def wake(self) -> None:
        """End the wait, from any thread."""
        with suppress(RuntimeError):  # a late reply may outlive the loop
            self._loop.call_soon_threadsafe(self._woken.set)

    async def wait(self, ticket: Ticket, until: float) -> None:
        """Return when the ticket may have an outcome, or at `until` on the monotonic clock."""
        self._woken.clear()
        if ticket.outcomes:
            return
        # A loop rounds its timers up to the millisecond, so the last one is spent yielding.
        left = until - time.monotonic() - 0.001
        if left > 0:
            timer = self._loop.call_later(left, self._woken.set)
            try:
                await self._woken.wait()
            finally:
                timer.cancel()
        else:
            await asyncio.sleep(0)
        self._source.drain(ticket)
