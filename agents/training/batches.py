"""Cut dialogues into the batches that a network trains on. In each, a text is encoded only once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from uptake.agents import window
from uptake.agents.learner import Array, Dialogues
from uptake.agents.training.examples import turns
from uptake.agents.window import WINDOW, Role

_CHUNK = 32


@dataclass(frozen=True)
class Batch:
    """The stretches of dialogue of one training step.

    `members` are the numbers of its utterances, and `mixing` averages its `texts` into those.
    `targets` are the places of the members that are to be tagged, and `rows` are their rows in the
    Labels. Each has a window of places, oldest first, and the role of the speaker at each place.
    """

    members: Array
    texts: Array
    mixing: sparse.csr_array
    targets: Array
    rows: Array
    windows: Array
    roles: Array


class Batches:
    """A corpus that is indexed once, and cut into batches whose windows see up to `ahead` turns."""

    def __init__(self, dialogues: Dialogues, ahead: int = 0) -> None:
        self._dialogues = dialogues
        self.utterances = [utterance for dialogue in dialogues for utterance in dialogue]
        number: dict[str, int] = {}
        entries = [
            (place, number.setdefault(text, len(number)), share)
            for place, utterance in enumerate(self.utterances)
            for text, share in window.wordings(utterance)
        ]
        places, columns, shares = zip(*entries, strict=True)
        self.texts = list(number)
        self._mixing = sparse.csr_array((np.array(shares, np.float32), (places, columns)))
        scored = np.array([not utterance.given for utterance in self.utterances])
        self.row: Array = np.where(scored, scored.cumsum() - 1, -1)
        self._spans = list(pairwise(accumulate(map(len, dialogues), initial=0)))
        self._roles = np.zeros((len(scored), WINDOW + 1 + ahead), np.int64)
        each = ((dialogue, place) for dialogue in dialogues for place in range(len(dialogue)))
        for row, (dialogue, place) in zip(self._roles, each, strict=True):
            past = dialogue[max(place - WINDOW, 0) : place + 1]
            row[WINDOW + 1 - len(past) : WINDOW + 1] = window.roles(past)
            if ahead and (later := dialogue[place : place + 1 + ahead])[1:]:
                row[WINDOW : WINDOW + len(later)] = window.roles(later[::-1])[::-1]

    @cached_property
    def echoes(self) -> Array:
        """Give `window.echo` for each row of the Labels."""
        return np.array([window.echo(*turn) for turn in turns(self._dialogues)])

    @cached_property
    def cuts(self) -> dict[int, Array]:
        """Say for each text with known segments whether one starts at each word but the first."""
        number, cuts = {text: place for place, text in enumerate(self.texts)}, {}
        for each in self.utterances:
            if each.text in number and (parts := each.turn_labels and each.turn_labels.segments):
                ends = list(accumulate(len(part.split()) for part in parts))
                cuts[number[each.text]] = np.isin(range(1, len(each.text.split())), ends)
        return cuts

    def epoch(
        self, size: int, rng: np.random.Generator | None = None, *, overlap: bool, ahead: int = 0
    ) -> Iterator[Batch]:
        """Yield batches of about `size` utterances. With `rng`, they are cut and dealt anew.

        With `overlap`, a stretch brings along the turns before it, so that every window is whole.
        Without, those are unseen, which spares a costly encoder a fifth of its work. A window ends
        with its utterance and then `ahead` later turns.
        """
        before = WINDOW if overlap else 0
        chunks = []
        for start, end in self._spans:
            first = int(rng.integers(1, _CHUNK + 1)) if rng and end - start > _CHUNK else _CHUNK
            edges = pairwise([start, *range(start + first, end, _CHUNK), end])
            chunks += [(a, b, start, end) for a, b in edges if self.row[a:b].max() >= 0]
        group, count = [], 0
        for place in rng.permutation(len(chunks)) if rng else range(len(chunks)):
            group.append(chunk := chunks[place])
            if (count := count + chunk[1] - chunk[0]) >= size:
                yield self._batch(group, before, ahead)
                group, count = [], 0
        if group:
            yield self._batch(group, before, ahead)

    def _batch(self, chunks: Sequence[tuple[int, int, int, int]], before: int, ahead: int) -> Batch:
        spans = [range(max(a - before, s), min(b + ahead, e)) for a, b, s, e in chunks]
        members = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        sizes = list(map(len, spans))
        first, last = np.repeat([chunk[:2] for chunk in chunks], sizes, 0).T
        targets = np.flatnonzero((members >= first) & (members < last) & (self.row[members] >= 0))
        depth = (members - np.repeat([span.start for span in spans], sizes))[targets, None]
        offsets = np.arange(-WINDOW, ahead + 1)
        roles = self._roles[members[targets], : len(offsets)]
        roles[(depth + offsets < 0) & (roles != Role.NOBODY)] = Role.UNSEEN
        mixing = self._mixing[members]
        texts, columns = np.unique(mixing.indices, return_inverse=True)
        return Batch(
            members=members,
            texts=texts,
            mixing=sparse.csr_array((mixing.data, columns, mixing.indptr)),
            targets=targets,
            rows=self.row[members[targets]],
            windows=np.clip(targets[:, None] + offsets, 0, len(members) - 1),
            roles=roles,
        )
