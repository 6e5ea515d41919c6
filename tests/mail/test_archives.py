"""Mbox files and folders of .eml files read as the programs that wrote them show them."""

import mailbox
import threading
from contextlib import closing

import pytest

from tests.mail.places import MAIL, contents, key_of, opened, subjects
from tests.mailing import message
from uptake.bus.errors import InputError
from uptake.mail.boxes import sources
from uptake.mail.boxes.base import FLAGGED, SEEN, MailError, Query
from uptake.mail.boxes.opening import open_mailbox


def mail(subject, **headers):
    return message("anna@example.com", subject, **headers)


def write(path, *messages, line=b"From - Wed Mar 12 12:00:00 2025\n", ending=b"\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(line + data + b"\n" for data in messages).replace(b"\n", ending))
    return path


def flags(box, folder="inbox"):
    return {each.subject: each.flags for each in box.envelopes(folder, box.find(Query(folder)))}


def mozilla(subject, status="0000", more="00000000"):
    return mail(subject, X_Mozilla_Status=status, X_Mozilla_Status2=more)


@pytest.mark.parametrize("named", ["", "Inbox"])
@pytest.mark.parametrize(
    ("line", "ending"), [(b"From - Wed Mar 12\n", b"\n"), (b"From \n", b"\r\n")]
)
def test_thunderbird(tmp_path, named, line, ending):
    files = {
        "Inbox": [
            mozilla("New"),
            mozilla("Read", "0001"),
            mozilla("All", "0017"),
            mozilla("Deleted", "0009"),
            mozilla("Deleted by IMAP", "0001", "00200000"),
        ],
        "Trash": [mozilla("Deleted", "0001")],
        "Sent": [mozilla("Mine", "0001")],
        "Drafts": [mozilla("Begun")],
        "Projects": [],
        "Projects.sbd/v1.2": [mozilla("Plan")],
    }
    for name, messages in files.items():
        write(tmp_path / name, *messages, line=line, ending=ending)
        (tmp_path / f"{name}.msf").write_text("// <!-- <mdb:mork:z v='1.4'/> -->")
    (tmp_path / "msgFilterRules.dat").write_text('version="9"')
    before = {name: (tmp_path / name).read_bytes() for name in files}
    with opened(tmp_path / named) as box:
        assert box.folders() == ["inbox", "trash", "drafts", "sent", "Projects", "Projects/v1.2"]
        assert flags(box) == {"New": "", "Read": "S", "All": "FRS"}
        box.move("trash", key_of(box, "Deleted", "trash"), "Projects")
        box.discard_draft(key_of(box, "Begun", "drafts"))
        box.store("sent", mail("Ours"))
    with opened(tmp_path) as box:
        assert contents(box) == {
            "inbox": ["All", "New", "Read"],
            "sent": ["Mine", "Ours"],
            "Projects": ["Deleted"],
            "Projects/v1.2": ["Plan"],
        }
    assert before == {name: (tmp_path / name).read_bytes() for name in files}


def test_marks_outlast_compacting_and_other_flags_follow_the_file(tmp_path):
    inbox = write(tmp_path / "Inbox", mozilla("A", "0008"), mozilla("B"), mozilla("A"))
    with opened(inbox) as box:
        box.move("inbox", key_of(box, "A"), "trash")
        box.flag("inbox", key_of(box, "B"), FLAGGED, True)
        write(inbox, mozilla("A", "0001"), mozilla("B", "0001"), line=b"From \n", ending=b"\r\n")
        assert (flags(box), flags(box, "trash")) == ({"B": "FS"}, {"A": "S"})


@pytest.mark.parametrize("named", ["", "All mail Including Spam and Trash.mbox"])
def test_takeout(tmp_path, named):
    labels = {
        "New": "Inbox,Unread,Category Updates,Important",
        "Starred": 'Opened,Inbox,Starred,"Bills, old",Työ/Alpha',
        "Filed": "Archived,Opened",
        "Bare": "Opened",
        "Mine": "Sent",
        "Begun": "Drafts",
        "Spam": "Spam,Unread",
        "Deleted": "Trash,Sent,Työ/Alpha",
        "Suomeksi": "Postilaatikko,Lukematon",
    }
    messages = [
        mail(subject, X_GM_THRID="1", X_Gmail_Labels=each) for subject, each in labels.items()
    ]
    write(tmp_path / "All mail Including Spam and Trash.mbox", *messages, ending=b"\r\n")
    with opened(tmp_path / named) as box:
        shown = {
            "inbox": ["New", "Starred", "Suomeksi"],
            "trash": ["Deleted"],
            "drafts": ["Begun"],
            "sent": ["Mine"],
            "archive": ["Bare", "Filed"],
            "junk": ["Spam"],
            "Bills, old": ["Starred"],
            "Työ/Alpha": ["Starred"],
        }
        assert (box.folders(), contents(box)) == (list(shown), shown)
        assert flags(box) == {"New": "", "Starred": "FS", "Suomeksi": ""}
        key = box.move("inbox", key_of(box, "Starred"), "trash")
        assert subjects(box, "Työ/Alpha") == []
        box.move("trash", key, "inbox")
        assert contents(box) == shown


def test_takeout_by_label_has_each_message_once(tmp_path):
    both = mail("Both", X_Gmail_Labels="Inbox,Work")
    write(tmp_path / "Inbox.mbox", both)
    write(tmp_path / "Work.mbox", mail("Work", X_Gmail_Labels="Work"), both)
    with opened(tmp_path) as box:
        assert contents(box) == {"inbox": ["Both"], "Work": ["Both", "Work"]}


def test_a_stray_label_does_not_hide_mail_in_an_ordinary_mbox(tmp_path):
    with opened(write(tmp_path / "box", mail("A"), mail("B", X_Gmail_Labels="Trash"))) as box:
        assert contents(box) == {"inbox": ["A", "B"]}


@pytest.mark.parametrize("named", ["", "INBOX.mbox", "INBOX.mbox/mbox"])
def test_apple_mail(tmp_path, named):
    for name in ("INBOX", "Sent Messages", "Deleted Messages", "Work", "Work/Alpha"):
        write(tmp_path / f"{name}.mbox" / "mbox", mail(name))
        (tmp_path / f"{name}.mbox" / "table_of_contents").write_bytes(b"\0\x0d\xbb\xa0")
    with opened(tmp_path / named) as box:
        assert contents(box) == {
            "inbox": ["INBOX"],
            "trash": ["Deleted Messages"],
            "sent": ["Sent Messages"],
            "Work": ["Work"],
            "Work/Alpha": ["Work/Alpha"],
        }
    with opened(tmp_path / "Sent Messages.mbox") as box:
        assert contents(box) == {"inbox": ["Sent Messages"]}


def test_apple_mails_own_store_is_refused_by_name(tmp_path):
    write(tmp_path / "INBOX.mbox" / "A1" / "Data" / "Messages" / "1.emlx")
    with pytest.raises(InputError, match="Export Mailbox"):
        open_mailbox(tmp_path)


def test_a_unix_mbox_hides_what_is_deleted_and_a_servers_dummy(tmp_path):
    dummy = mail("DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA", X_IMAP="1 2")
    messages = dummy, mail("Gone", X_Status="D"), mail("Kept", Status="RO", X_Status="AF")
    with opened(write(tmp_path / "box", *messages)) as box:
        assert flags(box) == {"Kept": "FRS"}


def test_an_mbox_splits_the_same_wherever_its_blocks_end(tmp_path, monkeypatch):
    messages = [data.replace(b"\nFrom here", b"\n>From here") for data in MAIL]
    path = write(tmp_path / "box", *messages)
    for size in range(1, 400, 7):
        monkeypatch.setattr(sources, "_BLOCK", size)
        assert [data for *_, data in sources.split(path)] == [each + b"\n" for each in messages]


def test_twins_without_an_id_keep_their_own_marks(tmp_path):
    twins = [f"From: cron@example.com\nSubject: Backup\n\nDisk {n}\n".encode() for n in "abc"]
    with closing(mailbox.mbox(path := tmp_path / "box")) as other, opened(path) as box:
        first = other.add(twins[0])
        other.add(twins[1])
        other.flush()
        (a,), (b,) = (box.find(Query(body=(name,))) for name in "ab")
        box.move("inbox", a, "trash")
        box.flag("inbox", b, SEEN, True)
        other.remove(first)
        other.add(twins[2])
        other.flush()
        assert box.find(Query("trash")) == []
        assert b"Disk b" in box.load("inbox", b)
        assert box.find(Query(unread=True)) == box.find(Query(body=("c",))) != []


@pytest.mark.parametrize("watched", [0, 1000])
def test_marks_follow_the_message_and_not_its_files_name(tmp_path, monkeypatch, watched):
    monkeypatch.setattr(sources, "_WATCHED", watched)
    for number, data in enumerate(MAIL[2:]):
        (tmp_path / f"{number}.eml").write_bytes(data)
    with opened(tmp_path) as box:
        box.move("inbox", key_of(box, "Budget"), "trash")
        (tmp_path / "0.eml").rename(tmp_path / "renamed.eml")
        (tmp_path / "0.eml").write_bytes(MAIL[0])
        assert contents(box) == {"inbox": ["Old news", "Slides"], "trash": ["Budget"]}
        key = key_of(box, "Slides")
        (tmp_path / "1.eml").write_bytes(MAIL[1])
        with pytest.raises(MailError, match="no longer there"):
            box.move("inbox", key, "trash")
        assert contents(box) == {"inbox": ["Old news", "Päivän lounas"], "trash": ["Budget"]}


def test_an_empty_folder_opens_again_after_a_draft_and_has_its_subfolders(tmp_path):
    with opened(tmp_path) as box:
        box.discard_draft(box.store("drafts", MAIL[0]))
    with opened(tmp_path) as box:
        (tmp_path / "Work" / "Alpha").mkdir(parents=True)
        (tmp_path / "Work" / "Alpha" / "a.eml").write_bytes(MAIL[2])
        box.store("inbox", MAIL[3])
        assert contents(box) == {"inbox": ["Slides"], "Work/Alpha": ["Budget"]}


def test_assistants_that_write_at_once_lose_no_mark(tmp_path):
    path = write(tmp_path / "box", *(mail(f"S{number}") for number in range(24)))

    def delete(start):
        with opened(path) as mine:
            for key in keys[start::3]:
                mine.move("inbox", key, "trash")

    with opened(path) as box:
        keys = box.find(Query())
        threads = [threading.Thread(target=delete, args=(start,)) for start in range(3)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
        assert box.find(Query("trash")) == keys


@pytest.mark.parametrize("data", [b"{", b'{"format": 3}', b'{"format": 2, "flags": 1}', b"[]"])
def test_marks_that_cannot_be_read_are_not_overwritten(tmp_path, data):
    (tmp_path / "a.eml").write_bytes(MAIL[0])
    with opened(tmp_path) as box:
        key = key_of(box, "Old news")
        (tmp_path / "uptake-marks.json").write_bytes(data)
        with pytest.raises(MailError, match=r"uptake-marks\.json"):
            box.flag("inbox", key, SEEN, True)
    assert (tmp_path / "uptake-marks.json").read_bytes() == data


def test_lines_that_end_in_a_carriage_return_never_read_as_an_empty_mailbox(tmp_path):
    with pytest.raises(InputError, match="carriage return"):
        open_mailbox(write(tmp_path / "box", MAIL[0], ending=b"\r"))
    (tmp_path / "a.eml").write_bytes(MAIL[0].replace(b"\n", b"\r"))
    with opened(tmp_path) as box:
        assert subjects(box, body=("text",)) == ["Old news"]
