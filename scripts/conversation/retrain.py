"""Retrain the bundled conversation model: python -m scripts.conversation.retrain DATA."""

import tempfile
from pathlib import Path

import typer

import uptake
from scripts.conversation.mixing import Mixer
from uptake.agents.model.storage import Source
from uptake.cli import screen
from uptake.corpora import transcripts

DATA = [
    Source("ICSI MRDA", "Shriberg, Dhillon, Bhagat, Ang and Carvey 2004", "CC BY 4.0"),
    Source("CLINC150", "Larson et al. 2019", "CC BY 3.0"),
    Source("MASSIVE, English", "FitzGerald et al. 2022, Amazon; from SLURP", "CC BY 4.0"),
    Source("MultiDoGO", "Peskov et al. 2019, Amazon", "CDLA-Permissive"),
    Source("Generated prompts, replies and contexts", "model-written patterns", "MIT"),
]
AGENTS = "tbl,linear,bayes,tree,neural,tbl-offline"


def write_corpus(data: Path, folder: Path) -> None:
    """Write train and val, from the sources' train and development parts."""
    for seed, (split, copies, turns) in enumerate((("train", 2, 90_000), ("val", 1, 9_000))):
        with (folder / f"{split}.jsonl").open("wb") as file:
            for number, dialogue in enumerate(Mixer(data, split, seed).dialogues(copies, turns)):
                file.writelines(transcripts.line(str(number), turn) for turn in dialogue)


def main(
    data: Path,
    out: Path = Path("app/models/conversation"),
    agents: str = AGENTS,
    neural_from: Path | None = None,
    encoder: str | None = None,
) -> None:
    """Mix the corpora in DATA and train. The neural agent takes hours without a GPU."""
    settings = uptake.Settings(
        agents=tuple(agents.split(",")),
        hierarchy="conversation",
        max_features=26_000,  # to stay within 25 MB
        neural=uptake.NeuralSettings(encoder=encoder, epochs=3),
    )
    with tempfile.TemporaryDirectory() as folder, screen.progress() as steps:
        write_corpus(data, Path(folder))
        manifest = uptake.train(
            uptake.Corpus(Path(folder)),
            out,
            settings,
            neural_from=neural_from,
            steps=steps,
            data=DATA,
            licence="CC BY 4.0; the neural agent derives from all-MiniLM-L6-v2, Apache-2.0",
        )
    typer.echo(manifest.scores)


if __name__ == "__main__":
    typer.run(main)
