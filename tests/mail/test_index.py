"""The index of a local mailbox's bodies is private, disposable, and built in the background."""

import os
import select
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.mail.places import MAIL, Files, filled, key_of, opened, subjects
from tests.mailing import message
from uptake.mail.boxes import bodies
from uptake.mail.boxes.base import MailError
from uptake.mail.boxes.matching import Content

PLUMBER = message("tom@example.com", "Leak", "The plumber is Zabrowski.", minute=9)


@pytest.fixture(params=["maildir", "mbox", "eml"])
def place(request, tmp_path):
    return filled(Files(request.param, tmp_path), [*MAIL, PLUMBER])


@pytest.fixture
def large(monkeypatch):
    """Treat any mailbox as too large to be read through by a search."""
    monkeypatch.setattr(bodies, "FEW", 0)
    monkeypatch.setattr(bodies, "SCAN_S", -1)


def found(box, folder="inbox"):
    return subjects(box, folder, body=("plumber",))


def cached(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_worker_indexes_every_folder_and_until_then_a_search_says_so(place, box, large):
    box.store("archive", PLUMBER.replace(b"Leak", b"Filed"))
    with pytest.raises(MailError) as raised:
        found(box)
    assert raised.value.prompt == "not_indexed"
    assert box.bodies.worker.wait() == 0
    box.move("inbox", key_of(box, "Leak"), "trash")
    assert (found(box), found(box, "trash"), found(box, "archive")) == ([], ["Leak"], ["Filed"])


def test_the_index_is_private_and_outside_the_mailbox(place, box, cache_folder):
    before, umask = place.state(), os.umask(0)
    try:
        assert found(box) == ["Leak"]
    finally:
        os.umask(umask)
    assert b"zabrowski" in cached(cache_folder)
    assert {path.stat().st_mode & 0o077 for path in cache_folder.rglob("*")} == {0}
    assert place.state() == before


def test_a_second_assistant_reads_no_body_that_the_first_has_indexed(place, box, monkeypatch):
    found(box)
    monkeypatch.delattr(Content, "of")
    with opened(place) as other:
        assert found(other) == ["Leak"]


def _foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE messages (x); PRAGMA user_version = 7")


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: shutil.rmtree(path.parents[1]),
        lambda path: path.write_bytes(b"junk" * 5000),
        lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 20000),
        lambda path: os.truncate(path, 5000),
        _foreign,
    ],
    ids=["deleted", "junk", "damaged", "cut", "foreign"],
)
def test_a_harmed_index_is_made_again(box, harm):
    found(box)
    harm(box.bodies.index.path)
    assert found(box) == ["Leak"]
    assert len(box.bodies.index.fingerprints()) == 5


def test_a_search_works_while_another_process_writes_the_index(place, box):
    found(box)
    place.add(PLUMBER.replace(b"Leak", b"Again").replace(b"12:09", b"12:10"))
    with closing(sqlite3.connect(box.bodies.index.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert found(box) == ["Again", "Leak"]


def test_a_search_works_where_there_can_be_no_cache(place, tmp_path_factory, monkeypatch):
    (file := tmp_path_factory.mktemp("home") / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    with opened(place) as box:
        assert found(box) == found(box) == ["Leak"]


@pytest.mark.parametrize("same_run", [True, False])
def test_the_words_of_mail_that_has_gone_leave_the_disk(place, box, cache_folder, same_run):
    box.arrivals()
    found(box)
    place.remove("Leak")
    with opened(place) as later:
        (box := box if same_run else later).arrivals()
        assert box.bodies.worker.wait() == 0
    assert b"zabrowski" not in cached(cache_folder)
    assert "päivää".encode() in cached(cache_folder)


def test_drafts_are_searched_but_never_indexed(box, cache_folder):
    box.arrivals()
    key = box.store("drafts", PLUMBER.replace(b"Zabrowski", b"unsent"))
    assert found(box, "drafts") == found(box) == ["Leak"]
    box.discard_draft(key)
    assert found(box, "drafts") == box.arrivals() == []
    assert box.bodies.worker is None
    assert b"unsent" not in cached(cache_folder)


def test_a_small_mailbox_starts_no_worker_and_makes_no_file(box, cache_folder):
    box.arrivals()
    assert (box.bodies.worker, list(cache_folder.iterdir())) == (None, [])


@pytest.mark.skipif(
    not hasattr(os, "pidfd_open"), reason="this waits for the worker as only Linux can"
)
def test_the_worker_leaves_when_its_parent_is_killed(tmp_path):
    (mail := tmp_path / "mail").mkdir()
    (mail / "a.eml").write_bytes(PLUMBER)
    os.mkfifo(mail / "uptake-marks.json")  # which the worker would wait on for ever
    program = (
        "import pathlib, sys; from uptake.mail.boxes.bodies import Bodies;"
        "b = Bodies(pathlib.Path(sys.argv[1])); b.prepare(10**6); b.keep_up();"
        "print(b.worker.pid, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, mail], **pipes) as parent:
        worker = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()
    with closing(os.fdopen(worker)):
        assert select.select([worker], [], [], 60)[0]
