"""The words of a local mailbox's messages, in an SQLite FTS5 file in the user's cache folder.

The file is only a cache. Nothing here raises when it is missing, locked, damaged or someone
else's: it then knows no messages, and is made anew.
"""

import hashlib
import os
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import platformdirs

from uptake.mail.boxes.base import Query
from uptake.mail.boxes.files import make_private
from uptake.mail.boxes.matching import Content, needles

_VERSION = 1  # raise it whenever a message's words would be read differently
# The words come split and folded already. This tokenizer then only splits at the spaces.
_TABLES = (
    "CREATE TABLE messages (id INTEGER PRIMARY KEY, fingerprint TEXT UNIQUE, attachment INTEGER)",
    "CREATE VIRTUAL TABLE texts USING fts5(words, tokenize=ascii, detail=none, columnsize=0)",
)
_LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


class TextIndex:
    """The index of one mailbox, in which a message goes by its fingerprint.

    Each call opens the file afresh, so it can be deleted at any time. `usable` is false while the
    file can't be made.
    """

    def __init__(self, mailbox: Path, wait_s: float = 0.05) -> None:
        """`wait_s` is how long a call waits for another process's writing."""
        name = hashlib.sha256(os.fsencode(mailbox.resolve())).hexdigest()[:32]
        self.path = platformdirs.user_cache_path("uptake") / "mail" / f"{name}.sqlite"
        self.usable = True
        self._wait_s = wait_s

    def fingerprints(self) -> set[str]:
        """List the messages that are indexed."""
        with suppress(_Unavailable), self._transaction() as database:
            return _fingerprints(database)
        return set()

    def search(self, query: Query) -> tuple[set[str], set[str]]:
        """List the messages that are indexed, and those of them whose bodies meet the query."""
        with suppress(_Unavailable), self._transaction() as database:
            where = "attachment" if query.attachment else "1"
            found = set() if query.body else _fingerprints(database, where)
            for needle in needles(query.body):
                condition, values = _condition(needle)
                having = f"{where} AND id IN (SELECT rowid FROM texts WHERE {condition})"
                found |= _fingerprints(database, having, *values)
            return _fingerprints(database), found
        return set(), set()

    def add(self, contents: Mapping[str, Content]) -> bool:
        """Index messages. Says whether that could be done."""
        with suppress(_Unavailable), self._transaction("IMMEDIATE") as database:
            for fingerprint, content in contents.items():
                added = database.execute(
                    "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?)",
                    (fingerprint, content.attachment),
                )
                if added.rowcount:
                    row = added.lastrowid, content.words
                    database.execute("INSERT INTO texts (rowid, words) VALUES (?, ?)", row)
            return True
        return False

    def drop(self, fingerprints: Collection[str]) -> None:
        """Remove messages, and leave none of their words in the file."""
        with suppress(_Unavailable), self._transaction("IMMEDIATE") as database:
            for each in fingerprints:
                gone = database.execute("SELECT id FROM messages WHERE fingerprint = ?", (each,))
                for row in gone.fetchall():
                    database.execute("DELETE FROM texts WHERE rowid = ?", row)
                    database.execute("DELETE FROM messages WHERE id = ?", row)
            if fingerprints:  # FTS5 keeps a deleted row's words until its segments are merged
                database.execute("INSERT INTO texts (texts) VALUES ('optimize')")

    @contextmanager
    def _transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        try:
            with closing(self._connect()) as database, database:
                database.execute(f"BEGIN {kind}")
                yield database
        except OSError:
            self.usable = False
            raise _Unavailable from None
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _LOCKED:
                self._remove()
            raise _Unavailable from None

    def _connect(self) -> sqlite3.Connection:
        self._make_file()
        database = sqlite3.connect(self.path, self._wait_s, isolation_level=None)
        try:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("PRAGMA synchronous = NORMAL")
            if _version(database) != _VERSION:
                _make_tables(database)
        except BaseException:
            database.close()
            raise
        self.usable = True
        return database

    def _make_file(self) -> None:
        """Make the file for this user only. SQLite gives its journal the same mode."""
        make_private(self.path.parent)
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        for path, mode in ((self.path.parent, 0o700), (self.path, 0o600)):
            if path.stat().st_mode & 0o777 != mode:
                path.chmod(mode)

    def _remove(self) -> None:
        for ending in ("-wal", "-shm", ""):
            with suppress(OSError):
                Path(f"{self.path}{ending}").unlink()


class _Unavailable(Exception):
    pass


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _make_tables(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA journal_mode = WAL")  # so that a search never waits for the worker
    with database:
        database.execute("BEGIN IMMEDIATE")
        if _version(database) == _VERSION:
            return  # another process was first
        if database.execute("SELECT 1 FROM sqlite_master").fetchall():
            raise sqlite3.DatabaseError("this is another version's file, or another program's")
        for table in _TABLES:
            database.execute(table)
        database.execute(f"PRAGMA user_version = {_VERSION}")


def _fingerprints(database: sqlite3.Connection, where: str = "1", *values: str) -> set[str]:
    rows = database.execute(f"SELECT fingerprint FROM messages WHERE {where}", values)
    return {fingerprint for (fingerprint,) in rows}


def _condition(needle: str) -> tuple[str, list[str]]:
    """Write the SQL that finds a needle. FTS5 finds words and their starts, in any order."""
    words = [f'"{word}"' for word in needle.split()]
    words[-1] += "*" * (needle[-1] != " ")
    if needle[0] != " ":
        return "instr(words, ?)", [needle]
    if len(words) == 1:
        return "texts MATCH ?", words
    return "texts MATCH ? AND instr(words, ?)", [" AND ".join(words), needle]
