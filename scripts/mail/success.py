"""Score the assistant with its simulated user: python -m scripts.mail.success DATA."""

from collections.abc import Iterator
from pathlib import Path

import typer

import uptake
from scripts import report


def rows(data: Path, dialogues: int, seed: int) -> Iterator[list[object]]:
    """Yield each language on clean and on noisy text, and for English each agent alone."""
    for language in ("en", "fi", "sv"):
        for rate in (0.0, 0.2):
            found, _ = uptake.simulate(
                language, dialogues, rate, seed, data=data, alone=language == "en"
            )
            for name, score in {"": found, **found.agents}.items():
                shares = score.task_success, score.first_try_success, score.act_accuracy
                yield [
                    f"`{name}` alone" if name else f"{language}, {rate:.0%} errors",
                    *(f"{100 * share:.1f}" for share in shares),
                    f"{score.mean_turns:.1f}",
                    f"{100 * score.deadline_misses:.2f}",
                    score.unwanted_changes,
                    score.unwanted_marks,
                    min(score.by_goal, key=score.by_goal.get)
                    + f" {100 * min(score.by_goal.values()):.0f}",
                ]


def main(data: Path, dialogues: int = 1000, seed: int = 0) -> None:
    """Print the table."""
    headers = ["", "Success", "First try", "Acts right", "Turns", "Late"]
    headers += ["Unwanted sends and deletes", "Unwanted marks", "Hardest goal"]
    report.table(f"{dialogues:,} dialogues, %", headers, rows(data, dialogues, seed))


if __name__ == "__main__":
    typer.run(main)
