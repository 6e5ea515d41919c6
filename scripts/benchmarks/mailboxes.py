"""Time `uptake mail` on large generated mailboxes: python -m scripts.benchmarks.mailboxes."""

import base64
import mailbox
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from email.utils import formatdate
from functools import partial
from pathlib import Path
from random import Random

import imap_tools
import typer

from scripts import report
from scripts.mail import dovecot
from uptake.mail.boxes.base import Mailbox, Query
from uptake.mail.boxes.opening import open_local, open_mailbox

_SYLLABLES = "an ber ca do el fin gar ho is jo ka lin mor na ol per ri son ta ul vi wen".split()  # noqa: SIM905
_OLD_FRIEND = "Quentin Zabrowski"  # wrote only long ago, so no list of recent senders has him
TURNS = (
    "anything from {name}",
    "read the second one",
    "next",
    "how many unread messages do i have",
    "anything from quentin",
    "find the messages about {topic}",
    "list the messages from last week",
    "read the first one",
    "mark it as important",
    "delete it",
    "yes",
    "undo",
)


def messages(count: int) -> Iterator[tuple[str, str, bytes]]:
    """Yield senders, subjects and messages, oldest first, with 2 kB of headers and 2 kB of text."""
    rng = Random(0)

    def word() -> str:
        return "".join(rng.choices(_SYLLABLES, k=3))

    people = [f"{word().title()} {word().title()}" for _ in range(3000)]
    vocabulary = [word() for _ in range(4000)]
    relays = "".join(
        f"Received: from relay{n}.example.com\n\tby mx.example.org; {'x' * 150}\n" for n in range(9)
    )
    for number in range(count):
        name = _OLD_FRIEND if number == 3 else people[int(len(people) * rng.random() ** 3)]
        subject = header = " ".join(rng.choices(vocabulary, k=4))
        if number % 5 == 0:
            header = f"=?utf-8?b?{base64.b64encode(f'{subject} åäö'.encode()).decode()}?="
        date = formatdate(time.time() - (count - number) * 1800)
        body = ". ".join(" ".join(rng.choices(vocabulary, k=10)) for _ in range(25))
        address = name.lower().replace(" ", ".")
        yield (
            name,
            subject,
            (
                f"{relays}From: {name} <{address}@example.com>\nTo: me@example.org\n"
                f"Subject: {header}\n"
                f"Date: {date}\nMessage-ID: <{number}@example.com>\n\n{body}.\n"
            ).encode(),
        )


def fill(count: int, maildir: Path, mbox: Path, server: dovecot.Dovecot) -> dict[str, str]:
    """Write the same mail in each form. Gives a name and a topic to ask about."""
    served = server.mail / "me"
    for folder in (maildir, served):
        mailbox.Maildir(folder)
    with mbox.open("wb") as file:
        for number, (name, subject, data) in enumerate(messages(count)):  # noqa: B007
            file.write(b"From sender Thu Jan  1 00:00:00 2025\n" + data + b"\n")
            for folder in (maildir, served):
                flags = "S" * (number % 10 > 0)
                (folder / "cur" / f"{1700000000 + number}.M1.host:2,{flags}").write_bytes(data)
    for path in (served, *served.rglob("*")):
        os.chown(path, server.owner.pw_uid, server.owner.pw_gid)
    return {"name": name.lower(), "topic": subject.split()[0]}


def talk(
    place: str, facts: dict[str, str], turns: Sequence[str] = TURNS
) -> tuple[float, list[float]]:
    """Launch the command, and time its greeting and each turn, with no pause between them."""
    command = [str(Path(sys.executable).with_name("uptake")), "mail", place]
    environment = {**os.environ, "UPTAKE_IMAP_PASSWORD": dovecot.PASSWORD}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    start, times = time.perf_counter(), []
    with subprocess.Popen(command, env=environment, **pipes) as process:
        for turn in ("", *turns):
            if turn:
                start = time.perf_counter()
                process.stdin.write(turn.format(**facts) + "\n")
            answer = process.stdout.readline()
            times.append(time.perf_counter() - start)
            print(f"{times[-1] * 1000:6.0f} ms  {turn}: {answer[:110].strip()}", file=sys.stderr)
    return times[0], times[1:]


def spoken_search(place: str) -> str:
    """Time the slowest of some whole turns that search the bodies, each for another word."""
    words = [word for _, subject, _ in messages(2) for word in subject.split()]
    turns = [f"find the messages about {word}" for word in words[:3]]
    turns += [f"how many messages mention {words[3]} or {words[4]}"]
    return f"{1000 * max(talk(place, {}, turns)[1]):.0f}"


