"""Load a server with Poisson arrivals: python -m scripts.benchmarks.service DATA. Linux only.

Each request is a turn of a test dialogue with its 8 earlier turns, and is timed from when it
was due. The load generator shares the machine.
"""

import asyncio
import gc
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Annotated

import msgspec
import numpy as np
import typer
import zmq
from msgspec.structs import replace

import uptake
from scripts.mail.dovecot import free_port
from scripts.report import table
from uptake.agents.training.examples import turns
from uptake.bus.messages import encode
from uptake.evaluation import poisson
from uptake.service.protocol import Tag

UPTAKE = Path(sys.executable).with_name("uptake")
LIMIT_S = 0.01
CORPORA = {"Calls to a machine (dstc2)": "dstc2", "Meetings (MRDA)": "mrda"}
_GRACE_S = 1.0


class Reply(msgspec.Struct, gc=False):
    """As much of a reply as the generator reads."""

    type: str
    id: int
    reason: str = ""


_read = msgspec.msgpack.Decoder(tuple[int, Reply]).decode


class Bus:
    """Requests over one DEALER socket."""

    def __init__(self, address: str, requests: list[Tag]) -> None:
        self._socket = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.linger = self._socket.sndhwm = self._socket.rcvhwm = 0
        self._socket.connect(address)
        self._requests, self.descriptors = requests, [self._socket.fileno()]
        self._first = 0
        self.reasons: list[str] = []

    def prepare(self, count: int) -> list[bytes]:
        """Encode a trial's requests beforehand."""
        self._first, self.reasons = self._first + 10**7, []
        each = (self._requests[n % len(self._requests)] for n in range(count))
        return [encode(replace(r, id=self._first + n)) for n, r in enumerate(each)]

    def send(self, _: int, frame: bytes) -> None:
        """Send one."""
        self._socket.send(frame)

    def answered(self, _: list[int]) -> Iterator[tuple[int, bool]]:
        """Yield the numbers of the requests that have replies, and whether each was served."""
        while self._socket.get(15) & 1:  # EVENTS and POLLIN, as plain integers
            reply = _read(self._socket.recv())[1]
            if reply.id >= self._first:
                self.reasons.append(reply.reason or "refused")
                yield reply.id - self._first, reply.type == "decision"


class Http:
    """Requests over 64 connections that are kept alive."""

    def __init__(self, port: int, requests: list[Tag]) -> None:
        self._port, self._requests = port, requests

    def prepare(self, count: int) -> list[bytes]:
        """Encode a trial's requests beforehand, and connect."""
        self._free = deque(socket.create_connection(("127.0.0.1", self._port)) for _ in range(64))
        self._busy, self._queue = {}, deque()
        self.descriptors = [each.fileno() for each in self._free]
        head = b"POST / HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\n"
        head += b"content-length: %d\r\n\r\n%b"
        bodies = [msgspec.json.encode(each) for each in self._requests[:count]]
        return [head % (len(b := bodies[n % len(bodies)]), b) for n in range(count)]

    def send(self, number: int, frame: bytes) -> None:
        """Send one, or queue it until a connection is free."""
        if not self._free:
            self._queue.append((number, frame))
            return
        (line := self._free.pop()).sendall(frame)
        self._busy[line.fileno()] = line, number

    def answered(self, ready: list[int]) -> Iterator[tuple[int, bool]]:
        """Yield the requests whose bodies have come."""
        for descriptor in ready:
            line, number = self._busy[descriptor]
            if (data := line.recv(65536)).endswith(b"}"):
                self._free.append(line)
                yield number, b"confidence" in data
                if self._queue:
                    self.send(*self._queue.popleft())


def requests_of(corpus: Path) -> list[Tag]:
    """Make the requests that clients would send, whose histories have their acts."""
    tagger, heard = uptake.BatchTagger(agents=["tbl"]), []
    for dialogue in uptake.Corpus(corpus).split("test"):
        decisions = tagger.tag(("", turn) for turn in dialogue)
        heard.append([replace(t, act=d.act) for t, d in zip(dialogue, decisions, strict=True)])
    return [Tag(0, replace(turn, act=None), past) for turn, past in turns(heard)]


