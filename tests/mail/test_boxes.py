"""One suite for every kind of mailbox. A `Place` is the mailbox as another program sees it."""

import mailbox
from contextlib import closing
from datetime import timedelta

import imap_tools
import pytest

from scripts.mail.dovecot import PASSWORD
from tests.mailing import TODAY, message
from uptake.bus.errors import InputError
from uptake.mail.boxes import base
from uptake.mail.boxes.base import MailError, Query
from uptake.mail.boxes.opening import open_mailbox

MAIL = [  # oldest first
    message("Hanna Berg <hanna@example.com>", "Old news", days_ago=9),
    message('"Mäkelä, Satu" <satu@example.fi>', "Päivän lounas", "Hyvää päivää.", days_ago=1),
    message("Anna Berg <anna@example.com>", "Budget", "From here on.\nFrom: me", minute=1),
    message("Anna Berg <anna@example.com>", "Slides", minute=2),
]


class Files:
    def __init__(self, kind, path):
        self.kind, self.path, self.names = kind, path, {}
        self.address = str(path / "box")
        if kind == "eml":
            (path / "box").mkdir()

    def _box(self):
        return closing({"maildir": mailbox.Maildir, "mbox": mailbox.mbox}[self.kind](self.address))

    def add(self, data):
        if self.kind == "eml":
            self.names[data] = self.path / "box" / f"{len(self.names)}.EML"
            self.names[data].write_bytes(data)
        else:
            with self._box() as box:
                box.add(data)

    def remove(self, subject):
        if self.kind == "eml":
            next(p for data, p in self.names.items() if subject.encode() in data).unlink()
        else:
            with self._box() as box:
                box.remove(next(key for key, each in box.items() if each["subject"] == subject))

    def state(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


class Served:
    def __init__(self, server, user):
        self.kind, self.address = "imap", f"imap://{user}@127.0.0.1:{server.port}"
        self.other = imap_tools.MailBoxUnencrypted("127.0.0.1", server.port).login(user, PASSWORD)

    def add(self, data):
        self.other.append(data)

    def remove(self, subject):
        self.other.delete(self.other.uids(f'SUBJECT "{subject}"'))

    def state(self):
        self.other.client.noop()
        return [(m.uid, m.flags, m.subject) for m in self.other.fetch(mark_seen=False)]


@pytest.fixture(params=["maildir", "mbox", "eml", "imap_server", "old_imap_server"])
def place(request, tmp_path, new_user):
    kind = request.param
    made = (
        Served(request.getfixturevalue(kind), new_user())
        if "imap" in kind
        else Files(kind, tmp_path)
    )
    for data in MAIL:
        made.add(data)
    return made


def opened(place):
    return closing(open_mailbox(place.address, lambda _: PASSWORD))


@pytest.fixture
def box(place):
    with opened(place) as each:
        yield each


def subjects(box, **query):
    keys = box.find(Query(**query))
    return [each.subject for each in box.envelopes(query.get("folder", "inbox"), keys)]


def test_searching(box):
    assert subjects(box) == ["Slides", "Budget", "Päivän lounas", "Old news"]
    assert subjects(box, addresses=("anna@example.com",)) == ["Slides", "Budget"]
    assert subjects(box, words=("päivä", "lounas")) == ["Päivän lounas"]
    assert subjects(box, since=TODAY - timedelta(1), before=TODAY) == ["Päivän lounas"]
    assert subjects(box, addresses=("anna@example.com",), words=("news",)) == []
    assert subjects(box, folder="drafts") == []
    assert base.Person("Mäkelä, Satu", "satu@example.fi") in box.people("inbox")


def test_listening_changes_nothing(place, box, talker):
    before, say = place.state(), talker(box)
    assert "4 messages, all unread" in say.assistant.greeting.text
    assert "Hyvää päivää." in say("list my mail", "read the one from satu", "read it again")
    assert "From here on. From: me" in say("previous")
    assert "anna@example.com" in say("details")
    assert "no messages in Trash" in say("show me the trash")
    say("delete the one about slides", "no", "goodbye")
    assert place.state() == before


def test_delete_moves_one_message_and_undo_brings_it_back(place, box, talker):
    say, before = talker(box), place.state()
    say("delete the one about the budget", "yes")
    with opened(place) as again:
        assert subjects(again) == ["Slides", "Päivän lounas", "Old news"]
        assert subjects(again, folder="trash") == ["Budget"]
    if place.kind in ("mbox", "eml"):
        assert before.items() <= place.state().items()
    assert "I put back" in say("undo")
    assert "new message" not in (read := say("read it"))
    assert "From here on" in read
    with opened(place) as again:
        assert "Budget" in subjects(again, unread=True)
        assert subjects(again, folder="trash") == []


def test_marks_last_and_can_be_undone(place, box, talker):
    say = talker(box)
    say("mark the one about slides as read", "flag it")
    with opened(place) as again:
        assert "Slides" not in subjects(again, unread=True)
        assert again.envelope("inbox", again.find(Query())[0]).flags == "FS"
    say("undo", "undo")
    assert box.envelope("inbox", box.find(Query())[0]).flags == ""


def test_with_no_server_a_message_becomes_a_draft(place, box, talker):
    say = talker(box, smtp=None)
    assert "isn't sent. It is saved in Drafts" in say("reply saying thank you", "yes")
    with opened(place) as again:
        assert subjects(again, folder="drafts") == ["Re: Slides"]
        assert len(subjects(again)) == 4
    assert "to Anna Berg" in say("show me my drafts")


def test_mail_that_arrives_is_announced_and_moves_nothing(place, box, talker):
    say = talker(box)
    say("list my mail")
    place.add(message("Tom Okafor <tom@example.com>", "Urgent", minute=30))
    assert say("delete the first one") == (
        "A new message has come from Tom Okafor. Delete the message from Anna Berg about Slides?"
    )
    say("yes")
    assert say.subjects("trash") == ["Slides"]
    assert "Urgent" in say("anything from tom")


def test_an_action_never_lands_on_another_message(place, box, talker):
    say = talker(box)
    say("list my mail", "delete the second one")
    place.remove("Budget")
    assert say("yes") == "That message is no longer there."
    assert say.subjects("trash") == []
    assert say("read the second one") == "That message is no longer there."
    assert "Hyvää" in say("read the third one")


def test_a_broken_message_is_announced_and_the_rest_are_read(place, talker):
    place.add(message("X <x@example.com>", "Bad", minute=9).replace(b'"utf-8"', b'"no-such-set"'))
    with opened(place) as box:
        say = talker(box)
        assert "damaged" in say("read the first one")
        assert "Slides" in say("next")


def test_a_message_past_the_limit_is_refused(box, monkeypatch):
    monkeypatch.setattr(base, "MAX_MAIL_BYTES", 100)
    with pytest.raises(MailError, match="the limit is 100"):
        box.load("inbox", box.find(Query())[0])


def test_what_is_no_mailbox_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    for path, reason in (
        (tmp_path, "neither"),
        (tmp_path / "notes.txt", "no mbox"),
        (tmp_path / "x", "No such"),
    ):
        with pytest.raises(InputError, match=reason):
            open_mailbox(path)
