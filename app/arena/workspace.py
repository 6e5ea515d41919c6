"""An arena's folder, in which each finished step is kept under a digest of what it depends on."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from uptake.bus import packing
from uptake.bus.errors import InputError
from uptake.bus.system import write_whole

T = TypeVar("T")


class Workspace:
    """The folder of an arena's finished steps. A rerun skips them, unless their inputs changed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.work = folder.resolve(), folder.resolve() / "arena-work"
        try:
            if not self.work.is_dir() and folder.exists() and any(folder.iterdir()):
                raise InputError(f"{folder} has other things in it; choose a new or empty folder")
            self.work.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"can't write to {folder}: {error.strerror}") from None

    def has(self, key: str) -> bool:
        """Say whether a step is done."""
        return (self.work / key).exists()

    def step(self, key: str, shape: type[T], work: Callable[[], T]) -> T:
        """Give a step's result, working it out only if it isn't kept."""
        if self.has(key):
            return packing.unpack((self.work / key).read_bytes(), shape)
        result = work()
        self.write(self.work / key, packing.pack(result))
        return result

    def write(self, path: Path, data: bytes) -> None:
        """Write a file whole or not at all."""
        try:
            write_whole(path, data)
        except OSError as error:
            raise InputError(f"can't write {path}: {error.strerror}") from None


def digest(*parts: object) -> str:
    """Name a step after what it depends on."""
    return hashlib.sha256(packing.pack(parts)).hexdigest()[:24]