def trial(client: Bus | Http, rate: float, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Give each request's seconds from when it was due, and whether it was served."""
    due = poisson.arrivals(rate, seconds).tolist()
    frames, times, served = client.prepare(len(due)), [np.inf] * len(due), [False] * len(due)
    sent = done = 0
    gc.disable()
    start = perf_counter()
    while done < len(due) and (now := perf_counter() - start) < due[-1] + _GRACE_S:
        while sent < len(due) and due[sent] <= now:
            client.send(sent, frames[sent])
            sent += 1
        pause = due[sent] - now if sent < len(due) else 0.001
        ready = select.select(client.descriptors, (), (), max(pause, 0.0002))[0]
        for number, ok in client.answered(ready):
            times[number], served[number] = perf_counter() - start - due[number], ok
            done += 1
    gc.enable()
    time.sleep(0.3)
    return np.array(times), np.array(served)


def tail(client: Bus | Http, rate: float, seconds: float) -> float:
    """Give the 99th percentile, in which a refusal counts as never answered."""
    times, served = trial(client, rate, seconds)
    p99 = float(np.quantile(np.where(served, times, 1e3), 0.99, method="higher"))
    print(f"{type(client).__name__} {rate:,.0f}/s: p99 {1000 * p99:.1f} ms", file=sys.stderr)
    return p99


@contextmanager
def running(*command: object) -> Iterator[subprocess.Popen[str]]:
    """Run a server."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(*options: str) -> Iterator[tuple[str, int]]:
    """Run `uptake serve`, and give its address and process id."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running(UPTAKE, "serve", "--address", f"ipc://{folder}/bus", *options) as process,
    ):
        yield process.stdout.readline().strip(), process.pid


def rates(data: Path) -> Iterator[list[object]]:
    """Find the highest rate at which the median of three trials has p99 under 10 ms."""

    def highest(client: Bus | Http, start: float) -> float:
        trial(client, 500, 1)
        return poisson.highest_rate(
            lambda rate: np.median([tail(client, rate, 2) for _ in range(3)]) < LIMIT_S, start
        )

    for name, corpus in CORPORA.items():
        requests, port = requests_of(data / corpus), free_port()
        peer = "uvicorn", "scripts.benchmarks.http_peer:app", "--port", port, "--no-access-log"
        with running(sys.executable, "-m", *peer, "--log-level", "error"):
            for _ in range(200):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            http = highest(Http(port, requests), 1500)
        with serving("--agents", "tbl,compact") as (address, _):
            bus = highest(Bus(address, requests), 10_000)
        yield [name, f"{bus:,.0f}", f"{http:,.0f}", f"{bus / http:.1f}"]


def overload(data: Path) -> Iterator[list[object]]:
    """Raise the load on a server with every agent, and lower it again."""
    with serving() as (address, pid):
        client = Bus(address, requests_of(data / "mrda"))
        for rate in (50, 2000, 8000, 25_000, 25_000, 50):
            times, served = trial(client, rate, 4)
            status = Path(f"/proc/{pid}/status").read_text()
            yield [
                f"{rate:,}",
                f"{np.mean(np.array(client.reasons) == 'no_time'):.0%}",
                f"{1 - served.mean():.0%}",
                f"{1000 * np.percentile(times[served], 99):.1f}",
                f"{1000 * np.median(times[~served]):.1f}" if not served.all() else "",
                int(status.split("VmRSS:")[1].split()[0]) // 1000,
            ]


def event_loop(data: Path) -> Iterator[list[object]]:
    """Time every callback that the loop runs while `atag` is called."""
    held: list[float] = []
    meeting = uptake.Corpus(data / "mrda").split("test")[0]
    run = asyncio.Handle._run

    def timed(handle: asyncio.Handle) -> None:
        start = perf_counter()
        run(handle)
        held.append(perf_counter() - start)

    async def talk(make: Callable[[], uptake.Dialogue]) -> None:
        dialogue = make()
        for turn in meeting[:1500]:
            await dialogue.atag(turn.text, turn.speaker)
            await asyncio.sleep(0.003)

    asyncio.Handle._run = timed
    with serving() as (address, _), uptake.Recognizer() as own, uptake.connect(address) as client:
        for name, recognizer in (("`Recognizer`", own), ("`connect`", client)):
            held.clear()
            asyncio.run(talk(recognizer.dialogue))
            yield [name, *(f"{1000 * t:.2f}" for t in np.percentile(held, [50, 99]))]
    asyncio.Handle._run = run


PARTS = {
    "rates": (rates, ["Requests a second", "`uptake serve`", "FastAPI", "Ratio"]),
    "overload": (
        overload,
        [
            "Offered a second",
            "No time for a slow agent",
            "Refused",
            "p99 of the served, ms",
            "Median refusal, ms",
            "MB",
        ],
    ),
    "loop": (event_loop, ["", "Median hold, ms", "p99"]),
}


def main(
    data: Path, parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None
) -> None:
    """Run these parts, or all of them."""
    for part in parts or PARTS:
        measure, headers = PARTS[part]
        table(part, headers, measure(data))


if __name__ == "__main__":
    typer.run(main)
