"""Every kind of mailbox finds exactly the messages that a query describes."""

import re
import socket
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from email.message import EmailMessage
from email.utils import format_datetime
from random import Random

import pytest

from tests.mail.places import MAIL, Served, filled, key_of, opened, subjects
from tests.mailing import Wire, message
from uptake.mail.boxes import headers, imap_folder, imap_search
from uptake.mail.boxes.base import ANSWERED, FLAGGED, SEEN, MailError, Person, Query
from uptake.mail.boxes.memory import Memory

WORDS = ["invoice", "invoices", "voice", "päivä", "paiva", "päivän", "år", "ar", "plumber", "4711"]
TERMS = [*WORDS, "invoic*", "päiv*", "å*", "plum*", "absent"]
ADDRESSES = ["anna@example.com", "joanna@example.com", "anna@example.com.au", "tom@example.com"]
START = datetime(2025, 3, 1, tzinfo=UTC)


@dataclass
class Made:
    """A generated message, and the facts that it was made from."""

    sender: str
    to: str
    cc: str
    subject: list[str]
    body: list[str]
    sent: datetime
    flags: str
    attachment: bool
    newsletter: bool

    @classmethod
    def at_random(cls, rng, number):
        zone = timezone(timedelta(hours=rng.choice([-11, 0, 13])))
        return cls(
            *rng.choices(ADDRESSES, k=3),
            [*rng.sample(WORDS, 2), f"n{number}"],
            rng.sample(WORDS, 3),
            (START + timedelta(hours=5 * number)).astimezone(zone),
            "".join(flag for flag in (FLAGGED, ANSWERED, SEEN) if rng.random() < 0.5),
            rng.random() < 0.4,
            rng.random() < 0.4,
        )

    def written(self, rng):
        made = EmailMessage()
        made["From"] = f'"{rng.choice(ADDRESSES)}" <{rng.choice([str, str.upper])(self.sender)}>'
        made["To"], made["Cc"] = f"me@example.org, {self.to}", f'"Berg, A" <{self.cc}>'
        made["Subject"] = ", ".join(self.subject).title()
        made["Date"] = format_datetime(self.sent)
        if self.newsletter:
            name, value = rng.choice([("List-Id", "<l.example>"), ("Precedence", "Bulk")])
            made[name] = value
        text = ".\n".join(self.body).capitalize()
        if rng.random() < 0.5:
            charset, cte = rng.choice([("utf-8", "base64"), ("latin-1", "quoted-printable")])
            made.set_content(text, charset=charset, cte=cte)
        else:
            html = text.replace("ä", "&auml;").replace("å", "&#229;")
            made.set_content(f'<p class="plumber">{html}</p>', subtype="html")
            made.add_related(b"logo", "image", "png", cid="<logo>", filename="logo.png")
        if self.attachment:
            kind = rng.choice([("application", "pdf"), ("image", "jpeg")])
            made.add_attachment(b"invoice", *kind, filename="päivä.bin")
        return made.as_bytes()

    def meets(self, query):
        def has(words, terms):
            return any(re.fullmatch(t.replace("*", ".*"), w) for t in terms for w in words)

        day = self.sent.astimezone().date()
        return all(
            met
            for asked, met in [
                (query.senders, self.sender in query.senders),
                (query.recipients, {self.to, self.cc} & {*query.recipients}),
                (query.subject, has(self.subject, query.subject)),
                (query.body, has(self.body, query.body)),
                (query.since, day >= (query.since or day)),
                (query.before, day < (query.before or day)),
                (query.unread, SEEN not in self.flags),
                (query.flagged, FLAGGED in self.flags),
                (query.attachment, self.attachment),
                (query.newsletter, self.newsletter),
            ]
            if asked
        )


