"""Spell texts in word pieces, and choose the pieces for a corpus."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, count, repeat

import numpy as np

from uptake.agents.learner import Array
from uptake.agents.text import WORD, tidy
from uptake.bus.costs import CACHE_SIZE

EDGE, UNKNOWN, EMPTY = range(3)
RESERVED = ("<edge>", "<unknown>", "<empty>")
CONTINUES = "##"
"""The mark of a piece that doesn't start a word."""

_units = re.compile(rf"{WORD}|\S").findall
_parts = re.compile(r"\w+|\W").findall
_EDGE, _EMPTY = (array("i", [token]).tobytes() for token in (EDGE, EMPTY))
_LONGEST_PIECE = 16
_LEAST_COUNT = 3


class Vocabulary:
    """A numbered list of pieces. A word that isn't one is spelled with the longest that fit."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = pieces
        self.numbers = {piece: number for number, piece in enumerate(pieces)}
        self._chunk = lru_cache(8 * CACHE_SIZE)(self._chunk_afresh)

    def stream(self, texts: Iterable[str]) -> tuple[Array, list[int]]:
        """Give the tokens of these texts in a row, and how many each has.

        Each text has at least one. It also has an EDGE before it and two after, which aren't
        counted, and one of which it shares with the next text.
        """
        spelled = [b"".join(map(self._chunk, text.split())) or _EMPTY for text in texts]
        tokens = np.frombuffer(_EDGE + (2 * _EDGE).join([*spelled, b""]), np.int32)
        return tokens, [len(each) // len(_EDGE) for each in spelled]

    def word_starts(self, texts: Sequence[str]) -> tuple[Array, Array, Array]:
        """Find each word that follows a space in these texts.

        Gives the place of its first token, not counting the edges, and the numbers of its text and
        of the word in that.
        """
        found: list[tuple[int, int, int]] = []
        place = 0
        for number, text in enumerate(texts):
            ends = list(accumulate(map(len, map(self._chunk, text.split())), initial=place))
            found += zip(ends[1:-1], repeat(number), count(1))
            place = max(ends[-1], place + len(_EMPTY))
        table = np.array(found, np.intp).reshape(-1, 3)
        return table[:, 0] // len(_EDGE), table[:, 1], table[:, 2]

    def spell(self, word: str) -> Iterator[int]:
        """Yield the pieces of a word in lower case."""
        if word in self.numbers:
            yield self.numbers[word]
            return
        for part in _parts(word):
            start = 0
            while start < len(part):
                mark = CONTINUES if start else ""
                end = min(len(part), start + _LONGEST_PIECE)
                while end > start + 1 and mark + part[start:end] not in self.numbers:
                    end -= 1
                yield self.numbers.get(mark + part[start:end], UNKNOWN)
                start = end

    def _chunk_afresh(self, chunk: str) -> bytes:
        tokens = [token for word in _units(tidy(chunk).lower()) for token in self.spell(word)]
        return array("i", tokens or [UNKNOWN]).tobytes()


def choose(texts: Iterable[str], known: Sequence[str], most: int) -> Vocabulary:
    """Choose the `known` pieces, and then at most so many of the corpus's commonest words.

    Where no pieces are known, the letters and affixes that several words share are added, so that
    a rare word is spelled with pieces that training has met.
    """
    counts = Counter(word for text in texts for word in _units(tidy(text).lower()))
    own = [word for word, times in counts.most_common(most) if times >= _LEAST_COUNT]
    if not known:
        shared = Counter(affix for word in counts for affix in _affixes(word))
        own += [affix for affix, times in shared.most_common(most) if times >= _LEAST_COUNT]
    return Vocabulary(list(dict.fromkeys([*RESERVED, *known, *own])))


def _affixes(word: str) -> list[str]:
    starts = [word[:size] for size in (1, 3, 4, 5, 6)]
    ends = [CONTINUES + word[-size:] for size in (2, 3, 4) if size < len(word)]
    return list(dict.fromkeys([*starts, *ends, *(CONTINUES + letter for letter in word[1:])]))
