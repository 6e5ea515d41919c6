"""Find a grammar file, bundled or a user's, and read it into a typed value."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from uptake.bus.errors import InputError

ROOT = Path(__file__).parent

T = TypeVar("T")


def locate(folder: str, name: str | Path) -> Path:
    """Resolve a bundled file's name, such as "default", or the path of a user's file."""
    bundled = {path.stem: path for path in sorted((ROOT / folder).glob("*.toml"))}
    if isinstance(name, str) and name in bundled:
        return bundled[name]
    if not Path(name).is_file():
        raise InputError(f"{name}: no such file; the bundled {folder} are {', '.join(bundled)}")
    return Path(name)


def read(path: Path, shape: type[T]) -> T:
    """Read a TOML file that must have this shape."""
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), shape)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
