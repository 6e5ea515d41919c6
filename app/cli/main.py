"""The `uptake` command. Each command imports what it needs as it runs, for a quick start."""

import gc
import io
import logging
import os
import sys

import typer

from uptake.bus.errors import UptakeError
from uptake.cli import (
    arena,
    demo,
    evaluate,
    explain,
    language,
    mail,
    service,
    simulate,
    tag,
    train,
    workbench,
    wyoming,
)
from uptake.cli.screen import printable

app = typer.Typer(
    help="Say what an utterance does (asks, answers, commands, nods along) before a deadline.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    tag.tag,
    train.train,
    evaluate.evaluate,
    train.cross_validate,
    explain.explain,
    arena.arena,
    arena.calibrate,
    workbench.workbench,
    mail.mail,
    simulate.simulate,
    language.jsgf,
    language.check_language,
    service.serve,
    service.agent,
    service.status,
    service.watch,
    service.keys,
    wyoming.wyoming,
):
    app.command()(command)


def main() -> None:
    """Run a command. An error of Uptake's own is one line on standard error, and exit status 1."""
    # Uptake's matrices are small, and a pool of BLAS threads only spins beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Commands make millions of small objects and few cycles, so collecting often only costs time.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("uptake: %(message)s"))
    logging.getLogger("uptake").addHandler(handler)
    try:
        app()
    except UptakeError as error:
        sys.exit(f"uptake: {printable(str(error))}")
