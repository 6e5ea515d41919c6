"""One suite for every kind of mailbox: folders, changes, drafts and threads."""

import itertools
import os
import signal
import sys

import pytest

from tests.mail.places import MAIL, contents, key_of, opened, subjects
from tests.mailing import message
from uptake.bus.errors import InputError
from uptake.mail.boxes import base
from uptake.mail.boxes.base import ANSWERED, FLAGGED, SEEN, MailError, Person, Query
from uptake.mail.boxes.memory import Memory, Rehearsal
from uptake.mail.boxes.opening import open_mailbox

ALL = ["Budget", "Old news", "Päivän lounas", "Slides"]
ME, ANNA, TOM = "me@example.org", "anna@example.com", "tom@example.com"


def mail(sender, to, subject, minute, **headers):
    return message(sender, subject, minute=minute, **headers).replace(
        b"To: me@example.org", f"To: {to}".encode()
    )


@pytest.fixture(params=["real", "rehearsed"])
def either(request, place, box):
    """A mailbox, or a rehearsal of it, which must behave the same and change nothing."""
    before = place.state()
    yield box if request.param == "real" else Rehearsal(box)
    if request.param == "rehearsed":
        assert place.state() == before
        assert contents(box) == {"inbox": ALL}


def test_reading_changes_nothing(place, box):
    before = place.state()
    for key in box.find(Query()):
        assert b"Subject" in box.load("inbox", key)
        assert [each.key for each in box.thread("inbox", key)] == [key]
    assert subjects(box, body=("päivää",)) == ["Päivän lounas"]
    assert subjects(box, "archive") == subjects(box, "No/such") == []
    assert box.folders()[0] == "inbox"
    assert "archive" not in box.folders()
    assert place.state() == before


@pytest.mark.parametrize("to", ["trash", "archive", "junk", "Työ & koti/Alpha"])
def test_a_message_moves_and_comes_back_with_its_flags(either, to):
    either.arrivals()
    either.flag("inbox", key := key_of(either, "Budget"), FLAGGED, True)
    data, moved = either.load("inbox", key), either.move("inbox", key, to)
    assert contents(either) == {"inbox": ALL[1:], to: ["Budget"]}
    assert either.load(to, moved) == data
    assert subjects(either, to, senders=(ANNA,), flagged=True, body=("here",)) == ["Budget"]
    assert either.people(to) == [Person("Anna Berg", ANNA)]
    with pytest.raises(MailError, match=r"vanished|no longer"):
        either.move("inbox", key, "sent")
    back = either.move("sent", either.move(to, moved, "sent"), "inbox")
    assert either.envelope("inbox", back).flags == FLAGGED
    assert contents(either) == {"inbox": ALL}
    assert either.arrivals() == []


def test_flags_are_set_searched_and_cleared(either):
    key = key_of(either, "Slides")
    for flag in (SEEN, FLAGGED, ANSWERED):
        either.flag("inbox", key, flag, True)
    assert either.envelope("inbox", key).flags == "FRS"
    assert subjects(either, flagged=True) == ["Slides"]
    assert sorted(subjects(either, unread=True)) == ALL[:3]
    either.flag("inbox", key, SEEN, False)
    assert subjects(either, unread=True, flagged=True) == ["Slides"]


def test_a_draft_is_replaced_by_its_next_version(either):
    keys = []
    for text in ("One", "One", "Two"):
        keys.append(either.store("drafts", mail(ME, ANNA, text, 5, Message_ID="<d@x>")))
        for old in keys[:-1]:
            either.discard_draft(old)
        assert either.find(Query("drafts")) == keys[-1:]
    assert len(set(keys)) == 3
    draft = either.envelope("drafts", keys[-1])
    assert (draft.person.address, draft.sender.address, SEEN in draft.flags) == (ANNA, ME, True)
    assert either.recipients("drafts") == [Person(ANNA, ANNA)]
    assert contents(either) == {"inbox": ALL, "drafts": ["Two"]}


def test_memory_never_uses_a_key_twice():
    box = Memory()
    first, second = (box.store("drafts", data) for data in MAIL[:2])
    box.discard_draft(first)
    assert box.store("drafts", MAIL[2]) not in (first, second)
    assert subjects(box, "drafts") == ["Budget", "Päivän lounas"]


def test_only_a_draft_can_be_discarded(box):
    box.store("drafts", MAIL[0])
    box.discard_draft(key_of(box, "Slides"))
    assert sorted(subjects(box)) == ALL


