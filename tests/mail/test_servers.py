import os
import ssl
import subprocess
from contextlib import closing

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from scripts.mail.dovecot import PASSWORD, free_port
from tests.mail.test_boxes import MAIL, Served
from tests.mailing import Wire, message
from tests.serving import UPTAKE
from uptake.bus.errors import InputError
from uptake.mail.boxes import imap
from uptake.mail.boxes.base import MailError, Query
from uptake.mail.boxes.opening import open_mailbox, open_outbox
from uptake.mail.boxes.servers import Account

pytestmark = pytest.mark.filterwarnings("ignore:.*(Requiring AUTH|login_data)")


def right(_):
    return PASSWORD


@pytest.fixture(params=["imap_server", "old_imap_server"])
def wired(request, new_user):
    """A filled mailbox, opened through a relay."""
    server, user = request.getfixturevalue(request.param), new_user()
    place = Served(server, user)
    for data in MAIL:
        place.add(data)
    with closing(Wire(server.port)) as wire:
        box = open_mailbox(f"imap://{user}@127.0.0.1:{wire.port}", right)
        yield place, wire, box
        box.close()


def test_delete_expunges_no_other_message_and_finds_trash_by_its_attribute(wired, talker):
    place, _, box = wired
    place.other.client.uid("STORE", place.other.uids('SUBJECT "Old"')[0], "+FLAGS", "(\\Deleted)")
    talker(box)("mark the one about the budget as read", "delete the one about slides", "yes")
    assert "Old news" in [subject for *_, subject in place.state()]
    place.other.folder.set("Roskakori")
    assert [subject for *_, subject in place.state()] == ["Slides"]


def test_a_search_string_is_only_ever_a_string(wired):
    place, _, box = wired
    before = place.state()
    hostile = 'x"\r\nA1 UID STORE 1:* +FLAGS (\\Deleted)\r\nA2 EXPUNGE\r\n{5}'
    assert box.find(Query(words=(hostile,), addresses=(hostile,))) == []
    assert box.people("inbox", hostile) == []
    assert place.state() == before


def test_a_dropped_connection_is_explained_and_made_again(wired, talker):
    _, wire, box = wired
    say = talker(box)
    wire.cut()
    assert "Slides" in say("read the first one")
    say("delete it")
    wire.cut()
    assert "connection dropped" in say("yes")
    assert say.subjects("trash") == []
    say("delete it", "yes")
    assert say.subjects("trash") == ["Slides"]


def test_bodies_are_fetched_only_to_be_read(wired, talker):
    _, wire, box = wired
    say = talker(box)
    say("list my mail", "anything from anna", "how many are about slides")
    assert b"PEEK[]" not in wire.said
    say("read the one about slides")
    assert wire.said.count(b"PEEK[]") == 1


def test_old_uids_are_not_used_in_a_rebuilt_folder(imap_server, new_user):
    place = Served(imap_server, new_user())
    place.other.append(MAIL[0], "Roskakori")
    with closing(open_mailbox(place.address, right)) as box:
        (key,) = box.find(Query("trash"))
        box.find(Query())
        place.other.folder.delete("Roskakori")
        place.other.append(MAIL[1], "Roskakori")
        with pytest.raises(MailError, match="vanished"):
            box.move("trash", key, "inbox")


def test_a_sender_from_long_ago_is_found_by_the_server(imap_server, new_user, talker, monkeypatch):
    monkeypatch.setattr(imap, "RECENT", 2)
    place = Served(imap_server, new_user())
    for data in (message("Quentin Zabrowski <qz@example.com>", "Hello"), *MAIL):
        place.add(data)
    with closing(open_mailbox(place.address, right)) as box:
        assert "one message from Quentin Zabrowski" in talker(box)("anything from quentin")
        assert "one message from Mäkelä, Satu" in talker(box)("anything from mäkelä")


def test_a_wrong_password_is_named_and_not_shown(imap_server):
    with pytest.raises(MailError, match=r"password for me@127.0.0.1 was refused") as raised:
        open_mailbox(f"imap://me@127.0.0.1:{imap_server.port}", lambda _: "hunter2")
    assert "hunter2" not in repr(raised.value) + repr(raised.value.__cause__)


def test_the_command_speaks_of_a_wrong_password(imap_server):
    command = UPTAKE, "mail", f"imap://me@127.0.0.1:{imap_server.port}", "--lang", "sv"
    environment = os.environ | {"UPTAKE_IMAP_PASSWORD": "hunter2"}
    done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "E-postservern godtog inte lösenordet.\n")
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(
    "url",
    ["imaps://me:hunter2@localhost", "imaps://me:hunter2@[localhost", "pop://me:hunter2@localhost"],
)
def test_a_password_in_an_argument_is_refused_and_not_repeated(url):
    with pytest.raises(InputError) as raised:
        open_mailbox(url, right)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["imap", "imaps"])
def test_tls_is_verified(tls_imap_server, request, scheme):
    port = tls_imap_server.tls_port if scheme == "imaps" else tls_imap_server.port
    with pytest.raises(MailError, match="certificate"):
        open_mailbox(f"{scheme}://me@127.0.0.1:{port}", right)
    request.getfixturevalue("trusted")
    with pytest.raises(MailError, match=r"certificate.*mismatch"):
        open_mailbox(f"{scheme}://me@localhost:{port}", right)
    with closing(open_mailbox(f"{scheme}://me@127.0.0.1:{port}", right)) as box:
        assert box.find(Query()) == []


def test_no_password_goes_in_clear_to_another_host(imap_server, smtp, monkeypatch):
    assert not Account("imap", False, "me", "mail.example.com", 143).local
    monkeypatch.setattr(Account, "local", False)
    with closing(Wire(imap_server.port)) as wire, pytest.raises(MailError, match="no TLS"):
        open_mailbox(f"imap://me@127.0.0.1:{wire.port}", right)
    assert b"LOGIN" not in wire.said
    with pytest.raises(MailError, match="unencrypted"):
        open_outbox(f"smtp://me@127.0.0.1:{smtp.wire.port}", right).send(b"", "a@b.cc", "c@d.ee")
    assert b"AUTH" not in smtp.wire.said


class Post:
    """An SMTP server that refuses mail for Tom."""

    def __init__(self, **options):
        self.received, port = [], free_port()
        self.controller = Controller(
            self,
            "127.0.0.1",
            port,
            server_hostname="localhost",
            authenticator=lambda *given: AuthResult(
                success=given[-1].password.decode() == PASSWORD, handled=False
            ),
            auth_required=True,
            auth_require_tls=False,
            **options,
        )
        self.controller.start()
        self.wire = Wire(port)

    def outbox(self, password=PASSWORD):
        return open_outbox(f"smtp://me@127.0.0.1:{self.wire.port}", lambda _: password)

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("tom"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.received.append(envelope)
        return "250 OK"

    def close(self):
        self.wire.close()
        self.controller.stop()


@pytest.fixture
def smtp():
    with closing(Post()) as server:
        yield server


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


def test_smtp_verifies_tls(authority, request):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with closing(Post(tls_context=context)) as server:
        with pytest.raises(MailError, match="untrusted"):
            server.outbox().send(MAIL[0], "a@b.cc", "c@d.ee")
        request.getfixturevalue("trusted")
        server.outbox().send(MAIL[0], "a@b.cc", "c@d.ee")
    assert len(server.received) == 1
    assert b"AUTH" not in server.wire.said
