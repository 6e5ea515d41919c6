"""Send by SMTP, at most once."""

import smtplib
import ssl
from contextlib import suppress

from uptake.mail.boxes.base import MailError
from uptake.mail.boxes.servers import TIMEOUT_S, Account, verifying


class Smtp:
    """An outbox that sends by SMTP. Each message gets a fresh connection, and is never retried."""

    def __init__(self, server: Account) -> None:
        self._server = server

    def send(self, message: bytes, sender: str, *recipients: str) -> None:
        """Send, or raise MailError. Only a failure after the text has begun leaves any doubt."""
        client, begun = None, False
        try:
            client = self._connect()
            self._secure(client)
            eight_bit = not message.isascii() and client.has_extn("8bitmime")
            if client.mail(sender, ["BODY=8BITMIME"] * eight_bit)[0] != 250:
                raise MailError("send_refused")
            for recipient in recipients:
                if client.rcpt(recipient)[0] not in (250, 251):
                    raise MailError("recipient_refused", reason=recipient)
            begun = True
            if client.data(message)[0] != 250:
                raise MailError("send_refused")
        except smtplib.SMTPAuthenticationError:
            raise MailError("wrong_password") from None
        except smtplib.SMTPDataError:
            raise MailError("send_refused") from None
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
        server = self._server
        client.ehlo_or_helo_if_needed()
        if not server.tls:
            if client.has_extn("starttls"):
                client.starttls(context=verifying())
                client.ehlo()
            elif not server.local:
                raise MailError("unencrypted")
        if server.user and client.has_extn("auth"):
            client.login(server.user, server.password)
