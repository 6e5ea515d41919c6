"""The arena's report: one HTML page that needs no network and runs no script."""

import base64
from pathlib import Path

import jinja2

from uptake.arena import charts
from uptake.arena.results import Results


def page(results: Results) -> str:
    """Write the page."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "points": _points,
        "figure": figure,
        "image": lambda svg: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}",
    }
    inputs = list(dict.fromkeys(row.input for row in results.rows))
    template = environment.get_template("report.html")
    return template.render(r=results, inputs=inputs, charts=charts, repr=repr)


def _points(share: float | None, sign: str = "") -> str:
    return "" if share is None else f"{100 * share:{sign}.1f}"


def figure(value: float | None) -> str:
    """Write a time or a size with the digits that mean something."""
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
