"""The six benchmark tasks, and their models: python -m scripts.benchmarks.tasks DATA [TASK]..."""

from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Annotated

import typer

import uptake
from uptake.cli import screen

RUNS = Path("runs")


@dataclass(frozen=True)
class Task:
    """A corpus, and how it is heard."""

    title: str
    folder: str
    spoken: bool = False
    asr: bool = False

    def corpus(self, data: Path) -> uptake.Corpus:
        """Open the corpus."""
        return uptake.Corpus(data / self.folder, self.spoken, self.asr)


TASKS = {
    "swda": Task("SwDA", "swda"),
    "swda-spoken": Task("SwDA, spoken", "swda", spoken=True),
    "mrda": Task("MRDA", "mrda"),
    "mrda-spoken": Task("MRDA, spoken", "mrda", spoken=True),
    "maptask": Task("Map Task", "maptask"),
    "dstc2-asr": Task("dstc2, ASR", "dstc2", asr=True),
}


def model(data: Path, name: str) -> Path:
    """Give a task's model, trained with the default settings unless it is in runs/ already."""
    out = RUNS / "models" / name
    if not (out / "manifest.json").exists():
        start = perf_counter()
        with screen.progress() as steps:
            manifest = uptake.train(TASKS[name].corpus(data), out, steps=steps)
        seconds = perf_counter() - start
        typer.echo(f"{name} took {seconds:.0f} s, and on val: {manifest.scores}", err=True)
    return out


def main(data: Path, names: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Train the models that are missing."""
    for name in names or TASKS:
        model(data, name)


if __name__ == "__main__":
    typer.run(main)
