"""What the bus needs of the operating system: workers, socket folders, forks and whole files."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import zmq

from uptake.bus.errors import BusError

_ROOM_FOR_A_NAME = 22  # such as /uptake-4294967294/bus


def require_unix() -> None:
    """Raise BusError on a system whose pipes and sockets can't be waited on together."""
    if os.name != "posix":
        raise BusError("the bus needs Unix sockets; on Windows use WSL, or tag without a deadline")


def python_command(module: str) -> tuple[list[str], dict[str, str]]:
    """Give the command and the environment that run a module with this process's import path."""
    folders = [os.fsdecode(each) for each in sys.path if isinstance(each, str | os.PathLike)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}
    return [sys.executable, "-P", "-m", module], environment


def socket_folder(preferred: str | None = None) -> str:
    """Choose a folder for temporary files in which a socket's path stays within its limit."""
    folder = preferred or tempfile.gettempdir()
    fits = len(os.fsencode(folder)) + _ROOM_FOR_A_NAME <= zmq.IPC_PATH_MAX_LEN
    return folder if fits else "/tmp"


def write_whole(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file completely or not at all. A failure leaves no temporary file behind."""
    part = path.with_name(f".writing-{os.urandom(6).hex()}")
    try:
        with open(part, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)


class PerProcess(Generic[T]):
    """Holds sockets and threads, which don't survive a fork, and makes them anew in each child.

    A child makes its own on first use, and never touches its parent's.
    """

    def __init__(self, first: T, remake: Callable[[T], T]) -> None:
        """`remake` is given the value that the child inherited, to read but not to use."""
        self._remake = remake
        self._current = os.getpid(), first
        self._inherited: list[T] = []  # kept, so that no finalizer of theirs runs in a child
        self._locks: dict[int, threading.Lock] = {}  # an inherited lock may be held for ever
        self.closed = False

    @property
    def last(self) -> T:
        """Give the value that was made last, only to read, as it may be closed or inherited."""
        return self._current[1]

    def get(self) -> T:
        """Give this process's own value. Raises BusError after `close`."""
        if self.closed:
            raise BusError("the recognizer is closed")
        owner, value = self._current
        return value if owner == os.getpid() else self._after_fork()

    def close(self) -> None:
        """Close this process's own value, if it has made one."""
        self.closed = True
        owner, value = self._current
        if owner == os.getpid():
            value.close()

    def _after_fork(self) -> T:
        pid = os.getpid()
        with self._locks.setdefault(pid, threading.Lock()):
            owner, value = self._current
            if owner != pid:
                self._inherited.append(value)
                self._current = pid, self._remake(value)
            return self._current[1]
