"""Mix the sources into the dialogues that the conversation model learns from."""

import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from scripts.conversation import assistants, meetings, unfinished
from scripts.conversation.calls import Calls
from scripts.conversation.texts import Texts
from scripts.conversation.turns import sentences, written
from uptake.agents.text import spoken
from uptake.bus.values import Utterance

Dialogue = list[Utterance]
T = TypeVar("T")

_HELD_OUT = 16  # one in this many of SGD's training dialogues and of Circa's questions calibrates


@dataclass(frozen=True)
class Shares:
    """How many times over each real source is used, and how many turns are generated.

    `answers` are SGD's exchanges that end in a yes or a no, beside its whole dialogues. Many
    dialogues' last turns are cut short, and so is the share `broken` of the other turns.
    """

    mrda: float
    ami: float
    sgd: float
    answers: float
    circa: float
    generated: int
    broken: float = 0.0


class Mixer:
    """Builds one split. Every choice comes from the seed.

    "val" is real text alone: the meetings' own, and a part of SGD's and Circa's train splits that
    "train" leaves out. The val splits of those two are kept for scoring.
    """

    def __init__(self, data: Path, split: str, seed: int) -> None:
        self._data, self._split, self._rng = data, split, random.Random(seed)
        self._sgd = [
            d for d in assistants.sgd_dialogues(data, "train") if self._has(d[0]["dialogue"])
        ]
        self._circa = [
            r for r in assistants.rows(data, "circa", "train") if self._has(r["question"])
        ]

    def dialogues(self, shares: Shares) -> list[Dialogue]:
        """Give the dialogues. Many are cut short in mid-turn, to teach what is unfinished."""
        data, split = self._data, self._split
        real = [
            *self._meetings(list(meetings.mrda(data, split)), shares.mrda, joining=0.2),
            *self._meetings(list(meetings.ami(data, split)), shares.ami, joining=0.75),
            *self._assistants(shares.sgd),
            *self._answers(shares.answers),
            *self._questions(shares.circa),
        ]
        mix = self._cut_short(real, 0.6) + self._cut_short(list(self._calls(shares.generated)), 0.1)
        inner = [
            (dialogue, place)
            for dialogue in (mix if shares.broken else ())
            for place, turn in enumerate(dialogue[:-1])
            if _may_break(turn) and self._rng.random() < shares.broken
        ]
        self._cut(inner, interim=False)
        return mix

    def _has(self, name: str) -> bool:
        held_out = zlib.crc32(name.lower().encode()[::-1]) % _HELD_OUT == 0
        return held_out == (self._split == "val")

    def _sample(self, items: Sequence[T], share: float) -> Iterator[T]:
        for _ in range(int(share)):
            yield from self._rng.sample(items, len(items))
        yield from self._rng.sample(items, round(share % 1 * len(items)))

    def _meetings(
        self, whole: list[list[meetings.Unit]], share: float, joining: float
    ) -> Iterator[Dialogue]:
        stretches = [stretch for meeting in whole for stretch in self._stretches(meeting, 4, 20)]
        for stretch in self._sample(stretches, share):
            bare = self._rng.random() < 0.6
            turns = meetings.labelled(stretch, joining, self._rng)
            # With no past to go by, the first turn's labels would mislead.
            turns[0] = replace(turns[0], act=None, given=True, turn_labels=None)
            yield [written(turn, bare, self._rng) for turn in turns]

    def _assistants(self, share: float) -> Iterator[Dialogue]:
        for dialogue in self._sample(self._sgd, share):
            first, *rest = assistants.sgd_turns(dialogue)
            for number, stretch in enumerate(self._stretches(rest, 1, 4, step=2)):
                yield self._styled([first, *stretch] if number == 0 else stretch)

    def _answers(self, share: float) -> Iterator[Dialogue]:
        pairs = [
            list(pair)
            for dialogue in self._sgd
            for pair, row in zip(
                pairwise(assistants.sgd_turns(dialogue)), dialogue[1:], strict=True
            )
            if assistants.sgd_answer(row)
        ]
        for several in self._stretches(list(self._sample(pairs, share)), 1, 5):
            yield self._styled([turn for pair in several for turn in pair])

    def _questions(self, share: float) -> Iterator[Dialogue]:
        for rows in self._stretches(list(self._sample(self._circa, share)), 1, 6):
            yield self._styled([turn for row in rows for turn in assistants.circa_turns(row)])

    def _calls(self, turns: int) -> Iterator[Dialogue]:
        if turns:
            calls = Calls(Texts(self._data, self._rng), self._borrowed())
        while turns > 0:
            yield (call := calls.make())
            turns -= len(call)

    def _borrowed(self) -> dict[str, list[str]]:
        """Gather real sentences that can stand in for the written ones of some kinds."""
        said = [row for dialogue in self._sgd for row in dialogue if row["speaker"] == "system"]

        def single(acts: str, mark: str, starts: tuple[str, ...] = ("",)) -> list[str]:
            texts = (row["text"].strip() for row in said if row["act"] in acts.split())
            return [
                t
                for t in texts
                if t[-1] == mark and t.startswith(starts) and len(sentences(t)) == 1
            ]

        return {
            "offer": single("offer_intent", "?", ("Do", "Would", "Sh", "Can", "May")),
            "open": single("request", "?", ("Wh", "How")),
            "statement": single("inform notify_success inform+notify_success", "."),
            "check": [row["question"] for row in self._circa if " or " not in row["question"]],
        }

    def _stretches(
        self, items: Sequence[T], least: int, most: int, step: int = 1
    ) -> Iterator[list[T]]:
        start = 0
        while start < len(items):
            end = start + step * self._rng.randint(least, most)
            yield list(items[start:end])
            start = end

    def _styled(self, turns: Dialogue) -> Dialogue:
        rng = self._rng
        bare = {"user": rng.random() < 0.55, "system": rng.random() < 0.3}
        styled = [written(turn, bare[turn.speaker], rng) for turn in turns]
        return [
            replace(turn, system_speaking=turn.speaker == "user" and rng.random() < 0.15)
            for turn in styled
        ]

    def _cut_short(self, dialogues: list[Dialogue], share: float) -> list[Dialogue]:
        """Cut off the last turn of a share of these dialogues, and mark some last turns interim."""
        rng = self._rng
        dialogues = [d for d in dialogues if not d[-1].given]
        whole = [d for d in dialogues if d[-1].turn_labels and d[-1].turn_labels.finished]
        self._cut([(dialogue, -1) for dialogue in whole if rng.random() < share], interim=True)
        return dialogues

    def _cut(self, places: list[tuple[Dialogue, int]], interim: bool) -> None:
        """Cut off these turns, where they can be. With `interim`, some are also marked as such."""
        rng = self._rng
        cuts = unfinished.cut_off([dialogue[place] for dialogue, place in places], rng)
        for (dialogue, place), cut in zip(places, cuts, strict=True):
            turn = cut or dialogue[place]
            if cut:  # a recogniser may punctuate it as if it were whole
                mark = rng.choice(("", "", "", ".", "...", ","))
                bare = dialogue[place].text.islower()
                turn = replace(cut, text=spoken(cut.text) if bare else cut.text + mark)
            dialogue[place] = replace(
                turn, interim=interim and rng.random() < (0.15 if cut else 0.4)
            )


def _may_break(turn: Utterance) -> bool:
    """Say whether a turn is whole, and could be cut off without spoiling the next one's labels."""
    labels = turn.turn_labels
    if not (labels and labels.finished) or turn.speaker == "system":
        return False
    return labels.answer == "none" and (turn.speaker == "user" or not labels.expects_reply)
