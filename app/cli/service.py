"""`uptake serve`, `agent`, `status`, `watch` and `keys`."""

import gc
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from uptake.cli import options, screen

Address = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="ipc://PATH, or with --keys tcp://HOST:PORT. Default: your own."
    ),
]
Keys = Annotated[
    Path | None, typer.Option(metavar="DIR", help="This side's folder from `uptake keys`.")
]


def serve(
    model: options.ModelOption = "conversation",
    address: Address = None,
    keys: Keys = None,
    agents: options.Agents = None,
    policy: options.Policy = "cascade",
    share_text: Annotated[
        bool, typer.Option("--share-text", help="Let observers see what was said.")
    ] = False,
) -> None:
    """Offer a model to many clients. Prints the address once it is ready."""
    from uptake.service.server import Server

    names = options.names(agents)
    with Server(
        model, address, keys=keys, agents=names, policy=policy, share_text=share_text
    ) as server:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: server.stop())
        gc.freeze()
        print(server.address, flush=True)
        server.run()


def agent(
    name: Annotated[
        str,
        typer.Argument(
            metavar="AGENT", help="One of the model's, such as neural, or FILE.py:NAME."
        ),
    ],
    address: Address = None,
    keys: Keys = None,
    model: options.ModelOption = "conversation",
) -> None:
    """Join an agent to a running server. Start several for replicas."""
    from uptake.service.joining import join

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        join(name, address, keys, model)


def status(address: Address = None, keys: Keys = None, as_json: options.Json = False) -> None:
    """Show a server's health, and each agent's counts and times."""
    from uptake.bus.errors import BusError
    from uptake.service.client import connect

    with connect(address, keys=keys, timeout_s=2.0) as client:
        ((place, report),) = client.status().items()
    if not report:
        raise BusError(f"the server at {place} gave no report")
    if as_json:
        print(msgspec.json.encode(report).decode())
        return
    rows = [
        (
            name,
            str(a.replicas),
            "yes" if a.pooled else "no",
            f"{a.votes:,}",
            f"{a.missed:,}",
            _ms(a.p50_ms),
            _ms(a.p99_ms),
        )
        for name, a in report.agents.items()
    ]
    errors = ", ".join(f"{count:,} {code}" for code, count in report.errors.items()) or "none"
    down = ", ".join(name for name, actor in report.actors.items() if not actor.ready) or "none"
    screen.console().print(
        f"{place}: up {report.uptime_s:,.0f} s, {report.decisions:,} decisions, "
        f"p99 {_ms(report.p99_ms)} ms. Refused: {errors}. Workers down: {down}.\n",
        screen.table(
            ["agent", "replicas", "pooled", "votes", "missed", "median ms", "p99 ms"], rows
        ),
    )


def watch(address: Address = None, keys: Keys = None) -> None:
    """Print a server's decisions as they are made, as JSON."""
    from uptake.service.client import connect

    with connect(address, keys=keys) as client, suppress(KeyboardInterrupt):
        for event in client.watch():
            sys.stdout.buffer.write(msgspec.json.encode(event) + b"\n")
            sys.stdout.buffer.flush()


def keys(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to keep them.")],
    client: Annotated[
        str, typer.Option(metavar="NAME", help="Run it again for each further client.")
    ] = "client",
) -> None:
    """Make CURVE keys for a server and a client, and allow that client."""
    from uptake.service.access import make_keys

    server, own = make_keys(folder, client)
    print(
        screen.printable(f"Serve with --keys {server}. Copy {own} to the client, for its --keys.")
    )


def _ms(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
