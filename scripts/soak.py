"""Send a million requests while a server's workers are killed and stopped: python -m scripts.soak.

It exits with 1 if a request is lost or answered twice, or if memory or descriptors grow.
"""

import os
import signal
import time
from contextlib import suppress
from random import Random

import msgspec
import numpy as np
import psutil
import typer
import zmq

import uptake
from scripts.benchmarks.service import serving
from scripts.report import table
from uptake.bus.messages import encode
from uptake.service.protocol import Decided, Tag, read_reply

_WORDS: tuple[str, ...] = (
    "yeah",
    "no",
    "well",
    "i",
    "you",
    "it",
    "think",
    "so",
    "what",
    "is",
    "that",
    "the",
)
_WORDS += ("send", "could", "maybe", "stop", "right", "okay", "do", "not")
_OUTSTANDING, _FAULT_S, _SAMPLES = 12, 8.0, 10
_MOST_GROWTH_MB, _MOST_MORE_DESCRIPTORS = 8, 6


def main(requests: int = 1_000_000, seed: int = 0) -> None:
    """Run the soak, with generated text that no cache can hold."""
    rng, answers = Random(seed), np.zeros(requests, np.int32)
    rows, refused, slow_votes, faults, history = [], 0, 0, 0, ()
    with serving() as (address, pid), uptake.connect(address) as control, zmq.Context() as context:
        socket, server = context.socket(zmq.DEALER), psutil.Process(pid)
        socket.linger, socket.rcvtimeo = 0, 5000
        socket.connect(address)
        next_fault = time.monotonic() + _FAULT_S
        with socket, suppress(zmq.Again):
            for number in range(requests + _OUTSTANDING):
                if number < requests:
                    said = uptake.Utterance(" ".join(rng.choices(_WORDS, k=rng.randint(1, 7))))
                    socket.send(encode(Tag(number, said, history)))
                    history = (*history[-3:], msgspec.structs.replace(said, act="statement"))
                if number >= _OUTSTANDING:
                    reply = read_reply(socket.recv())
                    answers[reply.id] += 1
                    refused += not isinstance(reply, Decided)
                    slow_votes += isinstance(reply, Decided) and len(reply.votes) > 2
                if time.monotonic() > next_fault:
                    next_fault += _FAULT_S
                    if workers := [
                        each.pid for each in control.health().values() if each.pid and each.ready
                    ]:
                        os.kill(rng.choice(workers), rng.choice((signal.SIGKILL, signal.SIGSTOP)))
                        faults += 1
                if number % (requests // _SAMPLES) == 0 and number:
                    memory = server.memory_info().rss / 1e6
                    rows.append(
                        (f"{number:,}", faults, slow_votes, round(memory, 1), server.num_fds())
                    )
            while socket.poll(500):
                answers[read_reply(socket.recv()).id] += 1
    table("Soak", ["Requests", "Faults", "Slow votes", "Server, MB", "Descriptors"], rows)
    lost, twice = int((answers == 0).sum()), int((answers > 1).sum())
    print(f"\nLost: {lost}. Answered twice: {twice}. Refused: {refused}.")
    (*_, early_mb, early_fds), (*_, late_mb, late_fds) = rows[2], rows[-1]
    grew = late_mb - early_mb > _MOST_GROWTH_MB or late_fds - early_fds > _MOST_MORE_DESCRIPTORS
    raise typer.Exit(bool(lost or twice or grew))


if __name__ == "__main__":
    typer.run(main)
