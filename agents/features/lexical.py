"""Features that need no parse: the words, the shape of the utterance, and the turns before it.

A feature is "family=value", except that a word string stands bare, which is quicker to make. In a
word string, ^ and $ mark the edges of the utterance.
"""

from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from uptake.agents import text
from uptake.agents.learner import Dialogues
from uptake.bus.costs import CACHE_SIZE
from uptake.bus.values import History, Hypothesis, Utterance
from uptake.grammars.words import Words

CONTEXT = 4
"""How many earlier utterances the features read."""

_LENGTHS = [f"length={bucket}" for bucket in (0, 1, 2, 3, 4, *["5-6"] * 2, *["7-10"] * 4)]
_LENGTHS += ["length=11-20"] * 10 + ["length=21+"]
_ECHOES = ("echo=little", "echo=some", "echo=most", "echo=all")
_MARKS = {"?": "question", "!": "exclamation", ".": "period", ",": "comma", "-": "dash"}
_MARKS |= {"\u2026": "dash", "\u2014": "dash", "\u2013": "dash"}


class _Reading(NamedTuple):
    own: tuple[str, ...]
    edges: tuple[str, ...]  # what it lends to the next utterance
    gist: str  # the whole of a short utterance, or the first word of a long one
    ending: str
    words: frozenset[str]


def family(feature: str) -> str:
    """Name a feature's family."""
    name, equals, _ = feature.partition("=")
    if equals:
        return name
    return "first" if feature[0] == "^" else "last" if feature[-1] == "$" else "ngram"


def learn_clusters(dialogues: Dialogues, words: Words) -> dict[str, str]:
    """Map words to classes: the language's lists, and words that are capitalised mid-sentence."""
    inner: Counter[str] = Counter()
    for dialogue in dialogues:
        for utterance in dialogue:
            inner.update(text.cased_words(utterance.text)[1:])
    names = {
        word.lower(): "<name>"
        for word, count in inner.items()
        if len(word) > 2 and word.istitle() and count >= 2 and count > 9 * inner[word.lower()]
    }
    return names | {word: f"<{name}>" for name, group in words.clusters.items() for word in group}


class LexicalFeatures:
    """The `features` stage. With `clusters`, words are first replaced by their classes."""

    def __init__(self, clusters: dict[str, str] | None) -> None:
        self.clusters = clusters
        self._read = lru_cache(CACHE_SIZE)(self._read_afresh)

    def __call__(self, utterance: Utterance, history: History) -> tuple[Utterance, History]:
        """Fill in the features of the utterance, and of each of its hypotheses."""
        if not utterance.nbest:
            features = self.extract(utterance.text, utterance, history)
            return replace(utterance, features=features), history
        nbest = tuple(
            Hypothesis(each.text, each.score, self.extract(each.text, utterance, history))
            for each in utterance.nbest
        )
        return replace(utterance, features=nbest[0].features, nbest=nbest), history

    def forget(self) -> None:
        """Empty the cache of texts, which changes the time but never the features."""
        self._read.cache_clear()

    def extract(self, words: str, utterance: Utterance, history: History) -> tuple[str, ...]:
        """List the features of one wording of an utterance."""
        own, _, gist, _, said = self._read(words)
        if utterance.nbest:
            own = (*own, f"asr_score={int(min(utterance.nbest[0].score, 0.99) * 5)}")
        if not history:
            return (*own, "change=start", "previous=none", "previous2=none", f"reply={gist}|start")
        speaker, last = utterance.speaker, history[-1]
        _, edges, last_gist, ending, heard = self._read(last.text)
        # With no names to go by, each utterance is taken for a new turn.
        change = "no" if speaker and speaker == last.speaker else "yes"
        # The last act of whichever side didn't speak last.
        earlier, before = "none", "none"
        if len(history) > 1:
            second = history[-2]
            before = f"{'own' if second.speaker == speaker else 'other'} {second.act}"
            for turn in history[-2 : -CONTEXT - 1 : -1]:
                if turn.speaker != last.speaker:
                    earlier = f"{turn.act}"
                    break
        return (
            *own,
            *edges,
            f"change={change}",
            _ECHOES[3 * len(said & heard) // (len(said) or 1)],
            f"previous={last.act}",
            f"previous2={before}",
            f"turn={change}|{last.act}",
            f"exchange={change}|{last.act}|{earlier}",
            f"reply={gist}|{change}|{last.act}",
            f"reply_to_ending={gist}|{change}|{ending}",
            f"reply_to_earlier={gist}|{change}|{earlier}",
            f"after={change}|{last_gist}",
        )

    def _read_afresh(self, utterance: str) -> _Reading:
        words = text.words(utterance)
        if (clusters := self.clusters) is not None:
            words = ["<number>" if word.isdigit() else clusters.get(word, word) for word in words]
        marked = ["^", *words, "$"]
        pairs = list(map(" ".join, pairwise(marked)))
        triples = list(map(" ".join, zip(pairs, marked[2:], strict=False)))
        mark = _MARKS.get(utterance.rstrip(" \t\"')\u201d")[-1:], "none")
        length = _LENGTHS[min(len(words), len(_LENGTHS) - 1)]
        own = [*words, *pairs, *triples, length, f"punctuation={mark}"]
        own += f"opening={marked[1]}|{length[7:]}", f"closing={marked[-2]}|{length[7:]}"
        gist = marked[1]
        if len(words) <= 3:
            own.append(f"whole={(gist := ' '.join(words))}")
        else:
            gist += " ..."
        edges = (
            f"previous_first={marked[1]}",
            f"previous_start={triples[0] if triples else ''}",
            f"previous_last={marked[-2]}",
            f"previous_{length}",
            f"previous_punctuation={mark}",
        )
        return _Reading(
            tuple(dict.fromkeys(own)), edges, gist, f"{mark} {length[7:]}", frozenset(words)
        )
