"""The model-written texts in written/, and the real lone requests, to draw from at random."""

import random
import re
import string
import tomllib
from pathlib import Path

from scripts.conversation import sources
from uptake.agents.text import spoken

_FOLDER = sources.HERE / "written"
_CHOICE = re.compile(r"\(([^()]*)\)")
_PERSONS = {"my": "your", "me": "you", "i": "you", "mine": "yours", "your": "my", "you": "me"}
_POLITE = re.compile(r"(can|could|would|will|i|i'd|please|olly|alexa|hey|ok|okay|don't)\b")
_ASKS = re.compile(r"(\w+, )?(can|could|would|will|what|how|why|shall|pardon|come)\b")
_BRACKETS = ("[{}]", "[{}]", "({})", "({})", "<{}>", "*{}*", "[ {} ]")


class Texts:
    """Draws texts by kind. Every choice comes from `rng`."""

    def __init__(self, data: Path, rng: random.Random) -> None:
        self.rng = rng
        self.system, self.caller, self.patterns = (
            tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
            for name in ("system", "caller", "patterns")
        )
        self.indirect, self.choices, self.details = map(_table, ("indirect", "choices", "details"))
        self.real = sources.requests(data, "train")
        short = map(spoken, self.real["command"])
        self._tasks = [t for t in short if 1 < len(t.split()) < 9 and not _POLITE.match(t)]
        self._foreign = sources.foreign_requests(data)
        self._words = sorted({word for text in self._tasks for word in text.split()})

    def pattern(self, side: str, kind: str) -> str:
        """Fill in one of the patterns, and punctuate it."""
        text, count = self.rng.choice(self.patterns[side][kind]), 1
        while count:
            text, count = _CHOICE.subn(lambda m: self.rng.choice(m[1].split("|")), text)
        task = self.rng.choice(self._tasks)
        return self.closed(text.format(own=task, task=turned(task)).strip(), kind)

    def request(self, act: str) -> str:
        """Draw a real utterance with this act, and punctuate it."""
        return self.closed(self.rng.choice(self.real[act]).rstrip(".?! "), act)

    def closed(self, text: str, kind: str) -> str:
        """End a text with the mark that suits its kind."""
        if kind == "filler":
            return text
        asks = kind in ("command", "suggestion", "request", "repeat_request") and _ASKS.match(text)
        if kind.endswith("question") or asks:
            return text + "?"
        return text + ("!" if self.rng.random() < 0.1 else ".")

    def foreign(self) -> str:
        """Draw something in another language."""
        return self.rng.choice(self.caller["foreign"] if self.rng.random() < 0.7 else self._foreign)

    def gibberish(self) -> str:
        """Make up a few words from random letters, or put real ones in a random order."""
        rng = self.rng
        if rng.random() < 0.3:
            return " ".join(rng.choices(self._words, k=rng.randint(3, 7)))
        letters = string.ascii_lowercase + "aeiou" * rng.randrange(3)
        sizes = rng.choices(range(3, 9), k=rng.choice((1, 1, 1, 2, 2, 3)))
        return " ".join("".join(rng.choices(letters, k=size)) for size in sizes)

    def marker(self) -> str:
        """Draw a recogniser's marker for silence or noise, or make one up in the same form."""
        rng = self.rng
        if rng.random() < 0.6:
            return rng.choice(self.caller["marker"])
        sounds = spoken(" ".join(rng.choices(self.caller["marker"], k=2))).split() or ["noise"]
        words = rng.choices(sounds if rng.random() < 0.5 else self._words, k=rng.randint(1, 2))
        inside = " ".join(words) if rng.random() < 0.7 else "_".join(words).upper()
        return rng.choice(_BRACKETS).format(inside)


def turned(text: str) -> str:
    """Swap the speaker and the hearer."""
    swapped = " ".join(_PERSONS.get(word, word) for word in text.split())
    for wrong, right in (("am you", "are you"), ("are me", "am i"), ("was you", "were you")):
        swapped = swapped.replace(wrong, right)
    return re.sub(r"\b(do|can|did|will|have|could|would) me\b", r"\1 i", swapped)


def _table(name: str) -> list[list[str]]:
    lines = (_FOLDER / f"{name}.txt").read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if line and not line.startswith("#")]
