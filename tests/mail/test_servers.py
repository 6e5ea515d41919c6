"""IMAP and SMTP servers: logging in, refusals, and what is never sent to them."""

import base64
import shlex
import socket
import ssl
import sys
import threading
from contextlib import closing, contextmanager

import pytest
from aiosmtpd.smtp import AuthResult

from scripts.mail import dovecot
from tests.mail.places import MAIL, Post, Served, contents, filled, key_of, opened, right, subjects
from tests.mailing import Wire
from uptake.bus.errors import InputError
from uptake.mail.boxes import imap_search
from uptake.mail.boxes.base import MailError, Query
from uptake.mail.boxes.opening import open_mailbox, open_outbox
from uptake.mail.boxes.servers import Account

pytestmark = pytest.mark.filterwarnings("ignore:.*(Requiring AUTH|login_data)")

TOKEN = "ya29.a0-Token_1"


def unasked(_):
    raise AssertionError("a password was asked for")


def test_no_change_expunges_another_message(wired):
    place, _, box = wired
    key = box.store("drafts", MAIL[0])
    place.other.append(MAIL[1], "Drafts", flag_set=["\\Deleted"])
    place.other.client.uid("STORE", place.other.uids('SUBJECT "Old"')[0], "+FLAGS", "(\\Deleted)")
    box.move("inbox", key_of(box, "Slides"), "trash")
    box.discard_draft(key)
    for folder, kept in (
        ("INBOX", "Old news"),
        ("Roskakori", "Slides"),
        ("Drafts", "Päivän lounas"),
    ):
        place.other.folder.set(folder)
        assert kept in [subject for *_, subject in place.state()]


def test_a_discarded_draft_leaves_the_server(wired):
    place, _, box = wired
    box.discard_draft(box.store("drafts", MAIL[0]))
    place.other.folder.set("Drafts")
    assert place.state() == []


def test_folders_are_found_and_made_in_the_servers_namespace(prefixed_imap_server, new_user):
    place = filled(Served(prefixed_imap_server, new_user()), MAIL)
    for name in ("INBOX.Spam", "INBOX.Projects.Alpha"):
        place.other.folder.create(name)
    with opened(place) as box:
        assert box.folders() == ["inbox", "trash", "sent", "junk", "Projects/Alpha"]
        for key, to in zip(box.find(Query()), ["trash", "sent", "junk", "archive"], strict=True):
            box.move("inbox", key, to)
    names = {each.name for each in place.other.folder.list()} - {"INBOX", "INBOX.Projects"}
    assert {name: place.other.folder.status(name)["MESSAGES"] for name in names} == {
        "INBOX.Deleted Items": 1,
        "INBOX.Sent Items": 1,
        "INBOX.Spam": 1,
        "INBOX.Archive": 1,
        "INBOX.Projects.Alpha": 0,
    }


def test_a_declared_role_wins_over_a_usual_name_and_folders_come_and_go(wired):
    place, _, box = wired
    place.other.folder.create("Trash")
    place.other.append(MAIL[0], "Trash")
    box.move("inbox", key_of(box, "Slides"), "trash")
    assert (subjects(box, "trash"), subjects(box, "Trash")) == (["Slides"], ["Old news"])
    box.find(Query())
    place.other.folder.delete("Trash")
    assert subjects(box, "Trash") == []
    assert "Trash" not in box.folders()


def test_a_connection_that_was_cut_is_made_again(wired):
    _, wire, box = wired
    key = key_of(box, "Slides")
    wire.cut()
    box.move("inbox", key, "trash")
    wire.cut()
    box.store("drafts", MAIL[0])
    wire.cut_after = b"BODY.PEEK[])"
    with pytest.raises(MailError) as raised:
        box.load("inbox", key_of(box, "Budget"))
    assert raised.value.prompt == "connection_lost"
    assert contents(box).keys() == {"inbox", "trash", "drafts"}


def test_a_full_mailbox_is_refused_in_the_servers_words(has_dovecot):
    quota = "mail_plugins = quota\nplugin {\nquota = maildir\nquota_rule = *:messages=1\n}"
    with (
        dovecot.running(more=quota) as server,
        opened(filled(Served(server, "me"), MAIL[:1])) as box,
    ):
        with pytest.raises(MailError) as raised:
            box.store("drafts", MAIL[1])
        assert contents(box) == {"inbox": ["Old news"]}
    assert raised.value.prompt == "server_refused"
    assert raised.value.reason == "Quota exceeded (mailbox for user is full)"


@contextmanager
def refusing(greeting, answer):
    """Run an IMAP server that gives one answer to a login."""

    def serve():
        with listener.accept()[0] as client, client.makefile("rb") as lines:
            client.sendall(greeting + b"\r\n")
            for line in lines:
                said = answer if b"LOGIN" in line else b"* CAPABILITY IMAP4rev1\r\nTAG OK done"
                client.sendall(said.replace(b"TAG", line.split()[0]) + b"\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"imap://me@127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("greeting", "answer", "prompt", "reason"),
    [
        (
            b"* OK",
            b"TAG NO [ALERT] App password required",
            "wrong_password",
            "App password required",
        ),
        (b"* OK", b"* NO [ALERT] Enable IMAP\r\nTAG NO No.", "wrong_password", "Enable IMAP No."),
        (b"* OK", b"* OK [ALERT] Pay first\r\nTAG NO No.", "wrong_password", "Pay first No."),
        (b"* OK", b"TAG BAD Can't use hunter2 here", "wrong_password", "Can't use … here"),
        (b"* OK", b"TAG NO [UNAVAILABLE] Back at 5", "server_refused", "Back at 5"),
        (b"* OK", b"TAG NO V\xc3\xa4\xc3\xa4r\xc3\xa4\x1b\x07", "wrong_password", "Väärä"),
        (b"* OK", b"TAG NO " + b"x" * 900, "wrong_password", "x" * 200),
        (b"* OK", b"* BYE [ALERT] Locked\r\nTAG NO No.", "connection_lost", "Locked"),
        (b"* BYE Too many connections", b"", "server_refused", "Too many connections"),
    ],
)
def test_a_refused_login_gives_the_servers_reason(greeting, answer, prompt, reason):
    with refusing(greeting, answer) as url, pytest.raises(MailError) as raised:
        open_mailbox(url, lambda _: "hunter2")
    assert (raised.value.prompt, raised.value.reason) == (prompt, reason)


