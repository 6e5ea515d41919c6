"""The main program of a worker process. It runs one actor until its parent process ends.

Its argument is the folder of its socket, which it removes once it has connected. Nothing else can
then connect, and a parent that is killed leaves no file behind.
"""

import ctypes
import gc
import os
import shutil
import signal
import sys
import threading
from functools import partial
from typing import NoReturn

import msgspec
import zmq

from uptake.bus.actor import StageActor
from uptake.bus.pipeline import StageSpec

_PR_SET_PDEATHSIG = 1


def main(folder: str) -> None:
    """Read the endpoint, identity and stages from standard input, and serve until it closes."""
    if not (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        _leave_with_parent(folder)
    endpoint, identity, specs = msgspec.json.decode(line, type=tuple[str, bytes, list[StageSpec]])
    threading.Thread(target=_leave_with_parent, args=[folder], daemon=True).start()
    connected = partial(_after_connecting, folder)
    actor = StageActor.start(zmq.Context(), endpoint, identity, specs, connected, _tidy_memory)
    actor.actor_stopped.wait()
    os._exit(1)


def _after_connecting(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform == "linux":
        # This ends a worker even when a stage spins in C and never lets go of the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _tidy_memory() -> None:
    """Put the loaded stages out of the collector's reach, and give back what loading them used."""
    gc.freeze()  # a full collection over spaCy's objects takes 60 ms
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it
        trim(0)


def _leave_with_parent(folder: str) -> NoReturn:
    sys.stdin.buffer.read()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
