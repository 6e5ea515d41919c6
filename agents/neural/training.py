"""Fine-tune the encoder and the causal layer, on a GPU if there is one."""

import itertools
import random
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from uptake.agents.learner import Array, Dialogues
from uptake.agents.neural import export, inputs, pretrained
from uptake.agents.neural.batches import Batch, Batches
from uptake.agents.neural.network import ContextLayer, Encoder
from uptake.agents.training.examples import Labels, Progress
from uptake.agents.training.settings import NeuralSettings

_HEAD_RATE = 1e-3
_WARM_UP = 0.06
_SIDE_LOSS = 0.3


class FineTuner:
    """Trains the network. It holds the network, its optimiser and its data."""

    def __init__(
        self,
        dialogues: Dialogues,
        labels: Labels,
        language: str,
        settings: NeuralSettings,
        seed: int,
    ) -> None:
        torch.manual_seed(seed)
        self._settings, self._rng = settings, random.Random(seed)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        transformer, self.tokenizer = pretrained.load(settings.encoder, language, dialogues)
        self.encoder = Encoder(transformer).to(self.device)
        width = transformer.config.hidden_size
        self.context = ContextLayer(width, len(labels.acts), settings.dropout).to(self.device)
        self._batches = Batches(dialogues, partial(inputs.tokenise, self.tokenizer))
        self._utterances = sum(map(len, dialogues))
        self._allowed = self._tensor(labels.allowed)

    def fit(self, progress: Progress) -> None:
        """Train, with a learning rate that rises briefly and then falls to nothing."""
        rates = (self._settings.learning_rate, _HEAD_RATE)
        tuned = [
            [p for p in m.parameters() if p.requires_grad] for m in (self.encoder, self.context)
        ]
        optimiser = torch.optim.AdamW([{"params": group} for group in tuned], fused=True)
        # cuDNN plans its attention anew for each shape, and every batch has another.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.encoder.train()
        self.context.train()
        for done, batch in self._schedule():
            scale = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * max(scale, 0.0)
            optimiser.zero_grad()
            self._loss(batch).backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(itertools.chain(*tuned), 1.0)
            optimiser.step()
            progress(done)
        self.encoder.eval()
        self.context.eval()

    def _schedule(self) -> Iterator[tuple[float, Batch]]:
        # A small corpus gets small batches, so that it still gets enough steps.
        size = int(np.clip(self._utterances // 300, 32, 256))
        seen = 0
        for _ in range(self._settings.epochs):
            for batch in self._batches.epoch(size, self._rng):
                seen += len(batch.mixing)
                yield seen / (self._settings.epochs * self._utterances), batch

    def _loss(self, batch: Batch) -> Tensor:
        """Run the batch twice, under different dropout, and penalise disagreement too."""
        # A CPU pays for every padded token, and a GPU for every call.
        step = len(batch.texts) // 2 + 1 if self.device.type == "cuda" else 24
        parts = [batch.texts[i : i + step] for i in range(0, len(batch.texts), step)]
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device.type == "cuda"):
            encodings = torch.cat([self._encode_twice(part) for part in parts], 1)
        utterances = self._tensor(batch.mixing) @ encodings.float()
        window = utterances[:, self._tensor(batch.windows)].flatten(0, 1)
        roles, doubt, labels, before = (
            self._tensor(np.concatenate([each, each]))
            for each in (batch.roles, batch.doubt, batch.labels, batch.previous)
        )
        act, alone, previous = self.context.heads(window, roles, doubt)
        side = self._surprise(alone, labels) + self._surprise(previous, before) * (before >= 0)
        one, other = act.log_softmax(-1).chunk(2)
        divergence = ((one.exp() - other.exp()) * (one - other)).sum(-1).mean()
        error: Tensor = (self._surprise(act, labels) + _SIDE_LOSS * side).mean()
        return error + divergence

    def _encode_twice(self, texts: list[list[int]]) -> Tensor:
        lengths = np.array([len(text) for text in texts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        tokens = np.zeros(mask.shape, np.int64)
        tokens[mask] = list(itertools.chain(*texts))
        twice = (self._tensor(each).repeat(2, 1) for each in (tokens, mask))
        encodings: Tensor = self.encoder(*twice).view(2, len(texts), -1)
        return encodings

    def _surprise(self, scores: Tensor, labels: Tensor) -> Tensor:
        """Give the cross-entropy, counting every act under an inner node as right."""
        right = scores.masked_fill(~self._allowed[labels], -1e4)
        return scores.logsumexp(-1) - right.logsumexp(-1)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    def save(self) -> dict[str, bytes]:
        """Export the files that the agent serves from."""
        return export.files(self.encoder.cpu(), self.context.cpu(), self.tokenizer)
