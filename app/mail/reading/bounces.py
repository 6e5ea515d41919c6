"""Tell a mail server's delivery report (RFC 3464) in plain words."""

import re
from collections.abc import Iterator

from uptake.grammars.language import Bounces, fill
from uptake.mail.reading import mime

_STATUS = re.compile(r"[45]\.(\d{1,3}\.\d{1,3})\b")
_SERVER = re.compile(rb"mailer-daemon|postmaster@", re.IGNORECASE)
_RETURNED_HEADERS = re.compile(
    r"^(?:Return-Path|Received|DKIM-Signature|ARC-Seal|Message-ID|MIME-Version|Content-Type): ",
    re.IGNORECASE | re.MULTILINE,
)


def is_bounce(contents: mime.Contents) -> bool:
    """Say whether a message is a server's word about one that was sent."""
    server = _SERVER.search(mime.header(contents.head, "from"))
    return bool(contents.reports or server or "x-failed-recipients" in contents.head)


def told(contents: mime.Contents, wording: Bounces) -> Iterator[str]:
    """Yield what became of the message for each recipient."""
    actions = {"failed": wording.failed, "delayed": wording.delayed, "delivered": wording.delivered}
    for report in contents.reports:
        recipient, action, status, diagnosis = (
            mime.decoded(mime.header(report, name), None)
            for name in ("final-recipient", "action", "status", "diagnostic-code")
        )
        if recipient and (outcome := actions.get(action.lower().partition(" ")[0])):
            said = fill(outcome, address=recipient.rpartition(";")[2].strip(" <>"))
            reasons = (_reason(code, wording) for code in _STATUS.findall(f"{status} {diagnosis}"))
            yield f"{said} {next(filter(None, reasons), '')}"
    if not contents.reports and (failed := mime.header(contents.head, "x-failed-recipients")):
        yield fill(wording.failed, address=mime.decoded(failed, None))


def explanation(text: str) -> str:
    """Give a server's text as far as the raw headers of the message that it returns."""
    found = _RETURNED_HEADERS.search(text)
    return text[: found.start()] if found else text


def _reason(code: str, wording: Bounces) -> str:
    """Explain a status code of RFC 3463, without its first digit."""
    reasons = {
        **dict.fromkeys(("1.1", "1.3", "1.6", "1.10"), wording.no_address),
        **dict.fromkeys(("1.2", "4.4"), wording.no_server),
        **dict.fromkeys(("2.3", "3.4"), wording.too_large),
        "2.2": wording.full,
    }
    return wording.refused if code.startswith("7.") else reasons.get(code, "")
