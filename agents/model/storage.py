"""A model on disk: `manifest.json`, and the folder of plain files that it names.

The files' folder is named after their contents, and the manifest is replaced last. So a model is
whole at every moment of being overwritten, even if the writer is killed.
"""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from uptake.agents.learner import Files
from uptake.agents.training.settings import Settings
from uptake.bus.errors import ModelError
from uptake.grammars.acts import Acts

FORMAT = 1
MANIFEST = "manifest.json"

_REVISION = re.compile(r"files-[0-9a-f]{12}")


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """Data that a model learned from, and whose it is."""

    name: str
    credit: str = ""
    licence: str = ""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """`scores` are on the validation split. `files` has each file's SHA-256."""

    format: int = FORMAT
    language: str
    agents: tuple[str, ...]
    acts: Acts
    data: list[Source] = []
    licence: str = ""
    scores: dict[str, float] = {}
    settings: Settings
    revision: str = ""
    files: dict[str, str] = {}


class Stored(Mapping[str, bytes]):
    """A model's files, or those under one prefix. Reading one checks its digest."""

    def __init__(self, path: Path, manifest: Manifest, prefix: str = "") -> None:
        self._path, self._manifest, self._prefix = path, manifest, prefix

    def __getitem__(self, name: str) -> bytes:
        name = self._prefix + name
        try:
            data = (self._path / self._manifest.revision / name).read_bytes()
        except OSError as error:
            raise ModelError(
                f"the model {self._path} is damaged: {name}: {error.strerror}"
            ) from None
        if _digest(data) != self._manifest.files.get(name):
            raise ModelError(
                f"the model {self._path} is damaged: {name} has changed since training"
            )
        return data

    def __iter__(self) -> Iterator[str]:
        names = self._manifest.files
        return (name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def read_manifest(path: Path) -> Manifest:
    """Read and check a model's manifest."""
    try:
        data = (path / MANIFEST).read_bytes()
        version = msgspec.json.decode(data, type=dict[str, Any]).get("format")
        if isinstance(version, int) and version > FORMAT:
            raise ModelError(
                f"the model {path} has format {version}, and this Uptake reads up to {FORMAT}; "
                "upgrade Uptake"
            )
        manifest = msgspec.json.decode(data, type=Manifest)
    except OSError as error:
        raise ModelError(f"{path} is not a model: {MANIFEST}: {error.strerror}") from None
    except ValueError as error:
        raise ModelError(f"the model {path} is damaged: {MANIFEST}: {error}") from None
    if not _REVISION.fullmatch(manifest.revision):
        raise ModelError(f"the model {path} is damaged: {MANIFEST} names no folder of files")
    return manifest


def check_target(path: Path) -> None:
    """Raise ModelError unless a model can be written here without harm to anything else."""
    if (path / MANIFEST).exists() and not any(map(_is_revision, path.iterdir())):
        raise ModelError(f"{path} has a {MANIFEST} that isn't a model's; choose another folder")
    nearest = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise ModelError(f"can't write a model to {path}: {error.strerror}") from None


def write(path: Path, manifest: Manifest, files: Files) -> Manifest:
    """Store a model, in place of any that is there."""
    check_target(path)
    digests = {name: _digest(files[name]) for name in sorted(files)}
    revision = f"files-{_digest(msgspec.json.encode(digests))[:12]}"
    manifest = msgspec.structs.replace(manifest, revision=revision, files=digests)
    listing = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    try:
        path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path, prefix=".writing-") as scratch:
            placed = {path / revision / name: data for name, data in files.items()}
            for target, data in {**placed, path / MANIFEST: listing}.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                (part := Path(scratch, "part")).write_bytes(data)
                part.replace(target)
    except OSError as error:
        raise ModelError(f"can't write a model to {path}: {error.strerror}") from None
    for old in filter(_is_revision, path.iterdir()):
        if old.name != revision:
            shutil.rmtree(old, ignore_errors=True)
    return manifest


def _is_revision(path: Path) -> bool:
    return bool(_REVISION.fullmatch(path.name))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
