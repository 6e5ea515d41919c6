import tempfile

import pytest

from tests.serving import Peer, serving


@pytest.fixture
def address():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        yield f"ipc://{folder}/bus"


@pytest.fixture
def server(address):
    with serving(address, policy="all") as running:
        yield running


@pytest.fixture
def peer(address):
    peers = []

    def make(at=address, **options):
        peers.append(Peer(at, **options))
        return peers[-1]

    yield make
    for each in peers:
        each.close()
