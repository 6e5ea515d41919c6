"""The two halves of the network: one that reads a text, and one that reads a dialogue."""

import torch
from torch import Tensor, nn

from uptake.agents.window import Role

_STATE = 192
_CUE_GAIN = 5.0  # so that one flag soon counts beside the hundreds of other inputs


class Encoder(nn.Module):
    """A pretrained transformer, pooled to one vector. Its output depends on the text alone.

    If it is `cutting`, it also gives the log odds that a segment starts at each token.
    """

    def __init__(self, transformer: nn.Module, width: int, cutting: bool) -> None:
        super().__init__()
        self.transformer = transformer
        self.cut = nn.Linear(width, 1) if cutting else None

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        """Encode [texts, tokens] as [texts, width]. One text alone needs no mask."""
        states: Tensor = self.transformer(input_ids=tokens, attention_mask=mask)[0]
        cuts = [self.cut(states)[..., 0]] if self.cut else []
        if mask is None:
            return states.mean(1), *cuts
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True), *cuts


class ContextLayer(nn.Module):
    """A one-way GRU over a window of encodings, of which the last is the utterance to tag."""

    def __init__(self, width: int, columns: int, cues: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.drop = nn.Dropout(dropout)
        self.narrow = nn.Linear(width, _STATE)
        self.role = nn.Embedding(len(Role), _STATE)
        self.gru = nn.GRU(_STATE, _STATE, batch_first=True)
        self.mix = nn.Linear(width + 3 * _STATE, 2 * _STATE)
        # Stays at zero for a corpus with no n-best lists, so that a score then changes nothing.
        self.doubt = nn.Parameter(torch.zeros(2 * _STATE))
        self.cues = nn.Parameter(torch.zeros(cues, 2 * _STATE))
        self.out = nn.Linear(2 * _STATE, columns)
        self.alone = nn.Linear(width, columns)
        self.previous = nn.Linear(2 * _STATE, columns)
        nn.init.normal_(self.role.weight, std=0.5)

    def heads(
        self, window: Tensor, roles: Tensor, doubt: Tensor, cues: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Score the turn, and for training only, the turn without context and the one before."""
        window = self.drop(self.norm(window))
        present = (roles >= int(Role.SAME_SPEAKER))[..., None]
        steps = self.narrow(window) * present + self.role(roles)
        states = self.gru(steps)[0]
        own = window[:, -1]
        before, now = steps[:, -2], steps[:, -1]
        mixed = self.mix(torch.cat([own, states[:, -1], before, before * now], -1))
        if cues is not None:
            mixed = mixed + _CUE_GAIN * cues @ self.cues
        hidden = self.drop(nn.functional.gelu(mixed + doubt[:, None] * self.doubt))
        return self.out(hidden), self.alone(own), self.previous(hidden)

    def forward(
        self, window: Tensor, roles: Tensor, doubt: Tensor, cues: Tensor | None = None
    ) -> Tensor:
        """Score [utterances, window, width] as [utterances, acts and further outputs]."""
        return self.heads(window, roles, doubt, cues)[0]
