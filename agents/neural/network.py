"""The two halves of the network: one that reads a text, and one that reads a dialogue."""

import torch
from torch import Tensor, nn

from uptake.agents.neural.inputs import Role

_STATE = 192


class Encoder(nn.Module):
    """A pretrained transformer, pooled to one vector. Its output depends on the text alone."""

    def __init__(self, transformer: nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        """Encode [texts, tokens] as [texts, width]. One text alone needs no mask."""
        states: Tensor = self.transformer(input_ids=tokens, attention_mask=mask)[0]
        if mask is None:
            return states.mean(1)
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class ContextLayer(nn.Module):
    """A one-way GRU over a window of encodings, of which the last is the utterance to tag."""

    def __init__(self, width: int, acts: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.drop = nn.Dropout(dropout)
        self.narrow = nn.Linear(width, _STATE)
        self.role = nn.Embedding(len(Role), _STATE)
        self.gru = nn.GRU(_STATE, _STATE, batch_first=True)
        self.mix = nn.Linear(width + 3 * _STATE, 2 * _STATE)
        # Stays at zero for a corpus with no n-best lists, so that a score then changes nothing.
        self.doubt = nn.Parameter(torch.zeros(2 * _STATE))
        self.out = nn.Linear(2 * _STATE, acts)
        self.alone = nn.Linear(width, acts)
        self.previous = nn.Linear(2 * _STATE, acts)
        nn.init.normal_(self.role.weight, std=0.5)

    def heads(self, window: Tensor, roles: Tensor, doubt: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Score the act, and for training only, the act without context and the previous act."""
        window = self.drop(self.norm(window))
        present = (roles >= int(Role.SAME_SPEAKER))[..., None]
        steps = self.narrow(window) * present + self.role(roles)
        states = self.gru(steps)[0]
        own = window[:, -1]
        before, now = steps[:, -2], steps[:, -1]
        mixed = self.mix(torch.cat([own, states[:, -1], before, before * now], -1))
        hidden = self.drop(nn.functional.gelu(mixed + doubt[:, None] * self.doubt))
        return self.out(hidden), self.alone(own), self.previous(hidden)

    def forward(self, window: Tensor, roles: Tensor, doubt: Tensor) -> Tensor:
        """Score [utterances, window, width] as [utterances, acts]."""
        return self.heads(window, roles, doubt)[0]
