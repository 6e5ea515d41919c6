import json
import shutil
from pathlib import Path

import pytest

import uptake
from uptake.agents.model import storage
from uptake.agents.model.model import open_model


@pytest.fixture
def copy(toy_model, tmp_path):
    return shutil.copytree(toy_model, tmp_path / "copy")


def contents(path):
    return dict(storage.ModelFiles.open(path))


def test_a_model_is_plain_files(toy_model):
    assert {path.suffix for path in toy_model.rglob("*.*")} == {".json", ".npy"}


@pytest.mark.parametrize("steps", [0, 1, 2])
def test_an_interrupted_write_leaves_the_earlier_model_whole(copy, monkeypatch, steps):
    before, moves, move = contents(copy), iter(range(steps)), Path.replace

    def fragile(self, target):
        if next(moves, None) is None:
            raise KeyboardInterrupt
        return move(self, target)

    monkeypatch.setattr(Path, "replace", fragile)
    with pytest.raises(KeyboardInterrupt):
        storage.write(copy, storage.read_manifest(copy), {"a.json": b"1", "b.json": b"2"})
    assert contents(copy) == before


def test_a_rewrite_removes_its_own_old_files_and_no_others(copy):
    (copy / "notes.txt").write_text("mine")
    old = storage.read_manifest(copy)
    new = storage.write(copy, old, {"a.json": b"1"})
    assert {path.name for path in copy.iterdir()} == {"manifest.json", "notes.txt", new.revision}


def test_somebody_elses_manifest_is_not_overwritten(tmp_path, toy_corpus):
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(uptake.ModelError, match="isn't a model's"):
        uptake.train(uptake.Corpus(toy_corpus), tmp_path)
    assert (tmp_path / "manifest.json").read_text() == "{}"


def test_a_damaged_file_is_named(copy):
    next(copy.rglob("linear/weights.npy")).write_bytes(b"junk")
    with pytest.raises(uptake.ModelError, match=r"damaged: linear/weights\.npy"):
        open_model(copy).learner("linear")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "has format 2"),
        ({"acts": 3}, "damaged: manifest.json"),
        ({"revision": "../elsewhere"}, "names no folder"),
        ({"agents": ["oracle"]}, "unknown agents"),
    ],
)
def test_a_bad_manifest_is_refused(copy, change, message):
    manifest = copy / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(uptake.ModelError, match=message):
        open_model(copy)
