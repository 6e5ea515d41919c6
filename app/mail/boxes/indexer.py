"""The process that brings a mailbox's index of bodies up to date, and then leaves."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from uptake.mail.boxes.base import DRAFTS, MailError, Query
from uptake.mail.boxes.indexed import Indexed
from uptake.mail.boxes.opening import open_local
from uptake.mail.boxes.text_index import TextIndex

_BATCH = 250  # messages in a transaction
_WAIT_S = 60.0


def update(box: Indexed, index: TextIndex) -> None:
    """Drop the mail that has gone, and add what is new, the inbox and the newest first."""
    # The index is listed first, so that what another process adds meanwhile isn't taken as gone.
    indexed = index.fingerprints()
    present: set[str] = set()
    for folder in [each for each in box.folders() if each != DRAFTS]:
        with suppress(MailError):  # a search of that folder meets the fault, and explains it
            keys = {box.fingerprint(folder, key): key for key in box.find(Query(folder))}
            present |= keys.keys()
            _add(box, folder, keys, index)
    index.drop(indexed - present)


def _add(box: Indexed, folder: str, keys: dict[str, str], index: TextIndex) -> None:
    indexed = index.fingerprints()
    missing = [each for each in keys if each not in indexed]
    for start in range(0, len(missing), _BATCH):
        contents = {}
        for fingerprint in missing[start : start + _BATCH]:
            with suppress(MailError):
                if content := box.content(folder, keys[fingerprint]):
                    contents[fingerprint] = content
        if not index.add(contents):
            return


def _leave_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    """Index the mailbox that the first argument names, at the lowest priority."""
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    os.nice(19)
    path = Path(sys.argv[1])
    update(open_local(path), TextIndex(path, _WAIT_S))


if __name__ == "__main__":
    main()
