"""One logged-in IMAP connection, which is made again when it has dropped.

imap-tools logs in and lists the folders. Its `flag`, `delete` and `move` can expunge a folder,
so changes are sent as plain UID commands.
"""

import imaplib
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import imap_tools
from imap_tools.utils import encode_folder

from uptake.mail.boxes import imap_replies
from uptake.mail.boxes.base import FOLDERS, INBOX, MailError
from uptake.mail.boxes.folders import from_utf7, named, new_name
from uptake.mail.boxes.servers import TIMEOUT_S, Account, verifying

_NOT_THE_PASSWORD = re.compile(rb"\[(UNAVAILABLE|LIMIT|INUSE|SERVERBUG|PRIVACYREQUIRED)\]")
_QUOTED_BYTES = re.compile(r"""\bb(['"])(?:\* BYE )?(.*)\1""")


class Refused(MailError):
    """The server's refusal of a command."""

    def __init__(self, reason: str = "", detail: str = "") -> None:
        super().__init__("server_refused", detail, reason)


class Session:
    """A logged-in connection, and the folder that it has open.

    `validity` is the open folder's UIDVALIDITY. When that changes, its old UIDs mean nothing.
    """

    def __init__(self, server: Account) -> None:
        self._server = server
        self._box: imap_tools.BaseMailBox | None = None
        self._names: dict[str, str] = {}
        self._prefix, self._delimiter = "", "/"
        self._open: tuple[str, bool] | None = None
        self._last = INBOX, False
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
        except imaplib.IMAP4.readonly:
            self.close()
            raise Refused(detail="the folder is read-only") from None
        except (OSError, imaplib.IMAP4.abort) as error:
            reason, detail = self._reason("BYE"), f"can't reach {self._server.host}"
            self.close()
            detail += "" if reason else f": {self._server.hidden(str(error))}"
            raise MailError("connection_lost", detail, reason) from None
        except (imaplib.IMAP4.error, imap_tools.ImapToolsError) as error:
            reason = self._reason("BYE", _said(error))
            self.close()
            raise Refused(reason) from None

    def folders(self) -> list[str]:
        """Ask for the folders."""
        with self.client():
            self._list(self._box or self._connect())
        return list(self._names)

    def open(self, folder: str, write: bool = False) -> bool:
        """Open a folder as it now is, read-only unless told. Says whether there is such a folder.

        The NOOP brings other clients' changes, and finds out if an idle connection was cut.
        """
        if self._open:
            with suppress(MailError), self.client() as client:
                client.noop()
        return self._select(folder, write)

    def name(self, folder: str) -> str:
        """Give a folder's name on the wire, making the folder if there is none."""
        with self.client() as client:
            if folder not in self._names and folder not in self.folders():
                name = encode_folder(self._prefix + self._delimiter.join(new_name(folder))).decode()
                answer = client.create(name)
                client.subscribe(name)  # or the user's other programs might not show it
                if folder not in self.folders():
                    self.checked(answer)
                    return name
        return encode_folder(self._names[folder]).decode()

    def uid(self, command: str, *arguments: Any, literal: bytes | None = None) -> list[Any]:
        """Run a UID command in the open folder, which is opened again after a refusal."""
        if not self._open:
            folder, validity = self._last, self.validity
            if not (self._select(*folder) and self.validity == validity):
                raise MailError("vanished")
        with self.client() as client:
            client.untagged_responses.clear()  # or another client's changes would pile up there
            client.literal = literal  # type: ignore[assignment]
            return self.checked(client.uid(command, *arguments))

    def checked(self, response: tuple[str, list[Any]]) -> list[Any]:
        """Give a command's data, or raise with the server's reason if it refused the command."""
        if response[0] != "OK":
            raise Refused(self._reason("NO", *response[1]))
        return response[1]

    def close(self) -> None:
        """Close the connection. IMAP's CLOSE would expunge, so it is never sent."""
        box, self._box, self._open = self._box, None, None
        if box:
            with suppress(OSError):
                box.client.shutdown()

    def _select(self, folder: str, write: bool = False) -> bool:
        with self.client() as client:
            if self._open == (folder, write):
                return True
            if folder not in self._names and folder not in self.folders():
                return False
            self._open, name = None, self._names[folder]
            answer = client.select(self.name(folder), readonly=not write)
            if answer[0] != "OK" and (folder not in self.folders() or self._names[folder] != name):
                return self._select(folder, write)  # another program has removed or renamed it
            self.checked(answer)
            self.validity = (client.response("UIDVALIDITY")[1][-1] or b"").decode()
            self._open = self._last = folder, write
        return True

    def _connect(self) -> imap_tools.BaseMailBox:
        server = self._server
        token = server.xoauth2()  # first, since the server wouldn't wait for a slow command
        place = server.host, server.port, TIMEOUT_S
        box: imap_tools.BaseMailBox
        if server.tls:
            box = self._box = imap_tools.MailBox(*place, ssl_context=verifying())
        else:
            box = self._box = imap_tools.MailBoxUnencrypted(*place)
        try:
            self._secure(box.client)
            self._log_in(box, token)
            listed = self.checked(box.client.capability())[-1]
            self.capabilities = set(listed.decode(errors="replace").upper().split())
            self._find_namespace(box.client)
            self._list(box)
        except MailError:
            self.close()
            raise
        return box

    def _secure(self, client: imaplib.IMAP4) -> None:
        if self._server.tls:
            return
        if "STARTTLS" in client.capabilities:
            client.starttls(verifying())
        elif not self._server.local:
            detail = f"{self._server.host} offers no TLS, so no password was sent"
            raise MailError("unencrypted", detail)

    def _log_in(self, box: imap_tools.BaseMailBox, token: str | None) -> None:
        server = self._server
        try:
            if token:  # a second challenge is the server's error, and takes an empty answer
                answers = iter([token.encode()])
                box.client.authenticate("XOAUTH2", lambda _: next(answers, b""))
            elif (server.user + server.password).isascii():
                box.login(server.user, server.password, None)
            else:
                box.login_utf8(server.user, server.password, None)
        except imaplib.IMAP4.abort:
            raise
        except (imaplib.IMAP4.error, imap_tools.MailboxLoginError) as error:
            reason = self._reason("NO", said := _said(error))
            if _NOT_THE_PASSWORD.search(said):
                raise Refused(reason) from None
            detail = f"the {'token' if token else 'password'} for {server} was refused"
            raise MailError("wrong_password", detail, reason) from None

    def _find_namespace(self, client: imaplib.IMAP4) -> None:
        """Learn how the user's own folders are named. Some servers have them all under INBOX."""
        if "NAMESPACE" in self.capabilities:
            match imap_replies.lists(self.checked(client.namespace())):
                case [[[bytes(prefix), *_], *_], *_]:
                    self._prefix = from_utf7(prefix.decode(errors="replace"))

    def _list(self, box: imap_tools.BaseMailBox) -> None:
        names, marked = {"INBOX": "INBOX"}, {INBOX: "INBOX"}
        for each in box.folder.list():
            attributes = {flag.lower().removeprefix("\\") for flag in each.flags}
            delimiter = each.delim if each.delim and each.delim != "NIL" else "/"
            if each.name.upper() == "INBOX":
                self._delimiter = delimiter
            elif not attributes & {"noselect", "nonexistent"}:
                shown = each.name.removeprefix(self._prefix).replace(delimiter, "/")
                names[shown := each.name if shown in names else shown] = each.name
                for role in attributes.intersection(FOLDERS):
                    marked.setdefault(role, shown)
        self._names = named(names, marked)

    def _reason(self, kind: str, *lines: Any) -> str:
        """Word a refusal. Any alert, and the last untagged line of that `kind`, come first."""
        untagged: dict[str, list[Any]] = self._box.client.untagged_responses if self._box else {}
        alerts = [line for line in untagged.get("OK", []) if line.startswith(b"[ALERT]")]
        said = [*alerts, *untagged.get(kind, [])[-1:], *lines]
        return self._server.hidden(imap_replies.reason(said))


def _said(error: Exception) -> bytes:
    """Take the server's words out of an error of imaplib or imap-tools."""
    if isinstance(error, imap_tools.UnexpectedCommandStatusError):
        return b" ".join(line for line in error.command_result[1] if isinstance(line, bytes))
    found = _QUOTED_BYTES.search(str(error))
    return (found[2] if found else str(error)).encode(errors="replace")
