"""Dialogues with every kind of mailbox, and with real servers."""

import os
import subprocess
from contextlib import closing

import pytest

from tests.mail.places import MAIL, Served, opened, right, subjects
from tests.mailing import message
from tests.serving import UPTAKE
from uptake.mail.boxes import imap
from uptake.mail.boxes.base import Query
from uptake.mail.boxes.opening import open_mailbox

pytestmark = pytest.mark.filterwarnings("ignore:.*(Requiring AUTH|login_data)")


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
    head = message("X <x@example.com>", "Bad", minute=9).partition(b"Content-Type")[0]
    place.add(head + b"Content-Type: message/rfc822\n\n" * 400)
    with opened(place) as box:
        say = talker(box)
        assert "damaged" in say("read the first one")
        assert "damaged" in say("forward it to anna")
        assert "Slides" in say("next")


def test_delete_expunges_no_other_message_and_finds_trash_by_its_attribute(wired, talker):
    place, _, box = wired
    place.other.client.uid("STORE", place.other.uids('SUBJECT "Old"')[0], "+FLAGS", "(\\Deleted)")
    talker(box)("mark the one about the budget as read", "delete the one about slides", "yes")
    assert "Old news" in [subject for *_, subject in place.state()]
    place.other.folder.set("Roskakori")
    assert [subject for *_, subject in place.state()] == ["Slides"]


def test_a_dropped_connection_is_made_again(wired, talker):
    _, wire, box = wired
    say = talker(box)
    wire.cut()
    assert "Slides" in say("read the first one")
    say("delete it")
    wire.cut()
    say("yes")
    assert say.subjects("trash") == ["Slides"]


def test_bodies_are_fetched_only_to_be_read_or_searched(wired, talker):
    _, wire, box = wired
    say = talker(box)
    say("list my mail", "anything from anna", "how many have slides in the subject")
    assert b"PEEK[]" not in wire.said
    say("read it")
    assert wire.said.count(b"PEEK[]") == 1


def test_a_sender_from_long_ago_is_found_by_the_server(imap_server, new_user, talker, monkeypatch):
    monkeypatch.setattr(imap, "RECENT", 2)
    place = Served(imap_server, new_user())
    for data in (message("Quentin Zabrowski <qz@example.com>", "Hello"), *MAIL):
        place.add(data)
    with closing(open_mailbox(place.address, right)) as box:
        assert "one message from Quentin Zabrowski" in talker(box)("anything from quentin")
        assert "one message from Mäkelä, Satu" in talker(box)("anything from mäkelä")


def test_the_command_speaks_of_a_wrong_password(imap_server):
    command = UPTAKE, "mail", f"imap://me@127.0.0.1:{imap_server.port}", "--lang", "sv"
    environment = os.environ | {"UPTAKE_IMAP_PASSWORD": "hunter2"}
    done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stdout.startswith("E-postservern godtog inte lösenordet.")
    assert "hunter2" not in done.stderr


def test_a_reply_is_sent_once_and_kept_in_sent(wired, smtp, talker):
    place, _, box = wired
    say = talker(box, smtp=smtp.outbox())
    assert say("reply saying hyvä juttu", "yes") == "Sent to Anna Berg."
    say("yes", "send it", "yes")
    assert [each.rcpt_tos for each in smtp.received] == [["anna@example.com"]]
    place.other.folder.set("Lähetetyt viestit")
    assert [each.text.strip() for each in place.other.fetch()] == ["hyvä juttu"]


def test_a_refused_recipient_keeps_the_text(smtp, talker):
    say = talker(smtp=smtp.outbox())
    assert "refused that recipient" in say("tell tom that the door is open", "yes")
    assert say.subjects("drafts") == ["the door is open"]
    assert "the door is open" in say("send it to priya instead")
    say("yes")
    assert [each.rcpt_tos for each in smtp.received] == [["priya@example.net"]]


def test_a_wrong_smtp_password_is_explained(smtp, talker):
    say = talker(smtp=smtp.outbox("hunter2"))
    assert "didn't accept the password" in say("reply saying hello", "yes")
    assert not smtp.received


def test_a_message_that_may_have_gone_is_not_sent_again(smtp, talker):
    say, smtp.wire.cut_after = talker(smtp=smtp.outbox()), b"\r\n.\r\n"
    assert "may or may not have gone" in say("reply saying hello", "yes")
    say("yes", "send it", "yes")
    assert len(smtp.received) == len(say.subjects("drafts")) == 1


def test_a_message_that_cannot_have_gone_can_be_tried_again(smtp, talker):
    say, smtp.wire.cut_after = talker(smtp=smtp.outbox()), b"rcpt"
    assert "connection dropped. Please try again" in say("reply saying hello", "yes")
    say("send it", "yes")
    assert len(smtp.received) == 1
