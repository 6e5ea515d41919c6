"""`uptake workbench`."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from uptake.bus.errors import InputError
from uptake.cli import options


def workbench(
    corpus: Annotated[
        str, typer.Argument(help="A labelled corpus to start with.", show_default=False)
    ] = "",
    model: options.ModelOption = "conversation",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On loopback. 0 is any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Open a local page for defining features, training, and watching the agents race."""
    if not find_spec("nicegui"):
        raise InputError("the workbench needs an extra: pip install '.[workbench]'")
    from uptake.workbench.serving import serve

    with suppress(KeyboardInterrupt):
        serve(corpus, model, port, browser)