def random_query(rng):
    conditions = {
        "senders": tuple(rng.sample(ADDRESSES, rng.randint(1, 2))),
        "recipients": (rng.choice(ADDRESSES),),
        "subject": tuple(rng.sample([*TERMS, "*voice", "*äiv*"], rng.randint(1, 2))),
        "body": tuple(rng.sample(TERMS, rng.randint(1, 2))),
        "since": date(2025, 3, rng.randint(1, 6)),
        "before": date(2025, 3, rng.randint(1, 6)),
        **dict.fromkeys(["unread", "flagged", "attachment", "newsletter"], True),
    }
    chosen = rng.sample([*conditions, "subject", "body", "body"], rng.randint(1, 2))
    return Query(**{name: conditions[name] for name in chosen})


def check_queries(place, port=None):
    rng = Random(0)
    made = [Made.at_random(rng, number) for number in range(24)]
    with opened(filled(place, [each.written(rng) for each in made])) as box:
        keys = box.find(Query())
        for key, each in zip(keys, reversed(made), strict=True):
            for flag in each.flags:
                box.flag("inbox", key, flag, True)
    for _ in range(30):
        with opened(place, port) as box:  # anew, so that a server must narrow the field
            for query in (random_query(rng) for _ in range(3)):
                expected = [k for k, e in zip(keys, reversed(made), strict=True) if e.meets(query)]
                assert box.find(query) == expected, query


@pytest.fixture
def many(monkeypatch):
    """Treat any number of messages as many, so that the server's SEARCH is used."""
    monkeypatch.setattr(imap_search, "FEW", 0)
    monkeypatch.setattr(imap_search, "_MANY_BODIES", 3)


def test_random_queries(empty_place, many):
    check_queries(empty_place)


class Quirky(Wire):
    """A relay that makes a server match only whole words, or accept only ASCII, or both."""

    def __init__(self, port, whole_words, ascii_only):
        self._whole_words, self._ascii_only = whole_words, ascii_only
        super().__init__(port)

    def _relay(self, client, server):
        threading.Thread(target=self._commands, args=(client, server), daemon=True).start()
        with client, server, suppress(OSError):
            while data := server.recv(65536):
                client.sendall(data)

    def _commands(self, client, server):
        with suppress(OSError), client.makefile("rb") as lines:
            for line in lines:
                if self._ascii_only and b" CHARSET " in line:
                    client.sendall(line.split()[0] + b" NO [BADCHARSET (US-ASCII)] Only ASCII\r\n")
                    continue
                if b" SEARCH " in line and line.endswith(b"}\r\n"):
                    client.sendall(b"+ go on\r\n")
                    line = b'%b"%b"\r\n' % (line.rpartition(b"{")[0], next(lines).strip())
                if b" SEARCH " in line and self._whole_words:
                    line = re.sub(rb'(SUBJECT|BODY|FROM) "?([^" \r]+)"?', self._term, line)
                server.sendall(line)
            server.shutdown(socket.SHUT_RDWR)

    def _term(self, found):
        whole = found[2].decode() in [*WORDS, *ADDRESSES, "auml", "229"]
        return found[0] if whole else found[1] + b" nothing-has-this"


@pytest.mark.parametrize(("whole_words", "ascii_only"), [(1, 0), (0, 1), (1, 1)])
def test_random_queries_on_a_limited_server(imap_server, new_user, many, whole_words, ascii_only):
    place = Served(imap_server, new_user())
    with closing(Quirky(imap_server.port, whole_words, ascii_only)) as relay:
        check_queries(place, relay.port)
        place.add(message("Åsa Mäkelä <am@example.fi>", "Hello"))
        for hint in ("mäkel", "åsa", "å"):
            with opened(place, relay.port) as box:
                assert box.people("inbox", hint) == [Person("Åsa Mäkelä", "am@example.fi")]


def test_mail_with_no_charset_or_half_a_type_is_judged_alike(empty_place, many):
    odd = "Subject: Päivä\n\nTerveisin Jörgen\n".encode("cp1252")
    filled(empty_place, [odd, b"Subject: Half\nContent-Type: text\n\nHello\n", *MAIL])
    for query in ({"body": ("jörgen",)}, {"subject": ("päivä",)}):
        with opened(empty_place) as box:
            assert subjects(box, **query) == ["Päivä"]
            assert subjects(box, attachment=True) == []