@pytest.fixture
def token_command(tmp_path):
    """A file, and a command that prints it. No shell could run the command."""
    (path := tmp_path / "$(a token);").write_text(f"{TOKEN}\n")
    return path, shlex.join([sys.executable, "-c", f"print(open({str(path)!r}).read())"])


def test_imap_logs_in_with_a_token(has_dovecot, token_command, monkeypatch):
    with dovecot.running(secret=TOKEN) as server, closing(Wire(server.port)) as wire:
        url = f"imap://me@127.0.0.1:{wire.port}"
        monkeypatch.setenv("UPTAKE_IMAP_TOKEN", TOKEN)
        open_mailbox(url, unasked).close()
        assert base64.b64encode(f"user=me\1auth=Bearer {TOKEN}\1\1".encode()) in wire.said
        path, command = token_command
        monkeypatch.setenv("UPTAKE_IMAP_TOKEN_COMMAND", command)
        with closing(open_mailbox(url, unasked)) as box:
            path.write_text("expired")
            wire.cut()
            with pytest.raises(MailError, match=r"token for me@127.0.0.1 was refused"):
                box.find(Query())
            path.write_text(TOKEN)
            assert box.find(Query()) == []


@pytest.mark.parametrize("command", ["false", "true", "echo two words", "no-such-program"])
def test_a_command_that_gives_no_token_is_named(imap_server, monkeypatch, command):
    monkeypatch.setenv("UPTAKE_IMAP_TOKEN_COMMAND", command)
    with pytest.raises(MailError, match="UPTAKE_IMAP_TOKEN_COMMAND") as raised:
        open_mailbox(f"imap://me@127.0.0.1:{imap_server.port}", unasked)
    assert raised.value.prompt == "no_token"


class TokenPost(Post):
    async def auth_XOAUTH2(self, server, arguments):  # noqa: N802
        if base64.b64decode(arguments[1]) == f"user=me\1auth=Bearer {TOKEN}\1\1".encode():
            return AuthResult(success=True)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False, message="535 5.7.8 Token expired")


def test_smtp_logs_in_with_a_fresh_token_each_time(token_command, monkeypatch):
    path, command = token_command
    monkeypatch.setenv("UPTAKE_SMTP_TOKEN_COMMAND", command)
    with closing(TokenPost()) as server:
        outbox = open_outbox(f"smtp://me@127.0.0.1:{server.wire.port}", unasked)
        outbox.send(MAIL[0], "a@b.cc", "c@d.ee")
        path.write_text("old")
        with pytest.raises(MailError) as raised:
            outbox.send(MAIL[0], "a@b.cc", "c@d.ee")
    assert (raised.value.prompt, raised.value.reason) == ("wrong_password", "Token expired")
    assert len(server.received) == 1


def test_a_message_goes_to_all_of_its_recipients_or_to_none(smtp):
    with pytest.raises(MailError) as raised:
        smtp.outbox().send(MAIL[0], "a@b.cc", "c@d.ee", "tom@d.ee", "e@d.ee")
    assert (raised.value.prompt, raised.value.reason) == (
        "recipient_refused",
        "tom@d.ee: no such user",
    )
    smtp.outbox().send(MAIL[0], "a@b.cc", "c@d.ee", "e@d.ee", "c@d.ee")
    assert [each.rcpt_tos for each in smtp.received] == [["c@d.ee", "e@d.ee"]]


@pytest.mark.parametrize(
    ("cut", "prompt"), [(b"rcpt", "connection_lost"), (b"\r\n.\r\n", "maybe_sent")]
)
def test_a_cut_connection_says_whether_the_message_may_have_gone(smtp, cut, prompt):
    smtp.wire.cut_after = cut
    with pytest.raises(MailError) as raised:
        smtp.outbox().send(MAIL[0], "a@b.cc", "c@d.ee")
    assert (raised.value.prompt, len(smtp.received)) == (prompt, prompt == "maybe_sent")


def test_a_search_string_is_only_ever_a_string(wired, monkeypatch):
    monkeypatch.setattr(imap_search, "FEW", 0)
    place, _, box = wired
    before = place.state()
    hostile = 'x"\r\nA1 UID STORE 1:* +FLAGS (\\Deleted)\r\nA2 EXPUNGE\r\n{5}'
    assert box.recipients("inbox", hostile) == []
    for field in ("senders", "recipients", "subject", "body"):
        assert box.find(Query(**{field: (hostile,)})) == []
    assert box.people("inbox", hostile) == []
    assert place.state() == before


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


def test_a_wrong_password_is_named_and_not_shown(imap_server):
    with pytest.raises(MailError, match=r"password for me@127.0.0.1 was refused") as raised:
        open_mailbox(f"imap://me@127.0.0.1:{imap_server.port}", lambda _: "hunter2")
    assert "hunter2" not in repr(raised.value) + repr(raised.value.__cause__)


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
