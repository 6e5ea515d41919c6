"""The report's charts, as SVG. Names are drawn as they are, never as mathematics."""

import io
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from uptake.arena.results import Entry, Results

_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7f5aa2",
    "#8c564b",
    "#999933",
    "#44aa99",
)
_POLICY_LINES = {"cascade": "-", "all": "--", "most-confident": "-.", "first": ":"}
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "uptake",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#ececec",
    "axes.axisbelow": True,
}
_MOST_ACTS = 10
_plain = FuncFormatter(lambda value, _: f"{value:g}")


def deadlines(results: Results, heard: str) -> bytes:
    """Draw accuracy against deadline. Line-ups far below the best run off the bottom."""

    def draw(axes: Axes) -> None:
        rows = [row for row in results.rows if row.input == heard and row.deadline_ms]
        colours = _colours(results.entrants)
        for name in dict.fromkeys([*(r.name for r in rows if r.policy), *colours]):
            own = [row for row in rows if row.name == name]
            style: dict[str, Any] = {
                "color": colours.get(name, "#222"),
                "marker": "o",
                "markersize": 4,
            }
            if policy := own[0].policy:
                style |= {
                    "linestyle": _POLICY_LINES[policy],
                    "linewidth": 2.4 if policy == "cascade" else 1.1,
                }
            axes.plot(
                [r.deadline_ms or 0 for r in own],
                [100 * r.accuracy for r in own],
                label=name,
                **style,
            )
        peaks = [max(r.accuracy for r in rows if r.name == n) for n in {r.name for r in rows}]
        top = 100 * max(peaks)
        low = min(100 * peak for peak in peaks if 100 * peak > top - 30)
        axes.set(xscale="log", xlabel="deadline, ms", ylabel="right and on time, %")
        axes.set_ylim(max(low - max(0.6 * (top - low), 3), -1), top + 1.5)
        axes.set_xticks(sorted({row.deadline_ms or 0 for row in rows}))
        axes.minorticks_off()
        axes.xaxis.set_major_formatter(_plain)

    return _svg(draw, (8.4, 4))


def latencies(results: Results) -> bytes:
    """Draw the share of each entrant's answers that took longer than each time."""

    def draw(axes: Axes) -> None:
        for entrant, colour in zip(
            results.entrants, _colours(results.entrants).values(), strict=True
        ):
            if entrant.latency_quantiles:
                shares, times = np.array(entrant.latency_quantiles).T
                axes.plot(
                    times, np.maximum(100 * (1 - shares), 0.05), color=colour, label=entrant.name
                )
        for pick in results.picks:
            axes.axvline(pick.deadline_ms, color="#888", linewidth=0.8, linestyle=":")
        axes.set(
            xscale="log",
            yscale="log",
            xlabel="ms; dotted lines are the deadlines",
            ylabel="answers slower than that, %",
        )
        low, high = axes.get_xlim()
        steps = (step * 10.0**power for power in range(-2, 5) for step in (1, 2, 5))
        axes.set_xticks([ms for ms in steps if low <= ms <= high])
        axes.minorticks_off()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(_plain)

    return _svg(draw, (8.4, 3.6))


def reliability(results: Results) -> bytes:
    """Draw accuracy against confidence, for bins of at least ten answers."""

    def draw(axes: Axes) -> None:
        axes.plot([0, 100], [0, 100], color="#888", linewidth=0.8, linestyle=":", label="perfect")
        for entrant, colour in zip(
            results.entrants, _colours(results.entrants).values(), strict=True
        ):
            if bins := [(100 * c, 100 * a) for c, a, count in entrant.reliability if count >= 10]:
                axes.plot(
                    *zip(*bins, strict=True), "o-", markersize=4, color=colour, label=entrant.name
                )
        axes.set(xlabel="confidence, %", ylabel="accuracy, %", xlim=(0, 102), ylim=(0, 102))

    return _svg(draw, (8.4, 3.6))


def confusions(entrant: Entry) -> tuple[list[str], list[list[int]]]:
    """Tabulate the commonest acts against each other, with a last column for the rest."""
    totals: dict[str, int] = {}
    for truth, _, count in entrant.confusions:
        totals[truth] = totals.get(truth, 0) + count
    acts = sorted(totals, key=lambda act: -totals[act])[:_MOST_ACTS]
    counts = {(truth, answer): count for truth, answer, count in entrant.confusions}
    table = [[counts.get((truth, answer), 0) for answer in acts] for truth in acts]
    return acts, [[*row, totals[act] - sum(row)] for act, row in zip(acts, table, strict=True)]


def _colours(entrants: Iterable[Entry]) -> dict[str, str]:
    return {entrant.name: colour for entrant, colour in zip(entrants, _COLOURS, strict=False)}


def _svg(draw: Callable[[Axes], None], size: tuple[float, float]) -> bytes:
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure, buffer = Figure(size, layout="constrained"), io.BytesIO()
        draw(axes := figure.subplots())
        lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
        figure.legend(
            lines,
            [f" {line.get_label()}" for line in lines],
            loc="outside right upper",
            frameon=False,
        )
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
