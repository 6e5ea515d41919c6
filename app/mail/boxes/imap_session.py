"""One logged-in IMAP connection, which is made again when it has dropped.

imap-tools logs in and lists the folders. Its `flag`, `delete` and `move` can expunge a folder,
so changes are sent as plain UID commands.
"""

import imaplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import imap_tools
from imap_tools.utils import encode_folder

from uptake.mail.boxes.base import FOLDERS, INBOX, MailError
from uptake.mail.boxes.servers import TIMEOUT_S, Account, verifying


class Session:
    """A logged-in connection, and the folder that it has open.

    `validity` is the open folder's UIDVALIDITY. When that changes, its old UIDs mean nothing.
    """

    def __init__(self, server: Account) -> None:
        self._server = server
        self._box: imap_tools.BaseMailBox | None = None
        self._names: dict[str, str] = {}
        self._open: tuple[str, bool] | None = None
        self.capabilities: set[str] = set()
        self.validity = ""

    @contextmanager
    def client(self) -> Iterator[imaplib.IMAP4]:
        """Give the connection, and turn its failures into MailErrors."""
        try:
            yield (self._box or self._connect()).client
        except ssl.SSLCertVerificationError as error:
            self.close()
            detail = f"the certificate of {self._server.host} isn't trusted: {error.verify_message}"
            raise MailError("untrusted", detail) from None
        except (OSError, imaplib.IMAP4.abort) as error:
            self.close()
            raise MailError(
                "connection_lost", f"can't reach {self._server.host}: {error}"
            ) from None
        except (imaplib.IMAP4.error, imap_tools.ImapToolsError):
            self.close()
            raise MailError("server_refused") from None

    def open(self, folder: str, write: bool = False) -> bool:
        """Open a folder, read-only unless told. Says whether there is such a folder."""
        with self.client() as client:
            if folder not in self._names:
                return False
            if self._open != (folder, write):
                self._open = None
                checked(client.select(self.name(folder), readonly=not write))
                self.validity = (client.response("UIDVALIDITY")[1][-1] or b"").decode()
                self._open = folder, write
        return True

    def name(self, folder: str) -> str:
        """Give a folder's name on the wire, making the folder if there is none."""
        with self.client() as client:
            if folder not in self._names:
                checked(client.create(folder.title()))
                self._names[folder] = folder.title()
        return encode_folder(self._names[folder]).decode()

    def uid(self, command: str, *arguments: Any, literal: bytes | None = None) -> list[Any]:
        """Run a UID command in the open folder."""
        with self.client() as client:
            client.untagged_responses.clear()  # or another client's changes would pile up there
            client.literal = literal  # type: ignore[assignment]
            return checked(client.uid(command, *arguments))

    def close(self) -> None:
        """Close the connection. IMAP's CLOSE would expunge, so it is never sent."""
        box, self._box, self._open = self._box, None, None
        if box:
            with suppress(OSError):
                box.client.shutdown()

    def _connect(self) -> imap_tools.BaseMailBox:
        server = self._server
        place = server.host, server.port, TIMEOUT_S
        box: imap_tools.BaseMailBox
        if server.tls:
            box = self._box = imap_tools.MailBox(*place, ssl_context=verifying())
        else:
            box = self._box = imap_tools.MailBoxUnencrypted(*place)
            if "STARTTLS" in box.client.capabilities:
                box.client.starttls(verifying())
            elif not server.local:
                self.close()
                raise MailError(
                    "unencrypted", f"{server.host} offers no TLS, so no password was sent"
                )
        log_in = box.login if (server.user + server.password).isascii() else box.login_utf8
        try:
            log_in(server.user, server.password, None)
        except imaplib.IMAP4.abort:
            raise
        except (imaplib.IMAP4.error, imap_tools.MailboxLoginError):
            self.close()
            raise MailError("wrong_password", f"the password for {server} was refused") from None
        self.capabilities = set(checked(box.client.capability())[-1].decode().upper().split())
        listed = box.folder.list()
        self._names = {INBOX: "INBOX"}
        for folder in FOLDERS[1:]:
            marked = [f.name for f in listed if f"\\{folder}" in map(str.lower, f.flags)]
            named = [
                f.name for f in listed if f.name.lower() in (folder, f"inbox{f.delim}{folder}")
            ]
            if found := marked or named:
                self._names[folder] = found[0]
        return box


def checked(response: tuple[str, list[Any]]) -> list[Any]:
    """Give a command's data, or raise if the server refused the command."""
    if response[0] != "OK":
        raise MailError("server_refused")
    return response[1]
