"""Retrain the bundled conversation model: python -m scripts.conversation.retrain DATA."""

from pathlib import Path

import typer
from msgspec.structs import replace

import uptake
from scripts.conversation.mixing import Mixer, Shares
from uptake.agents.model import storage
from uptake.agents.model.storage import Source
from uptake.agents.neural.agent import Neural
from uptake.agents.neural.training import FineTuner
from uptake.agents.training.examples import Labels, Steps
from uptake.agents.training.trainer import Recipe, Trainer
from uptake.cli import screen
from uptake.grammars.acts import Acts
from uptake.recognition import catalogue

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
    compact=uptake.CompactSettings(epochs=6, teachers=0, channels=256, max_words=3000),
    neural=uptake.NeuralSettings(epochs=1, learning_rate=1.5e-4, twice=False),
)
# The neural agent is fitted to each of these mixes in turn, once. The second dwells on what is
# hardest for it: indirect answers, the boundaries in AMI, and turns that break off.
NEURAL = (
    Shares(mrda=0.6, ami=0.5, sgd=0.35, answers=2.0, circa=2.4, generated=105_000),
    Shares(mrda=0.2, ami=0.35, sgd=0.08, answers=0.5, circa=1.5, generated=32_000, broken=0.3),
)
OTHERS = Shares(mrda=1.2, ami=1.0, sgd=0.8, answers=1.5, circa=1.5, generated=150_000, broken=0.35)
CALIBRATION = Shares(mrda=0.5, ami=0.5, sgd=1.0, answers=0.0, circa=1.0, generated=0, broken=0.35)


def fit_neural(data: Path, steps: Steps) -> Neural:
    """Fine-tune the neural agent."""
    acts, tuner = Acts.load("conversation"), None
    for seed, shares in enumerate(NEURAL, 1):
        dialogues = Mixer(data, "train", seed).dialogues(shares)
        labels = Labels(dialogues, acts)
        if tuner:
            tuner.read(dialogues, labels)
        tuner = tuner or FineTuner(dialogues, labels, "en", SETTINGS.neural, SETTINGS.seed)
        tuner.fit(steps(f"Training neural, {seed} of {len(NEURAL)}"))
    assert tuner
    return Neural(tuner.save(), acts.leaves)


def main(
    data: Path, out: Path = Path("app/models/conversation"), neural_from: str | None = None
) -> None:
    """Mix the corpora in DATA and train. With --neural-from, that model's neural agent is kept."""
    storage.check_target(out)
    with screen.progress() as steps:
        kept = neural_from and catalogue.find(neural_from).learner("neural")
        neural = kept or fit_neural(data, steps)
        trainer = Trainer(Recipe(SETTINGS), Mixer(data, "train", 0).dialogues(OTHERS), steps)
        trainer.learners["neural"] = neural
        manifest, files = trainer.finish(Mixer(data, "val", 0).dialogues(CALIBRATION))
    storage.write(out, replace(manifest, data=DATA, licence=LICENCE), files)
    typer.echo(manifest.scores)


if __name__ == "__main__":
    typer.run(main)
