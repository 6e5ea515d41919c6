"""Maildirs as other programs lay them out, and as mbsync keeps them in step with a server."""

import mailbox
import shutil
import subprocess

import pytest

from scripts.mail.dovecot import PASSWORD
from tests.mail.places import MAIL, Served, contents, filled, key_of, opened, subjects
from uptake.mail.boxes import maildir
from uptake.mail.boxes.base import FLAGGED, SEEN, Query

ALL = ["Budget", "Old news", "Päivän lounas", "Slides"]


def made(path, *messages):
    path.parent.mkdir(parents=True, exist_ok=True)
    box = mailbox.Maildir(path)
    return [box.add(data) for data in messages]


def count(path):
    return len(mailbox.Maildir(path, create=False))


@pytest.mark.parametrize(
    ("named", "inbox", "trash", "other", "archive"),
    [
        ("M", "M", "M/.Deleted Items", "M/.Ty&APY-.Alpha", "M/.Archive"),
        ("M/INBOX", "M/INBOX", "M/Trash", "M/Työ/Alpha", "M/Archive"),
        ("M", "M/Inbox", "M/[Gmail]/Roskakori", "M/Työ/.Alpha", "M/Archive"),
        ("M", "M", "M/Papperskorgen", "M/Työ/Alpha", "M/Archive"),
        ("M/INBOX", "M/INBOX", "M/INBOX/.Trash", "M/INBOX/.Työ.Alpha", "M/INBOX/.Archive"),
    ],
)
def test_a_layout_is_followed(tmp_path, named, inbox, trash, other, archive):
    made(tmp_path / inbox, *MAIL[1:])
    made(tmp_path / trash)
    made(tmp_path / other, MAIL[0])
    made(tmp_path / "Another account", MAIL[0])
    with opened(tmp_path / named) as box:
        assert box.folders() == ["inbox", "trash", "Työ/Alpha"]
        box.move("inbox", key_of(box, "Slides"), "trash")
        box.move("inbox", key_of(box, "Budget"), "archive")
        assert subjects(box, "Työ/Alpha") == ["Old news"]
    assert [count(tmp_path / each) for each in (inbox, trash, archive)] == [1, 1, 1]


def test_a_trash_inside_the_inbox_is_still_reached_when_one_is_beside_it(tmp_path):
    made(tmp_path / "INBOX", MAIL[0])
    made(tmp_path / "INBOX" / ".Trash", MAIL[2])
    made(tmp_path / "Trash", MAIL[3])
    with opened(tmp_path / "INBOX") as box:
        assert contents(box) == {
            "inbox": ["Old news"],
            "trash": ["Slides"],
            "INBOX/Trash": ["Budget"],
        }


def test_files_of_one_name_are_different_messages(tmp_path):
    for folder, data in (("", MAIL[2]), (".Trash", MAIL[3])):
        made(tmp_path / "M" / folder)
        (tmp_path / "M" / folder / "cur" / "1:2,S").write_bytes(data)
    with opened(tmp_path / "M") as box:
        assert subjects(box, body=("here",)) == ["Budget"]
        assert subjects(box, "trash", body=("here",)) == []
        assert box.envelope("trash", box.move("inbox", "1", "trash")).subject == "Budget"
        assert contents(box) == {"trash": ["Budget", "Slides"]}


def test_a_file_that_is_renamed_at_the_last_moment_is_still_the_one_read(tmp_path, monkeypatch):
    (name,) = made(tmp_path / "M", MAIL[2])
    read_start = maildir.read_start

    def after_another_program(path):
        if "/new/" in path:
            shutil.move(path, tmp_path / "M" / "cur" / f"{name},U=7:2,Fa")
        return read_start(path)

    monkeypatch.setattr(maildir, "read_start", after_another_program)
    with opened(tmp_path / "M") as box:
        assert subjects(box) == ["Budget"]
        box.flag("inbox", name, SEEN, True)
    assert [each.name for each in (tmp_path / "M" / "cur").iterdir()] == [f"{name},U=7:2,FSa"]


_BESIDE = "Path {0}/\nInbox {0}/INBOX\nSubFolders Verbatim"
_INSIDE = "Inbox {0}/INBOX\nSubFolders Maildir++"
_MBSYNC = """
IMAPStore far
Host 127.0.0.1
Port {port}
User {user}
Pass "{password}"
SSLType None
AuthMechs LOGIN

MaildirStore near
{store}

Channel all
Far :far:
Near :near:
Patterns *
Create Both
Expunge Both
SyncState *
"""


@pytest.mark.skipif(not shutil.which("mbsync"), reason="mbsync isn't installed (Debian: isync)")
@pytest.mark.parametrize(
    ("server", "sync_before_undo", "store"),
    [
        ("imap_server", True, _BESIDE),
        ("imap_server", False, _BESIDE),
        ("prefixed_imap_server", True, _INSIDE),
    ],
    ids=["beside", "undone at once", "inside"],
)
def test_mbsync_goes_on_after_a_delete_a_move_and_an_undo(
    request, tmp_path, new_user, server, sync_before_undo, store
):
    server, user = request.getfixturevalue(server), new_user()
    place = filled(Served(server, user), MAIL)
    (mail := tmp_path / "mail").mkdir()
    password = PASSWORD.replace('"', '\\"')
    (config := tmp_path / "mbsyncrc").write_text(
        _MBSYNC.format(port=server.port, user=user, password=password, store=store.format(mail))
    )

    def synced(box):
        for _ in range(2):
            done = subprocess.run(["mbsync", "-c", config, "all"], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            assert "error" not in done.stderr.lower()
        with opened(place) as far:
            if box:
                assert contents(box) == contents(far)
            return contents(far), subjects(far, flagged=True)

    synced(None)
    with opened(mail / "INBOX") as box:
        box.arrivals()
        box.flag("inbox", key_of(box, "Budget"), FLAGGED, True)
        deleted = box.move("inbox", key_of(box, "Budget"), "trash")
        box.move("inbox", key_of(box, "Slides"), "archive")
        draft = box.store("drafts", MAIL[0])
        moved = {"inbox": ALL[1:3], "archive": ["Slides"]}
        if sync_before_undo:
            assert synced(box) == (moved | {"trash": ["Budget"], "drafts": ["Old news"]}, [])
        box.move("trash", deleted, "inbox")
        box.discard_draft(draft)
        assert synced(box) == (moved | {"inbox": ALL[:3]}, ["Budget"])
        assert box.arrivals() == []
        assert len(box.find(Query())) == 3
