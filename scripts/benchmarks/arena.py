"""Check the arena's own harness: python -m scripts.benchmarks.arena DATA."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import joblib
import typer

import uptake
from scripts.report import table

DELAYS_MS = {"instant": 0.0, "one_ms": 1.0, "four_ms": 4.0}
_AGENT = """
from time import perf_counter

def {name}(utterance, history):
    until = perf_counter() + {ms} / 1000
    while perf_counter() < until:
        pass
    return {{"instruct": 1.0}}
"""


def overhead(corpus: uptake.Corpus, folder: Path) -> Iterator[list[str]]:
    """Enter agents that spin for a known time."""
    (path := folder / "known.py").write_text(
        "".join(_AGENT.format(name=n, ms=ms) for n, ms in DELAYS_MS.items())
    )
    agents = ["tbl", *(f"{path}:{name}" for name in DELAYS_MS)]
    results = uptake.hold_arena(corpus, folder / "overhead", agents=agents, policies=[])
    for row in results.rows:
        if row.name in DELAYS_MS and (row.input, row.deadline_ms) == ("clean", None):
            yield [
                f"{ms:.2f}"
                for ms in (DELAYS_MS[row.name], row.p50_ms, row.p50_ms - DELAYS_MS[row.name])
            ]


def back_ends(corpus: uptake.Corpus, folder: Path) -> Iterator[list[str]]:
    """Train and cross-validate through joblib's own processes, and through Dask."""
    from distributed import Client

    agents = ["tbl", "linear", "examples/agents/sklearn_agent.py:Logistic"]
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"):
        for backend in ("loky", "dask"):
            start = perf_counter()
            with joblib.parallel_config(backend):
                options = {"deadlines_ms": [1000], "policies": [], "folds": 2, "jobs": 2}
                results = uptake.hold_arena(corpus, folder / backend, agents=agents, **options)
            folds = (", ".join(f"{100 * f:.3f}" for f in each.folds) for each in results.entrants)
            yield [backend, *folds, f"{perf_counter() - start:.0f}"]


def main(data: Path) -> None:
    """Print the tables, for Map Task."""
    corpus = uptake.Corpus(data / "maptask")
    with tempfile.TemporaryDirectory() as folder:
        table("Harness", ["Known delay, ms", "Median", "Added"], overhead(corpus, Path(folder)))
        headers = ["Back end", "`tbl`, by fold", "`linear`", "scikit-learn", "Seconds"]
        table("Folds", headers, back_ends(corpus, Path(folder)))


if __name__ == "__main__":
    typer.run(main)
