"""Search the bodies of a local mailbox, through its index as far as that goes."""

import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from uptake.bus.system import python_command
from uptake.mail.boxes.base import MailError, Query
from uptake.mail.boxes.matching import Content
from uptake.mail.boxes.text_index import TextIndex

FEW = 200
"""How many messages a mailbox can have and still be read through when a search needs it."""
SCAN_S = 1.5
"""How long a search may spend on reading the messages that aren't indexed."""
_HOPELESS = 5000  # messages, which can't be read in that time


class Bodies:
    """The bodies of one mailbox. Without a `path`, they are indexed only in memory.

    The index is built by another process, since a busy thread would make every turn late.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.index = TextIndex(self._path) if self._path else None
        self.worker: subprocess.Popen[bytes] | None = None
        self._scanned: dict[str, Content] = {}  # what the index couldn't take
        self._due = False

    def search(
        self, query: Query, fingerprints: Mapping[str, str], read: Callable[[str], Content | None]
    ) -> list[str]:
        """Keep the keys whose bodies meet the query. Raises `not_indexed` if that takes long."""
        indexed, found = self.index.search(query) if self.index else (set(), set())
        missing = {key: each for key, each in fingerprints.items() if each not in indexed}
        self._scan({key: each for key, each in missing.items() if each not in self._scanned}, read)
        scanned = {each: self._scanned[each] for each in missing.values() if each in self._scanned}
        found |= {each for each, content in scanned.items() if content.meets(query)}
        if self.index and (not scanned or self.index.add(scanned)):
            self._scanned.clear()
        self.keep_up()
        return [key for key, each in fingerprints.items() if each in found]

    def prepare(self, messages: int) -> None:
        """Plan to build the index of a large mailbox, or to bring an old one up to date."""
        self.outdate()
        self._due |= messages > FEW

    def outdate(self) -> None:
        """Plan to drop the text of mail that has gone."""
        self._due |= bool(self.index and self.index.path.exists())

    def keep_up(self) -> None:
        """Start the worker if there is work for it, unless it is still running."""
        if (self.worker and self.worker.poll() is None) or not (self._due and self._path):
            return
        self.close()
        command, environment = python_command("uptake.mail.boxes.indexer")
        try:
            # It leaves when its input ends, which happens however this process ends.
            self.worker = subprocess.Popen(
                [*command, str(self._path)],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            return  # searches go on reading for themselves
        self._due = False

    def close(self) -> None:
        """Stop the worker. What it has indexed is kept."""
        if worker := self.worker:
            self.worker = None
            with worker:
                worker.kill()

    def _scan(self, unread: Mapping[str, str], read: Callable[[str], Content | None]) -> None:
        deadline = time.monotonic() + SCAN_S
        hopeless = len(unread) > _HOPELESS and self.index and self.index.usable
        for key, fingerprint in unread.items():
            if self.index and (hopeless or time.monotonic() > deadline):
                self._due = self.index.usable
                self.keep_up()
                raise MailError("not_indexed", f"{len(unread):,} messages aren't indexed yet")
            if content := read(key):
                self._scanned[fingerprint] = content
