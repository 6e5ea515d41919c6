"""A Recognizer or a client that is made before a fork answers on both sides of it."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from tests.serving import server_process
from tests.waiting import running, until

ROOT = Path(__file__).parents[2]

POOL = """
import asyncio, multiprocessing, os, sys, uptake
recognizer = uptake.connect(sys.argv[1]) if sys.argv[1:] else uptake.Recognizer()
before = recognizer.dialogue()
before.add("Shall I delete it?")

def ask(text):
    made = [before.tag(text, final=False, deadline_ms=60_000)]
    made.append(asyncio.run(before.atag(text, final=False, deadline_ms=60_000)))
    return [(each.act, each.reason, [vote.agent for vote in each.votes]) for each in made]

texts = ["yeah", "well i suppose that"]
expected = list(map(ask, texts))
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(ask, texts, 1) == expected
if not os.fork():  # a child that closes what it inherited, and exits in the ordinary way
    recognizer.close()
    sys.exit()
assert os.wait()[1] == 0
assert list(map(ask, texts)) == expected
assert all(each.ready and not each.restarts for each in recognizer.health().values())
print(expected[0][0][0], *expected[1][0][2])
"""


@pytest.fixture(scope="module")
def address():
    with tempfile.TemporaryDirectory() as folder, server_process(f"ipc://{folder}/bus") as server:
        yield server.address


@pytest.mark.parametrize("served", [False, True])
def test_multiprocessing(address, served):
    command = [sys.executable, "-c", POOL, *[address] * served]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (done.stdout, done.stderr) == (f"accept tbl compact{'' if served else ' neural'}\n", "")


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("GET", path)
    return json.load(connection.getresponse())


def test_gunicorn_with_preload(address, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        command = [sys.executable, "-m", "gunicorn", "--preload", "--workers=2", "--max-requests=2"]
        command += [f"--bind=fd://{descriptor}", f"--pythonpath={ROOT}", "tests.web:application"]
        environment = os.environ | {"UPTAKE_SERVER": address, "HOME": str(tmp_path)}
        master = subprocess.Popen(command, pass_fds=[descriptor], env=environment, cwd=tmp_path)
    try:
        replies = [get(port, path) for path in ("/own", "/served") * 4]
        descendants = [each.pid for each in psutil.Process(master.pid).children(recursive=True)]
    finally:
        master.terminate()
        master.wait(60)
    assert {(reply["act"], reply["in_parent"]) for reply in replies} == {("accept", "accept")}
    assert not {reply["reason"] for reply in replies} & {"fallback", "no_vote", "deadline"}
    # Workers are replaced after two requests, so later ones fork from a parent that has had others.
    assert len({reply["pid"] for reply in replies} - {master.pid}) > 2
    until(lambda: not any(map(running, descendants)))


SHORT_LIVED = """
import os, uptake
recognizer = uptake.Recognizer()
if not os.fork():
    recognizer.dialogue().tag("yeah")
    while not recognizer.health()["neural"].pid:
        pass
    os._exit(0)  # as a pool's child does, while its worker is still starting
os.wait()
"""


def test_a_child_that_ends_at_once_leaves_nothing_behind(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("t")
    command, environment = (
        [sys.executable, "-c", SHORT_LIVED],
        os.environ | {"TMPDIR": str(scratch)},
    )
    # Standard error stays open, and this waits, until the last worker has gone too.
    done = subprocess.run(command, capture_output=True, env=environment, timeout=200)
    assert (done.returncode, done.stderr, list(scratch.iterdir())) == (0, b"", [])
