"""Score the conversation model on real dialogue: python -m scripts.conversation.score DATA."""

import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import typer
from msgspec.structs import replace

import uptake
from scripts.conversation import sources
from uptake.agents.text import spoken
from uptake.evaluation import metrics


def main(
    data: Path,
    model: str = "conversation",
    split: str = "test",
    agents: str | None = None,
    confusions: int = 0,
) -> None:
    """Print its accuracy on SwDA, which it never trained on, and on MRDA, in its own acts."""
    tagger = uptake.BatchTagger(model, agents=agents)
    listed = tomllib.loads((sources.HERE / "mappings" / "swda.toml").read_text("utf-8"))
    corpora = {
        "SwDA": (
            uptake.Corpus(data / "swda").split(split),
            lambda tag: tuple(act for act, tags in listed.items() if tag in tags),
        ),
        "MRDA": (list(sources.meetings(data, split)), tagger.model.acts.under),
    }
    for name, (dialogues, right_acts) in corpora.items():
        for style, write in (("punctuated", str), ("spoken", spoken)):
            turns = [
                (str(number), replace(turn, text=write(turn.text)))
                for number, dialogue in enumerate(dialogues)
                for turn in dialogue
            ]
            scored = [
                (dialogue, right_acts(turn.act), decision)
                for (dialogue, turn), decision in zip(turns, tagger.tag(turns), strict=True)
                if right_acts(turn.act)
            ]
            right = np.array([decision.act in acts for _, acts, decision in scored])
            low, high = metrics.interval(right, np.array([each[0] for each in scored]))
            ece = metrics.calibration_error(
                np.array([each[2].confidence for each in scored]), right
            )
            typer.echo(
                f"{name}, {style}: {right.mean():.1%} ({low:.1%} to {high:.1%}) "
                f"of {len(right):,}, ECE {ece:.3f}"
            )
            errors = Counter((acts[0], d.act) for _, acts, d in scored if d.act not in acts)
            for (truth, answer), count in errors.most_common(confusions):
                typer.echo(f"  {count} {truth} taken for {answer}")


if __name__ == "__main__":
    typer.run(main)
