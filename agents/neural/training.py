"""Fine-tune the encoder and the causal layer, on a GPU if there is one."""

import itertools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from uptake.agents import window
from uptake.agents.learner import Array, Dialogues
from uptake.agents.neural import export, inputs, pretrained
from uptake.agents.neural.network import ContextLayer, Encoder
from uptake.agents.training.batches import Batch, Batches
from uptake.agents.training.examples import Labels, Progress, turns
from uptake.agents.training.settings import NeuralSettings

_HEAD_RATE = 1e-3
_WARM_UP = 0.06
_SIDE_LOSS = 0.3
_BATCH = {"cuda": 256, "cpu": 160}
_CALL_TOKENS = {"cuda": 4000, "cpu": 100}  # a call to the encoder costs about so many tokens

_binary_loss = torch.nn.functional.binary_cross_entropy_with_logits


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
        self._settings, self._rng = settings, np.random.default_rng(seed)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        transformer, self.tokenizer = pretrained.load(settings.encoder, language, dialogues)
        width, self._sizes = transformer.config.hidden_size, [h.shape[1] for h in labels.heads]
        self.encoder = Encoder(transformer, width, labels.segmented).to(self.device)
        self.read(dialogues, labels)
        cues = self._cues.shape[1]
        self.context = ContextLayer(width, sum(self._sizes), cues, settings.dropout).to(self.device)

    def read(self, dialogues: Dialogues, labels: Labels) -> None:
        """Take these dialogues for the next `fit`. Their kinds of label are those of the first."""
        self._batches = batches = Batches(dialogues)
        self._texts = [inputs.tokenise(self.tokenizer, t, labels.segmented) for t in batches.texts]
        self._allowed = self._tensor(np.hstack(labels.heads))
        self._doubt = np.array([window.doubt(said) for said, _ in turns(dialogues)], np.float32)
        cues = [inputs.cues(*t, labels.acts) if labels.outputs else [] for t in turns(dialogues)]
        self._cues = np.array(cues, np.float32)

    def fit(self, progress: Progress) -> None:
        """Train, with a learning rate that rises briefly and then falls to nothing."""
        rates = (self._settings.learning_rate, _HEAD_RATE)
        tuned = [
            [p for p in m.parameters() if p.requires_grad] for m in (self.encoder, self.context)
        ]
        optimiser = torch.optim.AdamW([{"params": group} for group in tuned], fused=True)
        # cuDNN plans its attention anew for each shape, and every batch has another.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.encoder.train(self._settings.twice)  # on a CPU its dropout is a third of the time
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
        size = int(np.clip(len(self._batches.utterances) // 300, 32, _BATCH[self.device.type]))
        seen = 0
        for _ in range(self._settings.epochs):
            for batch in self._batches.epoch(size, self._rng, overlap=False):
                seen += len(batch.rows)
                yield seen / (self._settings.epochs * len(self._allowed)), batch

    def _loss(self, batch: Batch) -> Tensor:
        """Give the loss. A batch that is run twice also pays for disagreeing with itself."""
        runs = 2 if self._settings.twice else 1
        encodings, cutting = self._encode(batch.texts, runs)
        utterances = self._tensor(batch.mixing.toarray()) @ encodings
        windows = utterances[:, self._tensor(batch.windows)].flatten(0, 1)
        seen = batch.roles[:, -2] > window.Role.UNSEEN
        earlier = np.where(seen, self._batches.row[batch.members[batch.windows[:, -2]]], -1)
        arrays = batch.rows, earlier, batch.roles, self._doubt[batch.rows], self._cues[batch.rows]
        rows, before, *read = (self._tensor(np.concatenate([each] * runs)) for each in arrays)
        scores, alone, previous = self.context.heads(windows, *read)
        side = self._surprise(alone, rows) + self._surprise(previous, before) * (before >= 0)
        loss: Tensor = (self._surprise(scores, rows) + _SIDE_LOSS * side).mean()
        for head in scores.split(self._sizes, -1) if runs > 1 else ():  # type: ignore[no-untyped-call]
            one, other = head.log_softmax(-1).chunk(2)
            loss = loss + ((one.exp() - other.exp()) * (one - other)).sum(-1).mean()
        return loss + cutting / len(rows)

    def _encode(self, texts: Array, runs: int) -> tuple[Tensor, Tensor]:
        """Encode these texts as [runs, texts, width], and add up the loss of their cuts."""
        lengths = np.array([len(self._texts[text][0]) for text in texts])
        order = np.argsort(lengths, kind="stable")
        groups = np.split(order, _groups(lengths[order], _CALL_TOKENS[self.device.type]))
        with torch.autocast(self.device.type, torch.bfloat16, enabled=_has_bfloat16(self.device)):
            parts = [self._encode_part(texts[each], runs) for each in groups]
        encodings = torch.cat([part for part, _ in parts], 1)[:, self._tensor(np.argsort(order))]
        return encodings, torch.stack([loss for _, loss in parts]).sum()

    def _encode_part(self, texts: Array, runs: int) -> tuple[Tensor, Tensor]:
        tokenised = [self._texts[text] for text in texts]
        lengths = np.array([len(tokens) for tokens, _ in tokenised])
        mask = np.arange(lengths.max()) < lengths[:, None]
        tokens, truth = np.zeros(mask.shape, np.int64), np.full(mask.shape, -1, np.float32)
        tokens[mask] = [token for each, _ in tokenised for token in each]
        for row, text, (_, starts) in zip(truth, texts, tokenised, strict=True):
            if starts and text in self._batches.cuts:
                row[starts] = self._batches.cuts[text]
        numbers, present, cut = (self._tensor(x).repeat(runs, 1) for x in (tokens, mask, truth))
        encodings, *odds = self.encoder(numbers, present)
        loss = torch.zeros((), device=self.device)
        if odds:
            loss = _binary_loss(odds[0].float()[cut >= 0], cut[cut >= 0], reduction="sum")
        return encodings.float().view(runs, len(texts), -1), loss

    def _surprise(self, scores: Tensor, rows: Tensor) -> Tensor:
        """Add up each head's cross-entropy, counting every value that is allowed as right."""
        right = scores.masked_fill(~self._allowed[rows], -1e4)
        pairs = zip(scores.split(self._sizes, -1), right.split(self._sizes, -1), strict=True)  # type: ignore[no-untyped-call]
        return torch.stack([every.logsumexp(-1) - some.logsumexp(-1) for every, some in pairs]).sum(
            0
        )

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    def save(self) -> dict[str, bytes]:
        """Export the files that the agent serves from."""
        return export.files(self.encoder.cpu(), self.context.cpu(), self.tokenizer)


def _groups(lengths: Array, call: int) -> list[int]:
    """Find where to split texts of rising length, so that padding and calls cost least."""
    cheapest: list[tuple[int, list[int]]] = [(0, [])]
    for end, longest in enumerate(lengths.tolist(), 1):
        cost, start = min((cheapest[s][0] + call + (end - s) * longest, s) for s in range(end))
        cheapest.append((cost, [*cheapest[start][1], start]))
    return cheapest[-1][1][1:]


def _has_bfloat16(device: torch.device) -> bool:
    """Say whether a device computes in bfloat16, which is then about three times as quick."""
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
