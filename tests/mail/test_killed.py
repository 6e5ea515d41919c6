"""The assistant is killed at random points of dictating, saving, sending and moving."""

import json
import os
import signal
import sys
from collections import Counter
from contextlib import closing
from random import Random

import pytest

import uptake
from tests.mail.places import MAIL, Files
from tests.mailing import Talker
from uptake.mail.boxes.base import Query
from uptake.mail.boxes.opening import open_mailbox
from uptake.mail.reading.mime import parse

LINES = ["the kettle is broken", "bring a ladder", "we start at nine", "the gate code changed"]
TURNS = [
    "reply", LINES[0], LINES[1], "end of message", "save it",
    "archive the one about the budget", "delete the one from hanna", "yes",
    "write to satu", LINES[2], LINES[3], "end of message", "yes",
    "send my draft", "yes",
]  # fmt: skip
WATCHED = ("/mail/writing/", "/mail/boxes/", "/mail/changes.py", "/mailbox.py", "/bus/system.py")


class Log:
    """A file of lines that outlasts a kill. As an outbox, it notes each message that is sent."""

    def __init__(self, path):
        self._path = path
        path.touch()

    def note(self, value):
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, json.dumps(value).encode() + b"\n")
        os.close(descriptor)

    def send(self, data, sender, *recipients):
        self.note(parse(data).get_body().get_content())

    def read(self):
        return [json.loads(line) for line in self._path.read_text().splitlines()]


@pytest.fixture(scope="module")
def inline():
    with uptake.Recognizer("mail-en", agents=["tbl", "linear", "grammar"], placement="inline") as r:
        yield r


def talk_until_killed(inline, place, outbox, answered, last_line):
    """Say the turns in a child, which dies at its nth line. Gives the lines run, or None."""
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert os.WIFSIGNALED(status) or os.WEXITSTATUS(status) == 0
        return None if os.WIFSIGNALED(status) else answered.read()[-1]
    lines = 0

    def count(frame, event, _):
        nonlocal lines
        if not any(part in frame.f_code.co_filename for part in WATCHED):
            return None
        if (lines := lines + 1) == last_line:
            os.kill(os.getpid(), signal.SIGKILL)
        return count

    try:
        say = Talker(inline, open_mailbox(place.address), smtp=outbox)
        sys.settrace(count)
        for turn in TURNS:
            say(turn)
            answered.note(turn)
        answered.note(lines)
        os._exit(0)
    finally:
        os._exit(1)


def run(inline, kind, folder, last_line):
    folder.mkdir()
    place, outbox, answered = Files(kind, folder), Log(folder / "sent"), Log(folder / "turns")
    for data in MAIL:
        place.add(data)
    lines = talk_until_killed(inline, place, outbox, answered, last_line)
    with closing(open_mailbox(place.address)) as box:
        # The next run agrees to everything, and tries to send whatever is left.
        say = Talker(inline, box, smtp=outbox)
        say("yes", "yes", *["send the first draft", "yes"] * 3)
        held = [(name, key) for name in box.folders() for key in box.find(Query(name))]
        drafts = [box.load(*each).decode() for each in held if each[0] == "drafts"]
        subjects = Counter(box.envelope(*each).subject for each in held)
    for line in LINES:
        sent = sum(line in text for text in outbox.read())
        assert sent <= 1, (line, last_line)
        assert sent or line not in answered.read() or line in "".join(drafts), (line, last_line)
    assert [subjects[parse(data)["subject"]] for data in MAIL] == [1] * len(MAIL), last_line
    return lines, len(outbox.read())


@pytest.mark.parametrize("kind", ["maildir", "mbox"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_nothing_is_lost_or_sent_twice_wherever_it_is_killed(inline, tmp_path, kind):
    lines, sent = run(inline, kind, tmp_path / "whole", 0)
    assert sent == 2
    points = Random(kind).sample(range(1, lines * 95 // 100), 40)
    assert all(run(inline, kind, tmp_path / str(point), point)[0] is None for point in points)
