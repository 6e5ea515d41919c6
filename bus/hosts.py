"""Where one life of an actor runs: in a thread or in a worker process."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import zmq

from uptake.bus.actor import StageActor
from uptake.bus.pipeline import StageSpec

# Agents race each other for cores, so a thread pool in any of them slows them all.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ThreadHost:
    """An actor in this process. A hung one can't be killed, only left behind."""

    pid = None

    def __init__(self, identity: bytes) -> None:
        self.identity = identity
        self.endpoint = f"inproc://{identity.hex()}"

    def start(self, context: zmq.Context[zmq.Socket[bytes]], specs: Sequence[StageSpec]) -> None:
        """Start the actor without waiting for it."""
        self._actor = StageActor.start(context, self.endpoint, self.identity, specs)

    def alive(self) -> bool:
        """Say whether the actor still runs."""
        return self._actor.is_alive()

    def connected(self) -> None:
        """Do nothing: an inproc endpoint leaves nothing to tidy up."""

    def stop(self) -> bool:
        """Stop the actor, and say whether it has gone."""
        self._actor.stop(block=False)
        return self._actor.actor_stopped.wait(1.0)


class ProcessHost:
    """An actor in a worker process, behind a socket in a folder that only this user can enter."""

    def __init__(self, identity: bytes) -> None:
        self.identity = identity
        self._folder = tempfile.TemporaryDirectory(prefix="uptake-")
        self.endpoint = f"ipc://{self._folder.name}/bus"

    def start(self, _: object, specs: Sequence[StageSpec]) -> None:
        """Start the worker. On Linux it dies with the calling thread, so use a lasting one."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "uptake.bus.worker"],
            stdin=subprocess.PIPE,
            stdout=2,  # an agent's prints stay out of the caller's results
            bufsize=0,
            env={**_ONE_THREAD, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the caller to handle
        )
        self.pid = self._process.pid
        assert self._process.stdin
        with suppress(BrokenPipeError):  # it died at once, which alive() reports
            self._process.stdin.write(msgspec.json.encode((self.endpoint, self.identity, specs)))
            self._process.stdin.write(b"\n")

    def alive(self) -> bool:
        """Say whether the worker still runs."""
        return self._process.poll() is None

    def connected(self) -> None:
        """Remove the socket file: nothing else can now connect, and a crash leaves no litter."""
        self._folder.cleanup()

    def stop(self) -> bool:
        """Kill the worker and whatever it started. Stages keep no state, so nothing is lost."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        with self._process:  # closes the pipe and waits
            self.connected()
        return True


Host = ThreadHost | ProcessHost
