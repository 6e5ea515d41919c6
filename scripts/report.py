"""Print results as the Markdown that the docs hold."""

from collections.abc import Iterable, Sequence

from uptake.agents.learner import Array
from uptake.evaluation import metrics


def table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, each row as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def points(right: Array) -> str:
    """Write an accuracy in percent."""
    return f"{100 * right.mean():.1f}"


def paired(right: Array, other: Array, dialogue: Array) -> str:
    """Write the difference between two taggers in points, with its 95% interval by dialogue."""
    difference = 100 * (right.astype(float) - other)
    low, high = metrics.interval(difference, dialogue)
    return f"{difference.mean():+.1f} ({low:+.1f} to {high:+.1f})"
