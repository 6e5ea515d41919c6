"""Send by SMTP, at most once."""

import re
import smtplib
import ssl
from contextlib import suppress

from uptake.mail.boxes.base import MailError
from uptake.mail.boxes.servers import TIMEOUT_S, Account, verifying
from uptake.mail.reading.mime import decoded

_status_codes = re.compile(r"^\d\.\d+\.\d+ ", re.MULTILINE)


class Smtp:
    """An outbox that sends by SMTP. Each message gets a fresh connection, and is never retried."""

    def __init__(self, server: Account) -> None:
        self._server = server

    def send(self, message: bytes, sender: str, *recipients: str) -> None:
        """Send, or raise MailError. Only a failure after the text has begun leaves any doubt."""
        client, begun = None, False
        try:
            token = self._server.xoauth2()
            client = self._connect()
            self._secure(client)
            self._log_in(client, token)
            eight_bit = not message.isascii() and client.has_extn("8bitmime")
            self._check(client.mail(sender, ["BODY=8BITMIME"] * eight_bit), "send_refused")
            for recipient in dict.fromkeys(recipients):
                self._check(client.rcpt(recipient), "recipient_refused", f"{recipient}: ")
            begun = True
            self._check(client.data(message), "send_refused")
        except smtplib.SMTPResponseException as error:
            login = isinstance(error, smtplib.SMTPAuthenticationError) and error.smtp_code >= 500
            doubt = begun and not isinstance(error, smtplib.SMTPDataError)
            prompt = "wrong_password" if login else "maybe_sent" if doubt else "send_refused"
            raise MailError(prompt, reason=self._reason(error.smtp_error)) from None
        except ssl.SSLCertVerificationError:
            raise MailError("untrusted") from None
        except UnicodeError:  # smtplib sends only ASCII passwords, and its error would quote ours
            raise MailError("wrong_password") from None
        except OSError:
            raise MailError("maybe_sent" if begun else "connection_lost") from None
        finally:
            if client:
                with suppress(OSError):
                    client.quit()
                client.close()

    def _connect(self) -> smtplib.SMTP:
        server = self._server
        # Naming ourselves spares a DNS lookup, and keeps this machine's name private.
        if server.tls:
            return smtplib.SMTP_SSL(
                server.host, server.port, "localhost", timeout=TIMEOUT_S, context=verifying()
            )
        return smtplib.SMTP(server.host, server.port, "localhost", TIMEOUT_S)

    def _secure(self, client: smtplib.SMTP) -> None:
        client.ehlo_or_helo_if_needed()
        if not self._server.tls:
            if client.has_extn("starttls"):
                client.starttls(context=verifying())
                client.ehlo()
            elif not self._server.local:
                raise MailError("unencrypted")

    def _log_in(self, client: smtplib.SMTP, token: str | None) -> None:
        if not (self._server.user and client.has_extn("auth")):
            return
        if token:  # a challenge is the server's error, and takes an empty answer
            client.auth("XOAUTH2", lambda challenge=None: "" if challenge else token)
        else:
            client.login(self._server.user, self._server.password)

    def _check(self, reply: tuple[int, bytes], prompt: str, about: str = "") -> None:
        if reply[0] not in (250, 251):
            raise MailError(prompt, reason=about + self._reason(reply[1]))

    def _reason(self, said: bytes | str) -> str:
        text = said if isinstance(said, str) else decoded(said, None)
        return self._server.hidden(_status_codes.sub("", text))
