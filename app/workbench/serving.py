"""Serve the workbench on loopback, to the holder of the link and to nobody else."""

import asyncio
import secrets
import socket
import webbrowser
from contextlib import closing

from fastapi.responses import PlainTextResponse
from nicegui import app, ui

from uptake.bus.errors import InputError
from uptake.workbench.page import Page
from uptake.workbench.session import Workbench

_HOST = "127.0.0.1"


def serve(corpus: str, model: str, port: int, show: bool) -> None:
    """Print the link, and serve until interrupted. Port 0 is any that is free."""
    try:
        with socket.create_server((_HOST, port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise InputError(f"can't listen on port {port}: {error.strerror}") from None
    # The page reads and writes this user's files, and other users and web sites can reach loopback.
    secret, lock = secrets.token_urlsafe(24), asyncio.Lock()
    link = f"http://{_HOST}:{port}/?key={secret}"

    def announce() -> None:
        print(link, flush=True)
        if show:
            webbrowser.open(link)

    with closing(Workbench(model)) as session:

        @ui.page("/")
        def index(key: str = "") -> PlainTextResponse | None:
            if not secrets.compare_digest(key.encode(), secret.encode()):
                return PlainTextResponse("Use the link that `uptake workbench` printed.", 403)
            Page(session, lock, corpus)
            return None

        app.on_startup(announce)
        app.on_shutdown(session.close)
        ui.run(
            host=_HOST,
            port=port,
            title="Uptake workbench",
            reload=False,
            show=False,
            show_welcome_message=False,
            reconnect_timeout=60,
        )
