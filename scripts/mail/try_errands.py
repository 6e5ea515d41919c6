"""Score the mail assistant on a set of errands: python -m scripts.mail.try_errands SET."""

from collections import Counter

import typer

import uptake
from scripts import report
from scripts.mail.errands import Errands, Outcome, Run

VERDICTS = ("done", "undone", "wrong")


def outcomes(name: str, language: str) -> list[Outcome]:
    """Run a set's errands in one language."""
    errands = Errands.load(name, language)
    with uptake.Recognizer(f"mail-{language}") as recognizer:
        return [Run(errands, errand, language).outcome(recognizer) for errand in errands.errand]


def main(name: str, languages: str = "en,fi,sv", show: bool = False) -> None:
    """Print the table, and with `--show` each dialogue that failed."""
    table = []
    for language in languages.split(","):
        results = outcomes(name, language)
        for verdict, turns in (each for each in results if show and each.verdict != "done"):
            typer.echo(f"\n{verdict}")
            for turn, response in turns:
                typer.echo(f"> {turn}\n  {response.text}")
        counts = Counter(each.verdict for each in results)
        share = f"{100 * counts['done'] / len(results):.1f}"
        table.append((language, len(results), *(counts[each] for each in VERDICTS), share))
    report.table(
        f"Errands, {name} set", ["", "Errands", "Done", "Undone", "Wrong", "Done, %"], table
    )


if __name__ == "__main__":
    typer.run(main)
