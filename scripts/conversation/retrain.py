"""Retrain the bundled conversation model: python -m scripts.conversation.retrain DATA."""

import tempfile
from pathlib import Path

import typer
from msgspec.structs import replace

import uptake
from scripts.conversation.mixing import Mixer, Shares
from uptake.agents.model.storage import Source
from uptake.cli import screen
from uptake.corpora import transcripts

DATA = [
    Source("Schema-Guided Dialogue", "Rastogi et al. 2020, Google", "CC BY-SA 4.0"),
    Source("Circa", "Louis, Roth and Radlinski 2020, Google", "CC BY-SA 4.0"),
    Source("AMI Meeting Corpus", "Carletta et al. 2005", "CC BY 4.0"),
    Source("ICSI MRDA", "Shriberg, Dhillon, Bhagat, Ang and Carvey 2004", "CC BY 4.0"),
    Source("CLINC150", "Larson et al. 2019", "CC BY 3.0"),
    Source("MASSIVE", "FitzGerald et al. 2022, Amazon; from SLURP", "CC BY 4.0"),
    Source("MultiDoGO", "Peskov et al. 2019, Amazon", "CDLA-Permissive"),
    Source("Generated prompts and replies", "model-written", "MIT"),
]
LICENCE = "CC BY-SA 4.0; the networks derive from all-MiniLM-L6-v2, Apache-2.0"
SETTINGS = uptake.Settings(
    agents=("tbl", "linear", "compact", "bayes", "tree", "neural", "tbl-offline"),
    hierarchy="conversation",
    coverage=0.98,  # an application would rather ask back than act on the wrong one
    max_features=20_000,  # this and the next keep the model within its size
    compact=uptake.CompactSettings(
        epochs=6, teachers=0, distil=False, channels=256, max_words=3000
    ),
    neural=uptake.NeuralSettings(epochs=1, learning_rate=1.5e-4, twice=False),
)
# The neural agent makes one pass, in which the sources that teach it most come round more often.
NEURAL = Shares(mrda=0.6, ami=0.5, sgd=0.35, answers=2.0, circa=2.4, generated=105_000)
OTHERS = Shares(mrda=1.2, ami=1.0, sgd=0.8, answers=1.5, circa=1.5, generated=150_000, broken=0.35)
CALIBRATION = Shares(mrda=0.5, ami=0.5, sgd=1.0, answers=0.0, circa=1.0, generated=0, broken=0.35)


def corpus(data: Path, folder: Path, shares: Shares, seed: int) -> uptake.Corpus:
    """Write a mix as a corpus."""
    folder.mkdir()
    for split, amounts in (("train", shares), ("val", CALIBRATION)):
        with (folder / f"{split}.jsonl").open("wb") as file:
            for number, dialogue in enumerate(Mixer(data, split, seed).dialogues(amounts)):
                file.writelines(transcripts.line(str(number), turn) for turn in dialogue)
    return uptake.Corpus(folder)


def main(
    data: Path, out: Path = Path("app/models/conversation"), neural_from: Path | None = None
) -> None:
    """Mix the corpora in DATA and train. With --neural-from, that model's neural agent is kept."""
    with tempfile.TemporaryDirectory() as name, screen.progress() as steps:
        folder = Path(name)
        if not neural_from:
            mix, alone = (
                corpus(data, folder / "neural", NEURAL, 1),
                replace(SETTINGS, agents=("neural",)),
            )
            uptake.train(mix, neural_from := folder / "model", alone, steps=steps)
        manifest = uptake.train(
            corpus(data, folder / "others", OTHERS, 0),
            out,
            SETTINGS,
            neural_from=neural_from,
            steps=steps,
            data=DATA,
            licence=LICENCE,
        )
    typer.echo(manifest.scores)


if __name__ == "__main__":
    typer.run(main)
