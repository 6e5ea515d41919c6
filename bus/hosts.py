"""The two places in which an actor can run: a thread, or a worker process."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import zmq

from uptake.bus.actor import StageActor
from uptake.bus.pipeline import StageSpec
from uptake.bus.system import python_command, socket_folder

# Agents race each other for cores, so a thread pool in any of them slows them all.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ThreadHost:
    """Runs an actor in a thread of this process. A hung one can't be killed, only left behind."""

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

    def remove_socket_file(self) -> None:
        """Do nothing: an inproc endpoint has no file."""

    def stop(self) -> bool:
        """Stop the actor, and say whether it has gone."""
        self._actor.stop(block=False)
        return self._actor.actor_stopped.wait(1.0)


class ProcessHost:
    """Runs an actor in a worker process, behind a socket that only this user can reach."""

    def __init__(self, identity: bytes) -> None:
        self.identity = identity
        self._folder = tempfile.mkdtemp(prefix="uptake-", dir=socket_folder())
        self.endpoint = f"ipc://{self._folder}/bus"

    def start(self, _: object, specs: Sequence[StageSpec]) -> None:
        """Start the worker. On Linux it dies with the calling thread, so use a lasting one."""
        command, environment = python_command("uptake.bus.worker")
        self._process = subprocess.Popen(
            [*command, self._folder],
            stdin=subprocess.PIPE,
            stdout=2,  # an agent's prints stay out of the caller's results
            bufsize=0,
            env=_ONE_THREAD | environment,
            pass_fds=[descriptor for spec in specs for descriptor in spec.descriptors],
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

    def remove_socket_file(self) -> None:
        """Remove the socket's folder, if the worker never got as far as removing it."""
        shutil.rmtree(self._folder, ignore_errors=True)

    def stop(self) -> bool:
        """Kill the worker and whatever it started. Stages keep no state, so nothing is lost."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        with self._process:  # closes the pipe and waits
            self.remove_socket_file()
        return True


Host = ThreadHost | ProcessHost
