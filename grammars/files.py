"""Find a grammar file, bundled or a user's, and read it into a typed value."""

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


def languages() -> dict[str, Path]:
    """List the bundled languages' folders."""
    return {
        path.parent.name: path.parent
        for path in sorted(ROOT.glob("*/mail.toml"))
        if (path.parent / "words.toml").exists()
    }


def language(name: str | Path) -> Path:
    """Find the folder of a bundled language such as "en", or accept a user's folder."""
    bundled = languages()
    if isinstance(name, str) and name in bundled:
        return bundled[name]
    if not Path(name).is_dir():
        raise InputError(
            f"no language {str(name)!r}: give its folder, or one of: {', '.join(bundled)}"
        )
    return Path(name)


def read(path: Path, shape: type[T]) -> T:
    """Read a TOML or YAML file that must have this shape."""
    decode = msgspec.yaml.decode if path.suffix == ".yaml" else msgspec.toml.decode
    try:
        return decode(path.read_text("utf-8-sig"), type=shape)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
