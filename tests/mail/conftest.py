import itertools
from contextlib import closing
from functools import cache

import pytest
import trustme

import uptake
from scripts.mail import dovecot
from tests.mail import places
from tests.mailing import Talker, Wire


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Keep the indexes of bodies out of the user's own cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(scope="session")
def recognizers():
    opened = []

    @cache
    def of(language):
        opened.append(uptake.Recognizer(f"mail-{language}"))
        return opened[-1]

    yield of
    for each in opened:
        each.close()


@pytest.fixture
def talker(recognizers):
    return lambda mailbox=None, language="en", **more: Talker(
        recognizers(language), mailbox, language, **more
    )


@pytest.fixture
def say(talker):
    return talker()


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))


@pytest.fixture(scope="session")
def has_dovecot():
    if reason := dovecot.why_not():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def imap_server(has_dovecot):
    with dovecot.running() as server:
        yield server


@pytest.fixture(scope="session")
def old_imap_server(has_dovecot):
    """One without MOVE or UIDPLUS."""
    with dovecot.running(more="imap_capability = IMAP4rev1 SPECIAL-USE") as server:
        yield server


@pytest.fixture(scope="session")
def prefixed_imap_server(has_dovecot):
    """One with an INBOX. namespace, and without SPECIAL-USE."""
    with dovecot.running(folders=dovecot.UNDER_INBOX) as server:
        yield server


@pytest.fixture(scope="session")
def tls_imap_server(has_dovecot, authority):
    with dovecot.running(
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes()
    ) as server:
        yield server


@pytest.fixture(scope="session")
def new_user():
    return (f"user{number}" for number in itertools.count()).__next__


@pytest.fixture(params=places.KINDS)
def empty_place(request, tmp_path, new_user):
    """Each kind of mailbox in turn, as another program sees it."""
    if "imap" not in request.param:
        return places.Files(request.param, tmp_path)
    return places.Served(request.getfixturevalue(request.param), new_user())


@pytest.fixture
def place(empty_place):
    return places.filled(empty_place, places.MAIL)


@pytest.fixture
def box(place):
    with places.opened(place) as each:
        yield each


@pytest.fixture
def smtp():
    with closing(places.Post()) as server:
        yield server


@pytest.fixture(params=["imap_server", "old_imap_server"])
def wired(request, new_user):
    """A filled IMAP mailbox, a relay to its server, and the mailbox opened through that."""
    server = request.getfixturevalue(request.param)
    place = places.filled(places.Served(server, new_user()), places.MAIL)
    with closing(Wire(server.port)) as wire, places.opened(place, wire.port) as box:
        yield place, wire, box
