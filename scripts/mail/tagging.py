"""Train a language's request tagger: python -m scripts.mail.tagging DATA LANGUAGE.

It learns from generated requests alone, in about six minutes on one core.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
import torch
import typer
from torch import nn

from scripts.mail.labelled import Labelled
from scripts.mail.mixing import Mixer
from uptake.grammars import files
from uptake.grammars.lexicon import Lexicon
from uptake.mail.requests.checks import phrases, uses
from uptake.mail.requests.labels import LABELS, OPEN
from uptake.mail.requests.tagger import FILE, word_features

_WIDTH, _STATE, _BATCH = 48, 96, 64
_FREE = 45  # labels that may follow a word such as "please"
_LISTED = ("<cardinals>", "<ordinals>", "<years>", "<dates>", "<places>")
"""The classes whose words may have a label that only others of the class had in training."""


class Network(nn.Module):
    """The network that uptake.mail.requests.tagger serves."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(features, _WIDTH, padding_idx=0)
        self.embeddings.weight.data *= 0.3
        self.grus = nn.GRU(_WIDTH, _STATE, 2, batch_first=True, bidirectional=True, dropout=0.15)
        self.output, self.dropout = nn.Linear(2 * _STATE, len(LABELS)), nn.Dropout(0.15)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """Score the labels of some sentences of one length."""
        return self.output(self.grus(self.dropout(self.embeddings(rows).sum(2)))[0])

    def arrays(self) -> dict[str, np.ndarray]:
        """Give the weights, with each layer's two directions stacked."""
        weights = {"embeddings": self.embeddings.weight, "output": self.output.weight.T}
        weights["output_bias"] = self.output.bias
        for layer in "01":
            for name, side in (("input", "ih"), ("state", "hh")):
                own = [f"{side}_l{layer}{way}" for way in ("", "_reverse")]
                matrices, biases = (
                    torch.stack([getattr(self.grus, f"{kind}_{each}") for each in own])
                    for kind in ("weight", "bias")
                )
                weights[name + layer] = matrices.transpose(1, 2)
                weights[f"{name}_bias{layer}"] = biases[:, None]
        return {name: each.detach().numpy().astype(np.float16) for name, each in weights.items()}


def vocabulary(sentences: Sequence[Labelled], lexicon: Lexicon) -> tuple[list[str], np.ndarray]:
    """List the features, and for each the closed labels that it allows.

    A word is a feature only if it had a closed label. So every name is as new in training as a
    user's will be.
    """
    pairs = Counter(pair for said in sentences for pair in zip(*said, strict=True))
    allows = dict[str, set[str]]()
    for (word, label), count in pairs.items():
        allows.setdefault(kind := word_features(word, lexicon)[1], set())
        if label not in OPEN and (label != "other" or count > 3):
            allows.setdefault(word, set()).add(label)
            allows[kind] |= {label} & {"date", "place"} if kind in _LISTED else set()
    features = ["", *sorted(allows), *(f"~{ending}" for ending in lexicon.endings)]
    labels = sorted(LABELS)
    return features, np.array([[la in allows.get(name, ()) for la in labels] for name in features])


def batches(
    sentences: Sequence[Labelled], features: Sequence[str], lexicon: Lexicon
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Yield sentences of one length at a time, so that none needs padding."""
    rows, labels = ({name: n for n, name in enumerate(each)} for each in (features, sorted(LABELS)))
    encoded = {
        word: [rows.get(name, 0) for name in word_features(word, lexicon)]
        for word in {word for said in sentences for word in said.words}
    }
    for _, group in groupby(sorted(sentences, key=_length), _length):
        alike = list(group)
        for start in range(0, len(alike), _BATCH):
            batch = alike[start : start + _BATCH]
            yield (
                torch.tensor([[encoded[word] for word in said.words] for said in batch]),
                torch.tensor([[labels[label] for label in said.labels] for said in batch]),
            )


def _length(said: Labelled) -> int:
    return len(said.words)


def known_uses(sentences: Sequence[Labelled]) -> list[str]:
    """List the uses of the words that are passed over. One that may lead anywhere stands alone."""
    pairs, leads = set(), defaultdict(set)
    for said in sentences:
        pairs.update(phrase for _, phrase in phrases(*said))
        for place, both, lead in uses(*said):
            pairs.update(both)
            leads[said.words[place]].add(lead)
    free = {word for word, own in leads.items() if len({e.split(" ")[-1] for e in own}) > _FREE}
    return sorted(pairs.union(free, *(own for word, own in leads.items() if word not in free)))


def main(data: Path, language: str, sentences: int = 300_000, epochs: int = 3) -> None:
    """Train, and write the weights to the language's folder."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    lexicon, mixer = Lexicon.load(language), Mixer(data, language, "train")
    drawn = [mixer.labelled() for _ in range(sentences)]
    features, allowed = vocabulary(drawn, lexicon)
    steps, network = list(batches(drawn, features, lexicon)), Network(len(features))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    rate = torch.optim.lr_scheduler.OneCycleLR(optimiser, 7e-3, epochs * len(steps), pct_start=0.1)
    for epoch in range(epochs):
        Random(epoch).shuffle(steps)
        total = 0.0
        for rows, labels in steps:
            # Each word counts alike, however small its batch.
            scores = network(rows).flatten(0, 1)
            loss = nn.functional.cross_entropy(scores, labels.flatten(), reduction="sum") / _BATCH
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimiser.step()
            rate.step()
            total += loss.item()
        typer.echo(f"Epoch {epoch + 1}: a loss of {total / len(steps):.3f} a sentence")
    named = {"features": features, "labels": sorted(LABELS), "uses": known_uses(drawn)}
    np.savez_compressed(
        files.language(language) / FILE, allowed=allowed, **named, **network.arrays()
    )


if __name__ == "__main__":
    typer.run(main)