def timed(work: Callable[[], object]) -> float:
    """Time one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def searches(box: Mailbox, word: str) -> list[str]:
    """Time searches of all bodies: the first, and then the median and the slowest of some more."""
    first = timed(partial(box.find, Query(body=(word,))))
    words = [word for _, subject, _ in messages(5) for word in subject.split()]
    terms = [(word,) for word in words[:5]] + [(f"{word}*",) for word in words[5:10]]
    times = [timed(partial(box.find, Query(body=each))) for each in [*terms, tuple(words[10:12])]]
    return [f"{1000 * t:.0f}" for t in (first, statistics.median(times), max(times))]


def local_bodies(path: Path, peer: mailbox.Mailbox, word: str) -> list[str]:
    """Index a mailbox from nothing, and search it. The peer reads every body, and must agree."""
    with closing(open_local(path)) as box:
        box.arrivals()  # as the greeting does, which starts the worker
        indexing = timed(box.bodies.worker.wait)
        figures = searches(box, word)
        has, found = re.compile(rf"\b{word}\b").search, []
        seconds = timed(lambda: found.extend(m for m in peer if has(m.get_payload())))
        assert len(found) == len(box.find(Query(body=(word,))))
        size = box.bodies.index.path.stat().st_size
    return [*figures, f"{indexing:.0f}", f"{size / 1e6:.0f}", f"{1000 * seconds:.0f}"]


def served_bodies(port: int, word: str) -> list[str]:
    """Search on the server. The peer is the server's own SEARCH, which also finds longer words."""
    with closing(open_mailbox(f"imap://me@127.0.0.1:{port}", lambda _: dovecot.PASSWORD)) as box:
        figures = searches(box, word)
    with imap_tools.MailBoxUnencrypted("127.0.0.1", port).login("me", dovecot.PASSWORD) as peer:
        return [*figures, "", "", f"{1000 * timed(partial(peer.uids, f'BODY {word}')):.0f}"]


def bodies(maildir: Path, mbox: Path, port: int, word: str) -> list[list[str]]:
    """Give the rows of the table of body searches."""
    return [
        [
            "Maildir",
            *local_bodies(maildir, mailbox.Maildir(maildir), word),
            spoken_search(str(maildir)),
        ],
        ["mbox", *local_bodies(mbox, mailbox.mbox(mbox), word), spoken_search(str(mbox))],
        ["IMAP", *served_bodies(port, word), spoken_search(f"imap://me@127.0.0.1:{port}")],
    ]


def main(count: int = 50_000, runs: int = 3) -> None:
    """Print the tables. The greeting's peer is the usual library, listing every sender."""
    with tempfile.TemporaryDirectory() as folder, dovecot.running() as server:
        maildir, mbox = Path(folder, "maildir"), Path(folder, "mbox")
        os.environ["XDG_CACHE_HOME"] = cache = str(Path(folder, "cache"))
        facts = fill(count, maildir, mbox, server)

        def over_imap() -> object:
            with imap_tools.MailBoxUnencrypted("127.0.0.1", server.port) as box:
                box.login("me", dovecot.PASSWORD)
                return box.client.fetch("1:*", "(BODY.PEEK[HEADER.FIELDS (FROM TO SUBJECT DATE)])")

        url = f"imap://me@127.0.0.1:{server.port}"
        unindexed = talk(url, facts)  # Dovecot indexes mail as it is delivered, and this wasn't
        rows = [("IMAP, before Dovecot has an index", *_figures([unindexed]), "", "")]
        for name, place, peer in (
            ("Maildir", maildir, lambda: [m["from"] for m in mailbox.Maildir(maildir)]),
            ("mbox", mbox, lambda: [m["from"] for m in mailbox.mbox(mbox)]),
            ("IMAP", url, over_imap),
        ):
            seconds = timed(peer)
            results = [talk(str(place), facts) for _ in range(runs)]
            ratio = seconds / statistics.median(greeting for greeting, _ in results)
            rows.append((name, *_figures(results), f"{seconds:.1f}", f"{ratio:.1f}"))
        shutil.rmtree(cache, ignore_errors=True)
        searched = bodies(maildir, mbox, server.port, facts["topic"])
    headers = [
        "",
        "Greeting, s",
        "First search by sender, ms",
        "Median turn",
        "Slowest turn",
        "Peer, s",
        "Peer / greeting",
    ]
    report.table(f"{count:,} messages", headers, [*rows[1:], rows[0]])
    headers = ["", "First search, ms", "Median", "Slowest", "Indexing, s", "Index, MB", "Peer, ms"]
    report.table("Searching their bodies", [*headers, "Slowest whole turn"], searched)


def _figures(results: list[tuple[float, list[float]]]) -> list[str]:
    turns = [statistics.median(each) for each in zip(*(times for _, times in results), strict=True)]
    greeting = statistics.median(greeting for greeting, _ in results)
    return [
        f"{greeting:.2f}",
        *(f"{1000 * t:.0f}" for t in (turns[0], statistics.median(turns), max(turns))),
    ]


if __name__ == "__main__":
    typer.run(main)
