"""Open whatever the user named: a Maildir, an mbox, a folder of .eml files, or a server."""

import getpass
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from uptake.bus.errors import InputError
from uptake.mail.boxes.archive_layout import Layout, is_mbox
from uptake.mail.boxes.archives import Archive
from uptake.mail.boxes.base import Mailbox, Outbox
from uptake.mail.boxes.files import read_message, subfolders
from uptake.mail.boxes.indexed import Indexed
from uptake.mail.boxes.maildir import Maildir
from uptake.mail.boxes.maildir_layout import inbox_in, is_maildir
from uptake.mail.boxes.servers import Account, AskPassword


def password(server: Account) -> str:
    """Take a password from the environment, or else ask at the terminal."""
    variable = f"UPTAKE_{server.protocol.upper()}_PASSWORD"
    if variable in os.environ:
        return os.environ[variable]
    if not sys.stdin.isatty():
        raise InputError(f"there is no terminal at which to ask for a password; set {variable}")
    return getpass.getpass(f"{server.protocol.upper()} password for {server}: ")


def open_mailbox(place: str | Path, ask: AskPassword = password) -> Mailbox:
    """Open a path, or imaps://user@host. Raises an UptakeError that says why it can't."""
    if isinstance(place, str) and "://" in place:
        if not find_spec("imap_tools"):
            raise InputError("IMAP needs an extra: pip install '.[imap]'")
        from uptake.mail.boxes.imap import Imap

        return Imap(Account.at(place, "imap", ask))
    return open_local(Path(place).expanduser())


def open_local(path: Path) -> Indexed:
    """Open a mailbox on this machine. Raises InputError if the path has none."""
    path = Path(os.path.abspath(path))  # noqa: PTH100  marks go beside a link, not its target
    try:
        return _open_folder(path) if path.is_dir() else _open_file(path)
    except OSError as error:
        raise InputError(f"can't open the mailbox {path}: {error.strerror}") from None


def open_outbox(url: str, ask: AskPassword = password) -> Outbox:
    """Read smtps://user@host. Nothing connects until there is something to send."""
    from uptake.mail.boxes.smtp import Smtp

    return Smtp(Account.at(url, "smtp", ask))


def _open_folder(path: Path) -> Indexed:
    if inbox := path if is_maildir(path) else inbox_in(path):
        return Maildir(inbox)
    if layout := Layout.of_folder(path):
        return Archive(path, layout)
    if path.suffix == ".mbox" or any(each.suffix == ".mbox" for each in subfolders(path)):
        raise InputError(
            f"{path} looks like Apple Mail's own store of .emlx files, which can't be read; "
            "choose Mailbox, Export Mailbox in Mail, and name what that writes"
        )
    raise InputError(
        f"{path} is no mailbox: it has neither .eml files, mbox files nor a Maildir's cur and new"
    )


def _open_file(path: Path) -> Indexed:
    if not is_mbox(path):
        raise InputError(
            f"{path} is no mbox, which begins with 'From '; for .eml files, name their folder"
        )
    if b"\r" in (start := read_message(path, 0, 4096)) and b"\n" not in start:
        raise InputError(f"the lines of {path} end in a carriage return alone; convert them to LF")
    return Archive(path, Layout.of_mbox(path))
