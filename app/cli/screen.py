"""Write to a terminal. Whatever came from a user or a model stays plain text."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from uptake.agents.training.examples import Steps
    from uptake.bus.values import Decision

_PIPE_WIDTH = 130


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def console() -> "Console":
    """Open standard output, with no markup."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> "RenderableType":
    """Make a table whose first `left` columns are words, and the rest figures."""
    from rich import box
    from rich.table import Column, Table

    columns = [
        Column(printable(header), justify="left" if place < left else "right", overflow="fold")
        for place, header in enumerate(headers)
    ]
    made = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        made.add_row(*map(printable, row))
    return made


def votes(decision: "Decision") -> list[str]:
    """Write each agent's vote on a line, and last the arbiter's decision."""
    lines = [(f"   {v.agent}", v.act, v.confidence, v.elapsed_ms, "") for v in decision.votes]
    slots = "".join(f"  {name}={value}" for name, value in decision.slots.items())
    lines.append(
        (
            "=> arbiter",
            decision.act,
            decision.confidence,
            decision.elapsed_ms,
            decision.reason + slots,
        )
    )
    late = [f"{'':10}{agent:<8}too late" for agent in decision.missed]
    return late + [
        printable(f"{'':7}{agent:<11}{act:<16}{confidence:.2f}{ms:7.2f} ms  {more}".rstrip())
        for agent, act, confidence, ms, more in lines
    ]


def percent(share: float) -> str:
    """Write a share as a percentage."""
    return f"{100 * share:.1f}%"


@contextmanager
def progress() -> Iterator["Steps"]:
    """Show steps on standard error: as bars on a terminal, and as lines in a log."""
    if not sys.stderr.isatty():
        yield _logged
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    # Drawn only when told, since a drawing thread would take the GIL from a timed call.
    shown = bars.Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, redirect_stdout=False
    )

    def step(name: str) -> Callable[[float], None]:
        task = shown.add_task(printable(name), total=1.0)
        return _throttled(lambda done: shown.update(task, completed=done, refresh=True), 0.1)

    with shown:
        yield step


def _logged(name: str) -> Callable[[float], None]:
    def report(done: float) -> None:
        if done < 1:
            print(f"  {done:.0%}", file=sys.stderr)

    print(printable(name), file=sys.stderr)
    return _throttled(report, 15.0)


def _throttled(report: Callable[[float], None], every_s: float) -> Callable[[float], None]:
    due = monotonic() + every_s

    def maybe(done: float) -> None:
        nonlocal due
        if done >= 1 or monotonic() >= due:
            due = monotonic() + every_s
            report(done)

    return maybe
