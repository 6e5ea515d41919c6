"""Mix the sources into dialogues, written in the ways that recognisers and people write."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from scripts.conversation import sources
from uptake.agents.text import spoken
from uptake.bus.values import Utterance

_CHOICE = re.compile(r"\(([^()]*)\)")
_HUMS = ("mm-hmm", "mm hmm", "mhm", "mmhmm", "um-hum", "hmm", "hm", "mm", "huh")
_UH_HUHS = ("uh-huh", "uh-huh", "uh huh", "uhhuh", "mm-hmm", "mhm")
_ASIDE = re.compile(r" ?\b(uh|um|you know|i mean|well|oh|yeah)\b(?![-']) ")
_PERSONS = {"my": "your", "me": "you", "i": "you", "mine": "yours", "your": "my", "you": "me"}
_QUESTIONS = ("yes_no_question", "open_question", "question")
_UNFINISHED = ("filler", "unclear")
_ACT_OF_KIND = {"halt": "command", "consent": "accept"}
_STRETCH = 60
# How often a turn of each kind is real, where there are real ones. It is otherwise generated.
_REAL = {"command": 0.72, "open_question": 0.92, "yes_no_question": 0.8, "statement": 0.75}
_REAL |= {"request": 1.0, "suggestion": 0.05}


class Mixer:
    """Builds one split. Every choice comes from the seed."""

    def __init__(self, data: Path, split: str, seed: int) -> None:
        self._rng = random.Random(seed)
        self._wordings = tomllib.loads((sources.HERE / "wordings.toml").read_text("utf-8"))
        self._meetings = list(sources.meetings(data, split))
        self._real = sources.requests(data, split)
        polite = re.compile(r"(can|could|would|will|i|i'd|please|olly|alexa|hey|ok|okay|don't)\b")
        short = (spoken(text) for text in self._real["command"])
        self._tasks = [t for t in short if 1 < len(t.split()) < 9 and not polite.match(t)]
        self._remarks = [
            turn.text
            for meeting in self._meetings
            for turn in meeting
            if turn.act == "statement" and turn.text.endswith(".") and turn.text.count(" ") > 3
        ]

    def dialogues(self, meeting_copies: int, assistant_turns: int) -> Iterator[list[Utterance]]:
        """Yield stretches of meetings, and then talks with an assistant."""
        rng = self._rng
        for copy in range(meeting_copies):
            for number, meeting in enumerate(self._meetings):
                for place, start in enumerate(range(0, len(meeting), _STRETCH)):
                    bare = (copy + number + place) % 2 == 0  # each copy has the other style
                    stretch = self._interrupted(meeting[start : start + _STRETCH])
                    yield [self._written(turn, bare) for turn in stretch]
        while assistant_turns > 0:
            bare = {"user": rng.random() < 0.6, "system": rng.random() < 0.25}
            talk = [self._written(turn, bare[turn.speaker]) for turn in self._talk()]
            assistant_turns -= len(talk)
            yield talk

    def _interrupted(self, stretch: list[Utterance]) -> Iterator[Utterance]:
        """Drop in a request now and then, so that none seems to need an assistant's history."""
        for turn in stretch:
            yield replace(turn, text=self._respelled(turn))
            if self._rng.random() < 0.012:
                speaker = self._rng.choice(stretch).speaker
                yield replace(self._user("nothing"), speaker=speaker)

    def _respelled(self, turn: Utterance) -> str:
        text = re.sub(r"\buhhuh\b", lambda _: self._rng.choice(_UH_HUHS), turn.text)
        if turn.act == "backchannel":  # this copy of MRDA writes the listener's hum as "huh"
            text = re.sub(r"(?<![\w-])(?<!uh )huh\b", lambda _: self._rng.choice(_HUMS), text)
        return re.sub(r"\bokay\b", "ok", text) if self._rng.random() < 0.15 else text

    def _talk(self) -> Iterator[Utterance]:
        rng = self._rng
        for exchange in range(rng.choice((1, 1, 2, 3, 4, 6))):
            if rng.random() < (0.45 if exchange == 0 else 0.1):
                yield self._user("nothing")
                continue
            if rng.random() < 0.25:
                yield self._system(rng.choice(("statement", "statement", "greeting", "apology")))
            act = rng.choices(("statement", "yes_no_question", "open_question"), (5, 4, 2))[0]
            yield self._system(act)
            yield self._user(act)

    def _system(self, act: str) -> Utterance:
        rng = self._rng
        if act == "statement" and rng.random() < 0.35:
            text = rng.choice(self._remarks).rstrip(".")
        elif act in _QUESTIONS and rng.random() < 0.3:
            text = _turned(spoken(rng.choice(self._real[act])))
        else:
            text = self._generated(self._wordings["system"].get(act) or self._wordings["user"][act])
        return Utterance(self._closed(text, act), "system", act)

    def _user(self, after: str) -> Utterance:
        rng, odds = self._rng, self._wordings["follows"][after]
        kind = rng.choices(list(odds), list(odds.values()))[0]
        act = _ACT_OF_KIND.get(kind, kind)
        if kind == "nod":
            act = "accept" if after == "yes_no_question" else "backchannel"
        if kind == "statement" and rng.random() < 0.35:
            text = rng.choice(self._remarks)
        elif self._real.get(kind) and rng.random() < _REAL.get(kind, 0.35):
            text = rng.choice(self._real[kind])
            if rng.random() < 0.1:
                text = (
                    f"{rng.choice(('uh', 'um', 'okay', 'so', 'and', 'well', 'actually'))}, {text}"
                )
        else:
            text = self._generated(self._wordings["user"][kind])
        return Utterance(self._closed(text.rstrip(".?! "), act), "user", act)

    def _generated(self, patterns: list[str]) -> str:
        text, count = self._rng.choice(patterns), 1
        while count:
            text, count = _CHOICE.subn(lambda m: self._rng.choice(m[1].split("|")), text)
        task = self._rng.choice(self._tasks)
        return text.format(own=task, task=_turned(task)).strip()

    def _closed(self, text: str, act: str) -> str:
        if act in _UNFINISHED:
            return text
        asks = re.match(r"(\w+, )?(can|could|would|will|what|how|why|shall|pardon|come)\b", text)
        if act in _QUESTIONS or (asks and act not in ("statement", "backchannel", "accept")):
            return text + "?"
        return text + ("!" if self._rng.random() < 0.1 else ".")

    def _written(self, turn: Utterance, bare: bool) -> Utterance:
        """Write a turn as a plain recogniser would, or with one of many habits of punctuation."""
        rng, text = self._rng, turn.text
        if bare:
            return replace(turn, text=spoken(text))
        if rng.random() < 0.6:
            text = _ASIDE.sub(lambda m: f"{', ' if m.start() else ''}{m[1]}, ", text)
            text = re.sub(r",[, ]*,", ",", text).replace("  ", " ")
        if text[-1:].isalnum():
            text += rng.choice(("", ",", ",", ",", "...", "-", "."))
        elif text.endswith(".") and rng.random() < 0.25:
            text = text[:-1] + rng.choice(("", ","))
        return replace(turn, text=text[:1].upper() + text[1:])


def _turned(text: str) -> str:
    """Swap the speaker and the hearer."""
    turned = " ".join(_PERSONS.get(word, word) for word in text.split())
    for wrong, right in (("am you", "are you"), ("are me", "am i"), ("was you", "were you")):
        turned = turned.replace(wrong, right)
    return re.sub(r"\b(do|can|did|will|have|could|would) me\b", r"\1 i", turned)
