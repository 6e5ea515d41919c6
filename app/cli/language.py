"""`uptake jsgf` and `uptake check-language`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from uptake.cli import options, screen


def jsgf(
    state: Annotated[
        str,
        typer.Argument(
            help="browsing, reading, confirming, choosing, spelling, dictating or reviewing."
        ),
    ],
    mailbox: options.MailboxArgument = None,
    language: options.MailLanguage = "en",
    dictionary: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="The recogniser's pronouncing dictionary. Words that it lacks are left out.",
        ),
    ] = None,
) -> None:
    """Print a dialogue state's grammar as JSGF, with the mailbox's names and topics."""
    from uptake.mail import languages

    sys.stdout.buffer.write(languages.jsgf(state, language, mailbox, dictionary).encode())


def check_language(
    language: Annotated[str, typer.Argument(help="en, fi, sv, or a folder of a language's files.")],
    model: options.MailModel = None,
) -> None:
    """Check a language's files for the mail assistant, and name what is missing."""
    from uptake.mail import languages

    problems = list(languages.problems(language, model))
    print(*map(screen.printable, problems or ["Nothing is missing."]), sep="\n")
    raise typer.Exit(bool(problems))
