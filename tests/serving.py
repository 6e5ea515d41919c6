"""Servers and raw peers for the service tests."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import msgpack
import zmq

import uptake

UPTAKE = Path(sys.executable).with_name("uptake")
FAST = ["tbl", "compact"]


@contextmanager
def serving(address, model="conversation", **options):
    """Run a server in a thread."""
    with uptake.Server(model, address, **{"agents": FAST, **options}) as server:
        (thread := threading.Thread(target=server.run)).start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()


@contextmanager
def process(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as running:
        try:
            yield running
        finally:
            running.kill()


@contextmanager
def server_process(address, *options):
    with process(
        UPTAKE, "serve", "--address", address, "--agents", "tbl,compact", *options
    ) as running:
        running.address = running.stdout.readline().strip()
        yield running


class Peer:
    """Speaks the protocol with nothing but pyzmq and msgpack."""

    def __init__(self, address, **options):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        for name, value in {"linger": 0, "rcvtimeo": 20_000, **options}.items():
            setattr(self.socket, name, value)
        self.socket.connect(address)

    def send(self, type, **fields):
        self.socket.send(msgpack.packb([1, {"type": type, **fields}]))

    def receive(self):
        return msgpack.unpackb(self.socket.recv())[1]

    def ask(self, type, **fields):
        self.send(type, **fields)
        return self.receive()

    def close(self):
        self.socket.close()
