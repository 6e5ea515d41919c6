"""Mailboxes and servers for the tests. A place is a mailbox as another program sees it."""

import mailbox
from contextlib import closing

import imap_tools
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from scripts.mail.dovecot import PASSWORD, free_port
from tests.mailing import Wire, message
from uptake.mail.boxes.base import Query
from uptake.mail.boxes.opening import open_mailbox, open_outbox

KINDS = ["maildir", "mbox", "eml", "imap_server", "old_imap_server", "prefixed_imap_server"]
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


def right(_):
    return PASSWORD


def filled(place, messages):
    for data in messages:
        place.add(data)
    return place


def opened(place, port=None):
    """Open a place, or a path. With a `port`, its server is reached through that relay."""
    address = getattr(place, "address", place)
    return closing(open_mailbox(f"{address.rpartition(':')[0]}:{port}" if port else address, right))


def subjects(box, folder="inbox", **query):
    return [each.subject for each in box.envelopes(folder, box.find(Query(folder, **query)))]


def contents(box):
    """Give each folder that has mail, with the subjects in it."""
    return {folder: found for folder in box.folders() if (found := sorted(subjects(box, folder)))}


def key_of(box, subject, folder="inbox"):
    (key,) = (e.key for e in box.envelopes(folder, box.find(Query(folder))) if e.subject == subject)
    return key
