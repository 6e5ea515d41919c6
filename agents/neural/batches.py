"""Cut dialogues into batches of chunks, in which each distinct text is encoded once."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from uptake.agents.learner import Array, Dialogues
from uptake.agents.neural import inputs
from uptake.agents.neural.inputs import WINDOW, Role

_CHUNK = 32


@dataclass(frozen=True)
class Batch:
    """The tensors of one training step.

    `mixing` averages texts into utterances, and `windows` picks utterances for each target.
    """

    texts: list[list[int]]  # shortest first
    mixing: Array
    windows: Array
    roles: Array
    doubt: Array
    labels: Array
    previous: Array  # the label of the utterance before each target, or -1


class Batches:
    """A corpus that is tokenised once, and cut into batches for each epoch."""

    def __init__(self, dialogues: Dialogues, tokenise: Callable[[str], list[int]]) -> None:
        flat = [utterance for dialogue in dialogues for utterance in dialogue]
        self._wordings = [inputs.wordings(utterance) for utterance in flat]
        texts = dict.fromkeys(text for each in self._wordings for text, _ in each)
        self._tokens = {text: tokenise(text) for text in texts}
        self._doubt = np.array([inputs.doubt(utterance) for utterance in flat], np.float32)
        scored = np.array([not utterance.given for utterance in flat])
        self._label = np.where(scored, scored.cumsum() - 1, -1)
        self._lengths = [len(dialogue) for dialogue in dialogues]
        self._roles = np.zeros((len(flat), WINDOW + 1), np.int64)
        windows = (d[max(i - WINDOW, 0) : i + 1] for d in dialogues for i in range(len(d)))
        for row, window in zip(self._roles, windows, strict=True):
            row[-len(window) :] = inputs.roles(window)

    def epoch(self, size: int, rng: random.Random) -> Iterator[Batch]:
        """Yield batches of about `size` utterances, with chunks that are cut anew each time."""
        chunks: list[range] = []
        start = 0
        for length in self._lengths:
            first = rng.randrange(1, _CHUNK + 1) if length > _CHUNK else length
            cuts = [0, *range(first, length, _CHUNK), length]
            chunks += [range(start + a, start + b) for a, b in pairwise(cuts)]
            start += length
        rng.shuffle(chunks)
        group: list[range] = []
        for chunk in chunks:
            if (self._label[chunk] >= 0).any():
                group.append(chunk)
            if group and (sum(map(len, group)) >= size or chunk is chunks[-1]):
                yield self.batch(group)
                group = []

    def batch(self, chunks: Sequence[range]) -> Batch:
        """Assemble these stretches of utterances."""
        members = np.concatenate([np.array(chunk) for chunk in chunks])
        depth = np.concatenate([np.arange(len(chunk)) for chunk in chunks])
        wordings = [self._wordings[member] for member in members]
        texts = dict.fromkeys(text for each in wordings for text, _ in each)
        column = {t: i for i, t in enumerate(sorted(texts, key=lambda t: len(self._tokens[t])))}
        mixing = np.zeros((len(members), len(column)), np.float32)
        for row, each in zip(mixing, wordings, strict=True):
            for text, weight in each:
                row[column[text]] += weight
        targets = np.flatnonzero(self._label[members] >= 0)
        back = np.arange(WINDOW, -1, -1)
        roles = self._roles[members[targets]]
        roles[(back > depth[targets, None]) & (roles != Role.NOBODY)] = Role.UNSEEN
        return Batch(
            texts=[self._tokens[text] for text in column],
            mixing=mixing,
            windows=np.maximum(targets[:, None] - back, 0),
            roles=roles,
            doubt=self._doubt[members[targets]],
            labels=self._label[members[targets]],
            previous=np.where(depth[targets] > 0, self._label[members[targets] - 1], -1),
        )
