"""The account on a mail server, and the rules for connecting that IMAP and SMTP share."""

import ipaddress
import re
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from uptake.bus.errors import InputError
from uptake.mail.boxes.tokens import Tokens

TIMEOUT_S = 20.0
_PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}

AskPassword = Callable[["Account"], str]


@dataclass(frozen=True)
class Account:
    """A user's account on an IMAP or SMTP server.

    With `tls`, the connection starts encrypted. Without it, the connection must switch to
    encryption by STARTTLS. With `tokens`, the login is by XOAUTH2 and needs no password.
    """

    protocol: str
    tls: bool
    user: str
    host: str
    port: int
    password: str = field(default="", repr=False)
    tokens: Tokens | None = field(default=None, repr=False)

    @classmethod
    def at(cls, url: str, protocol: str, ask: AskPassword) -> "Account":
        """Read PROTOCOL[s]://user@host[:port]. No error repeats the URL, in case of a password."""
        form = f"write the server as {protocol}s://user@host, or {protocol}://user@host:port"
        try:
            parts = urlsplit(url)
            if parts.password is not None:
                raise InputError(
                    "a password in an argument can be seen by others; leave it out, and set "
                    f"UPTAKE_{protocol.upper()}_PASSWORD or type it when asked"
                )
            port = parts.port
        except InputError:
            raise
        except ValueError:
            raise InputError(form) from None
        user = unquote(parts.username or "")
        if (
            parts.scheme.removesuffix("s") != protocol
            or not (parts.hostname and user.isprintable())
            or parts.path.lower() not in ("", "/", "/inbox")
            or (protocol == "imap" and not user)
        ):
            raise InputError(form)
        place = (
            protocol,
            parts.scheme != protocol,
            user,
            parts.hostname,
            port or _PORTS[parts.scheme],
        )
        if user and (tokens := Tokens(f"UPTAKE_{protocol.upper()}_TOKEN")):
            return cls(*place, tokens=tokens)
        password = ask(cls(*place)) if user else ""
        if not password.isprintable():
            raise InputError("the password has a control character in it")
        return cls(*place, password)

    @property
    def local(self) -> bool:
        """Say whether the server is on this machine, the only place where clear text will do."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def xoauth2(self) -> str | None:
        """Write what XOAUTH2 sends, with a fresh token. Gives None if the login is by password."""
        return f"user={self.user}\1auth=Bearer {self.tokens.fresh()}\1\1" if self.tokens else None

    def hidden(self, text: str) -> str:
        """Take the password or token out of what a server has said, in case it repeats it."""
        secret = self.tokens.last if self.tokens else self.password
        return re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", text) if secret else text

    def __str__(self) -> str:
        return f"{self.user}@{self.host}" if self.user else self.host


def verifying() -> ssl.SSLContext:
    """Check the certificate and its host name, which imaplib and smtplib don't unless told."""
    return ssl.create_default_context()