def test_changes_last_and_two_assistants_keep_each_others(place):
    with opened(place) as one, opened(place) as other:
        keys = {subject: key_of(one, subject) for subject in ALL}
        assert other.find(Query()) == one.find(Query())
        one.move("inbox", keys["Budget"], "trash")
        other.move("inbox", keys["Slides"], "trash")
        one.flag("inbox", keys["Old news"], SEEN, True)
        other.flag("inbox", keys["Old news"], FLAGGED, True)
        with pytest.raises(MailError) as raised:
            other.move("inbox", keys["Budget"], "archive")
        assert raised.value.prompt == "vanished"
    with opened(place) as later:
        assert contents(later) == {"inbox": ALL[1:3], "trash": ["Budget", "Slides"]}
        assert later.envelope("inbox", keys["Old news"]).flags == "FS"


def test_a_change_never_lands_on_another_message(place, box):
    box.arrivals()
    gone, kept = key_of(box, "Budget"), key_of(box, "Slides")
    place.remove("Budget")
    place.add(message("Tom <tom@example.com>", "Urgent", minute=30))
    for change in (lambda: box.move("inbox", gone, "trash"), lambda: box.load("inbox", gone)):
        with pytest.raises(MailError) as raised:
            change()
        assert raised.value.prompt == "vanished"
    box.move("inbox", kept, "trash")
    assert box.arrivals() == [key_of(box, "Urgent")]
    assert contents(box) == {"inbox": [*ALL[1:3], "Urgent"], "trash": ["Slides"]}


def test_a_thread_crosses_folders_and_takes_no_strangers(place, box):
    first = mail(ANNA, ME, "Lunch", 10, Message_ID="<1@x>")
    for folder, data in [
        ("inbox", mail(ANNA, ME, "Lunch", 3, Message_ID="<last-week@x>")),
        ("archive", first),
        ("Work", first),
        ("sent", mail(ME, ANNA, "Re: Lunch", 11, Message_ID="<2@x>", In_Reply_To="<1@x>")),
        ("inbox", mail(TOM, ME, "Tables", 12, Message_ID="<3@x>", References="<lost@x>\t<2@x>")),
        ("inbox", mail(ANNA, ME, "SV: Re: lunch", 13)),
        ("inbox", mail("eve@example.com", ME, "Re: Lunch", 14)),
        ("inbox", mail(ANNA, ME, "Re: Lunch", 15, In_Reply_To="<other@x>")),
        *((f, mail(ME, ANNA, "No", 16, In_Reply_To="<1@x>")) for f in ("trash", "junk", "drafts")),
    ]:
        box.store(folder, data)
    for folder, subject in (("inbox", "Tables"), ("Work", "Lunch"), ("inbox", "SV: Re: lunch")):
        thread = box.thread(folder, key := key_of(box, subject, folder))
        assert [each.date.minute for each in thread] == [10, 11, 12, 13]
        assert (folder, key) in [(each.folder, each.key) for each in thread]


@pytest.mark.parametrize("name", ["../outside", "", "a//b", ".hidden", "two\r\nlines"])
def test_a_folder_is_not_made_under_an_unsafe_name(box, name):
    with pytest.raises(MailError, match="can't be the name"):
        box.store(name, MAIL[0])
    with pytest.raises(MailError, match="can't be the name"):
        box.move("inbox", key_of(box, "Budget"), name)
    assert contents(box) == {"inbox": ALL}


_WRITING = {"rename", "replace", "write", "flush", "fsync", "unlink", "mkdir", "sendall"}


def _dies_at_step(step, work):
    """Do some work in a child, which is killed before its nth write. Says whether it was."""
    steps = itertools.count()

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in _WRITING and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        try:
            work(lambda: sys.setprofile(watch))
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_nothing_is_lost_wherever_the_process_is_killed(place, box):
    box.store("drafts", mail(ME, ANNA, "Draft", 1))

    def work(start):
        with opened(place) as mine:
            folder = "inbox" if "Slides" in subjects(mine) else "trash"
            key = mine.find(Query(folder, subject=("slides",)))[0]
            old = mine.find(Query("drafts"))[0]
            start()
            mine.move(folder, key, "trash" if folder == "inbox" else "inbox")
            mine.store("drafts", mail(ME, ANNA, "Draft", 2))
            mine.discard_draft(old)

    for step in itertools.count():
        died = _dies_at_step(step, work)
        assert {*subjects(box), *subjects(box, "trash")} == {*ALL}
        drafts = [box.load("drafts", key) for key in box.find(Query("drafts"))]
        assert drafts
        assert all(b"Some text." in each for each in drafts)
        if not died:
            break
    assert step > 3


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
