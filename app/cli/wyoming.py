"""`uptake wyoming`."""

import sys
from contextlib import ExitStack, closing, suppress
from datetime import date
from importlib.util import find_spec
from typing import Annotated

import typer

from uptake.bus.errors import InputError
from uptake.cli import options


def wyoming(
    uri: Annotated[
        str,
        typer.Option(
            help="tcp://HOST:PORT or unix://PATH. Whoever can connect can read the mail.",
        ),
    ],
    mailbox: options.MailboxArgument = None,
    language: options.MailLanguage = "en",
    smtp: options.Smtp = None,
    sender: options.Sender = None,
    model: options.MailModel = None,
) -> None:
    """Serve the mail assistant to Home Assistant."""
    if not find_spec("wyoming"):
        raise InputError("this needs an extra: pip install '.[wyoming]'")
    import asyncio

    from uptake.mail.assistant import MailAssistant, model_for
    from uptake.mail.boxes.memory import Demo, Memory
    from uptake.mail.boxes.opening import open_mailbox, open_outbox
    from uptake.recognition.recognizer import Recognizer
    from uptake.voice.wyoming import MailService

    with ExitStack() as stack:
        box = (
            open_mailbox(mailbox) if mailbox else Memory(Demo.load(language).messages(date.today()))
        )
        stack.enter_context(closing(box))
        outbox = open_outbox(smtp) if smtp else None
        recognizer = stack.enter_context(Recognizer(model or model_for(language)))

        def begin() -> MailAssistant:
            return MailAssistant(
                box, language=language, smtp=outbox, sender=sender, recognizer=recognizer
            )

        begin()  # so that a fault shows now, and not at the first turn
        print(f"Listening at {uri}", file=sys.stderr)
        try:
            with suppress(KeyboardInterrupt):
                asyncio.run(MailService(begin, recognizer.model.manifest.language).run(uri))
        except (OSError, ValueError) as error:
            raise InputError(f"can't listen at {uri}: {error}") from None
