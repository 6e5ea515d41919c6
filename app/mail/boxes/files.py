"""Read and write the files of a local mailbox, which other programs may be changing."""

import os
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

from uptake.mail.boxes import base, headers
from uptake.mail.boxes.base import MailError

_FIRST_READ = 8192
_CLOCK_TICK_S = 0.011


@contextmanager
def file_errors() -> Iterator[None]:
    """Turn the file system's errors into MailErrors."""
    try:
        yield
    except FileNotFoundError as error:
        raise MailError("vanished", f"{error.filename}: {error.strerror}") from None
    except OSError as error:
        raise MailError("file_error", f"{error.filename}: {error.strerror}") from None


def stamp(path: str | Path) -> Hashable:
    """Give a value that changes whenever a file or folder does.

    Two changes in one tick of the clock get the same time, so this waits for the tick to end.
    """
    try:
        status = os.stat(path)  # noqa: PTH116  a Path for each file of a folder would be slow
        if 0 <= (age := time.time() - status.st_ctime) < _CLOCK_TICK_S:
            time.sleep(_CLOCK_TICK_S - age)
            status = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def names_in(folder: str | Path) -> list[str]:
    """List a folder, which may not exist."""
    try:
        return os.listdir(folder)  # noqa: PTH208  a Path for each would take ten times as long
    except (FileNotFoundError, NotADirectoryError):
        return []


def subfolders(folder: Path) -> list[Path]:
    """List the folders in a folder, by name. One that can't be read has none."""
    try:
        with os.scandir(folder) as entries:
            return sorted(Path(entry) for entry in entries if entry.is_dir())
    except OSError:
        return []


def read_start(path: str) -> bytes:
    """Read a file's headers, with the fewest system calls."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, _FIRST_READ)
        if len(data) == _FIRST_READ and not headers.length(data):
            data += os.read(descriptor, headers.HEAD_BYTES)
        return data
    finally:
        os.close(descriptor)


def read_message(path: str | Path, start: int = 0, stop: int | None = None) -> bytes:
    """Read a file or a part of it, up to one byte past the limit on a message's size."""
    with Path(path).open("rb") as file:
        stop = os.fstat(file.fileno()).st_size if stop is None else stop
        file.seek(start)
        return file.read(min(stop - start, base.MAX_MAIL_BYTES + 1))


def make_private(folder: Path) -> None:
    """Make a folder and its missing parents, for this user only."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def write_durably(path: Path, data: bytes, scratch: Path | None = None) -> None:
    """Write a file for this user only. It appears whole, and is on the disk when this returns."""
    make_private(path.parent)
    part = (scratch or path.parent) / f".writing-{os.urandom(6).hex()}"
    try:
        with open(part, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
    with opened_folder(path.parent) as folder:
        os.fsync(folder)


@contextmanager
def opened_folder(path: Path) -> Iterator[int]:
    """Give a folder's descriptor, with which to flush or lock it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
