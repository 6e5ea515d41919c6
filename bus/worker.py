"""The main program of a worker process. It runs one actor until its parent process ends."""

import ctypes
import gc
import os
import signal
import sys
import threading

import msgspec
import zmq

from uptake.bus.actor import StageActor
from uptake.bus.pipeline import StageSpec

_PR_SET_PDEATHSIG = 1


def main() -> None:
    """Read the endpoint, identity and stages from standard input, and serve until it closes."""
    if sys.platform == "linux":
        # Reaches a worker even when a stage spins in C and never lets go of the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    endpoint, identity, specs = msgspec.json.decode(
        sys.stdin.buffer.readline(), type=tuple[str, bytes, list[StageSpec]]
    )
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    actor = StageActor.start(zmq.Context(), endpoint, identity, specs, on_ready=_tidy_memory)
    actor.actor_stopped.wait()
    os._exit(1)


def _tidy_memory() -> None:
    """Put the loaded stages out of the collector's reach, and give back what loading them used."""
    gc.freeze()  # a full collection over spaCy's objects takes 60 ms
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it
        trim(0)


def _leave_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


if __name__ == "__main__":
    main()
