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

from uptake.bus.errors import BusError
from uptake.bus.link import Ticket

_FD_SETSIZE = 1024


def require_unix() -> None:
    """Raise BusError on a system whose pipes and sockets can't be waited on together."""
    if os.name != "posix":
        raise BusError("the bus needs Unix sockets; on Windows use WSL, or tag without a deadline")


class Source(Protocol):
    """Sockets that whoever waits on them drains: a hub, or a client's connections."""

    descriptors: list[int]
    closed: bool

    def drain(self, own: Ticket | None = None) -> None:
        """Take in whatever has arrived, and wake every caller with news, but for `own`."""


class Wakeup:
    """A pipe by which another thread ends this one's wait."""

    def __init__(self) -> None:
        require_unix()
        self.descriptor, self._button = os.pipe()
        os.set_blocking(self._button, False)
        for descriptor in (self.descriptor, self._button):
            weakref.finalize(self, os.close, descriptor).atexit = False

    def ring(self) -> None:
        with suppress(BlockingIOError):  # a full pipe is ringing already
            os.write(self._button, b".")

    def answer(self) -> None:
        """Stop the ringing. Call it only when the descriptor is readable."""
        os.read(self.descriptor, 4096)


class ThreadWaiter(threading.local):
    """Blocks the calling thread. Each thread sees its own doorbell."""

    def __init__(self, hub: Source) -> None:
        self._hub = hub
        self._bell = Wakeup()
        self.wake = self._bell.ring

    def wait(self, ticket: Ticket, until: float) -> None:
        """Return when the ticket has an outcome, or at `until` on the monotonic clock."""
        hub, bell = self._hub, self._bell.descriptor
        while not (ticket.outcomes or hub.closed) and (left := until - time.monotonic()) > 0:
            if bell in readable([*hub.descriptors, bell], left):
                self._bell.answer()
            hub.drain(ticket)


def wait_for_news(hub: Source, seconds: float) -> None:
    """Take in the next message, waiting at most this long for it."""
    readable(hub.descriptors, seconds)
    hub.drain()


def readable(descriptors: list[int], seconds: float) -> list[int]:
    """Wait at most this long. Only select times to the microsecond, and only low descriptors."""
    if max(descriptors) < _FD_SETSIZE:
        with suppress(OSError):  # the hub was closed under us
            return select.select(descriptors, (), (), seconds)[0]
        return []
    poller = select.poll()
    for descriptor in descriptors:
        poller.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poller.poll(int(seconds * 1000))]


class LoopWaiter:
    """Suspends a task. A loop watches the hub's descriptor while any of its tasks waits."""

    def __init__(self, hub: Source) -> None:
        self._hub = hub
        self._waiting: Counter[asyncio.AbstractEventLoop] = Counter()

    @contextmanager
    def ticket(self) -> Iterator[tuple[Ticket, asyncio.Event]]:
        """Make a ticket, and the event that its outcomes set."""
        loop, news = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # a late reply may outlive the loop
                loop.call_soon_threadsafe(news.set)

        if not self._waiting[loop]:
            for descriptor in self._hub.descriptors:
                loop.add_reader(descriptor, self._hub.drain)
        self._waiting[loop] += 1
        try:
            yield Ticket(wake), news
        finally:
            self._waiting[loop] -= 1
            if not self._waiting[loop]:
                del self._waiting[loop]
                for descriptor in self._hub.descriptors:
                    loop.remove_reader(descriptor)

    async def wait(self, ticket: Ticket, news: asyncio.Event, until: float) -> None:
        """Return when the ticket may have an outcome, or at `until` on the monotonic clock."""
        news.clear()
        if ticket.outcomes:
            return
        # A loop rounds its timers up to the millisecond, so the last one is spent yielding.
        left = until - time.monotonic() - 0.001
        if left > 0:
            timer = asyncio.get_running_loop().call_later(left, news.set)
            try:
                await news.wait()
            finally:
                timer.cancel()
        else:
            await asyncio.sleep(0)
        self._hub.drain(ticket)
