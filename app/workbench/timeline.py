"""Draw one race on a logarithmic timeline."""

import math
from collections.abc import Sequence

from nicegui import ui

from uptake.bus.values import Decision

_FIRST_MS, _LAST_MS = 0.05, 150.0
_TICKS = (0.1, 0.3, 1, 3, 10, 30, 100)


def draw(decision: Decision, agents: Sequence[str], deadline_ms: float) -> None:
    """Draw a bar for each agent, up to when its vote came, and one for the decision."""
    votes = {vote.agent: vote for vote in decision.votes}
    with (
        ui.element()
        .classes("w-full grid items-center gap-y-2")
        .style("grid-template-columns: 6rem 1fr 17rem")
    ):
        ui.element()
        with ui.element().classes("relative h-5 text-xs text-gray-500"):
            for tick in _TICKS:
                ui.label(f"{tick:g} ms").classes(
                    "absolute -translate-x-1/2 whitespace-nowrap"
                ).style(_at(tick))
        ui.element()
        for agent in agents:
            if vote := votes.get(agent):
                colour = "#0072b2" if vote.act == decision.act else "#e69f00"
                _row(
                    agent,
                    vote.elapsed_ms,
                    colour,
                    deadline_ms,
                    f"{vote.act}, {vote.confidence:.0%}, {vote.elapsed_ms:.2f} ms",
                )
            elif agent in decision.missed:
                _row(agent, decision.elapsed_ms, "#d9dde3", deadline_ms, "asked, and too late")
            else:
                _row(
                    agent,
                    0,
                    "",
                    deadline_ms,
                    "not needed" if decision.reason in ("confident", "empty") else "no time to ask",
                )
        verdict = f"{decision.act}, {decision.confidence:.0%}, {decision.elapsed_ms:.2f} ms"
        _row("decision", decision.elapsed_ms, "#009e73", deadline_ms, verdict)


def _row(name: str, elapsed_ms: float, colour: str, deadline_ms: float, note: str) -> None:
    ui.label(name).classes("font-medium")
    with ui.element().classes("relative h-6 bg-gray-100 rounded"):
        if elapsed_ms:
            bar = f"width: {_share(elapsed_ms):.1%}; background: {colour}"
            ui.element().classes("absolute h-6 rounded").style(bar)
        ui.element().classes("absolute -top-1 h-8 w-0.5 bg-red-600").style(_at(deadline_ms))
    ui.label(note).classes("pl-3" if elapsed_ms else "pl-3 text-gray-500")


def _at(ms: float) -> str:
    return f"left: {_share(ms):.1%}"


def _share(ms: float) -> float:
    return min(max(math.log(ms / _FIRST_MS) / math.log(_LAST_MS / _FIRST_MS), 0.005), 1.0)