def test_a_server_narrows_a_thread_without_losing_any_of_it(imap_server, new_user, many):
    mail = [
        message("a@example.com", "Plans", Message_ID="<1@[192.168.1.2]>"),
        message("b@example.com", "Other", minute=1),
        message("b@example.com", "Changed", minute=2, In_Reply_To="<1@[192.168.1.2]>"),
        message("b@example.com", "Re: Changed", minute=3),
    ]
    with opened(place := filled(Served(imap_server, new_user()), mail)) as box:
        key = key_of(box, "Plans")
    with opened(place) as box:
        assert [each.date.minute for each in box.thread("inbox", key)] == [0, 2, 3]


def test_a_search_that_cannot_be_finished_says_so(imap_server, new_user, monkeypatch):
    mail = [message("a@example.com", f"S{number}", "The plumber.") for number in range(25)]
    with opened(filled(Served(imap_server, new_user()), mail)) as box:
        with monkeypatch.context() as patch:
            patch.setattr(imap_search, "MOST_BODIES", 24)
            with pytest.raises(MailError) as raised:
                box.find(Query(body=("plumber",)))
            assert raised.value.prompt == "search_too_wide"
        monkeypatch.setattr(imap_folder, "FETCH_S", -1)
        monkeypatch.setattr(imap_folder, "_BODIES_AT_ONCE", 10)
        for _ in range(2):
            with pytest.raises(MailError, match="still to be fetched"):
                box.find(Query(body=("plumber",)))
        assert len(box.find(Query(body=("plumber",)))) == 25


@pytest.mark.parametrize(
    ("term", "text", "found"),
    [
        ("e-mail", "Your E-Mail came", True),
        ("e-mail", "mail e", False),
        ("don't", "I don\u2019t", True),
        ("3.50", "It is 3.50.", True),
        ("3.50", "50 or 3", False),
        ("päivä", "Pa\u0308iva\u0308!", True),
        ("straße", "STRASSE", True),
        ("report", "annual_report_2024", True),
        ("e-ma*", "e-mails", True),
        ("*port", "report", True),
        ('"', 'a " b', False),
        ("*", "anything", False),
        ("near", "NEAR(a b) OR c", True),
    ],
)
def test_terms(tmp_path, term, text, found):
    (tmp_path / "a.eml").write_bytes(message("a@example.com", text, text))
    with opened(tmp_path) as box:
        for field in ("subject", "body", "body"):  # the second time, from the index
            assert bool(subjects(box, **{field: (term,)})) == found


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (b"Berg, Anna <A@x.org>, b@x.org", [("Berg, Anna", "a@x.org"), ("b@x.org", "b@x.org")]),
        (b"anna@x.org <evil@y.org>", [("anna@x.org", "evil@y.org")]),
        (b'"<anna@x.org>, Anna" <evil@y.org>', [("<anna@x.org>, Anna", "evil@y.org")]),
        (b"Team: A <a@x.org>,\n\tb@x.org;", [("A", "a@x.org"), ("b@x.org", "b@x.org")]),
        (b"a@x.org (Berg, A); B <b@x.org>", [("Berg, A", "a@x.org"), ("B", "b@x.org")]),
        (b"=?utf-8?q?M=C3=A4ki,_S?= <s@x.fi>", [("Mäki, S", "s@x.fi")]),
        (b"=?iso-8859-1?q?=80?= M\xe4ki <s@x.fi>", [("€ Mäki", "s@x.fi")]),
        (b"Shop: offers <s@x.org>", [("Shop: offers", "s@x.org")]),
        (b"undisclosed-recipients:;", []),
    ],
)
def test_addresses(header, expected):
    assert headers.people(header) == tuple(Person(*each) for each in expected)


def test_every_recipient_counts_however_many_there_are():
    many = ",\n ".join(f"p{number}@example.com" for number in range(900))
    box = Memory([(f"To: {many}\nTo: last@example.com\nSubject: All\n\nHi".encode(), "")])
    for address in ("p899@example.com", "last@example.com"):
        assert subjects(box, recipients=(address,)) == ["All"]
