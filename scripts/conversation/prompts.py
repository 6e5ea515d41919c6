"""Generate what a voice agent says: one to several sentences, with a question anywhere in them."""

from typing import NamedTuple

from msgspec.structs import replace

from scripts.conversation.texts import Texts, turned
from scripts.conversation.turns import ANY_ACT, Part, sentences, turn
from uptake.agents.text import spoken
from uptake.bus.values import Utterance

# The act of each kind of sentence in system.toml.
_ACTS = dict.fromkeys(("offer", "check", "mind"), "yes_no_question")
_ACTS |= dict.fromkeys(("statement", "bad_news", "trailer"), "statement")
_ACTS |= {"open": "open_question", "confirm": "request", "ask": "request", "instruction": "command"}
_ACTS |= dict.fromkeys(("hold", "parting", "acknowledgement"), ANY_ACT)
_TELLING = ("statement", "bad_news", "hold", "instruction", "goodbye", "greeting")


class Prompt(NamedTuple):
    """The agent's turn or turns, and any written replies that fit only them."""

    turns: list[Utterance]
    replies: list[str]


class Prompts:
    """Makes prompts of each kind. `borrowed` has real sentences for some of the kinds."""

    def __init__(self, texts: Texts, borrowed: dict[str, list[str]]) -> None:
        self._texts, self._rng, self._borrowed = texts, texts.rng, borrowed

    def make(self, kind: str) -> Prompt:
        """Make a prompt. It is sometimes added as two turns, or with its act given."""
        rng, asks = self._rng, kind not in _TELLING
        core, replies = self._core(kind)
        before, after = self._around(kind)
        groups = [[*before, *core, *after]]
        if after and rng.random() < 0.2:
            groups = [[*before, *core], after]
        known = {"answer": "none", "takes_floor": True}
        turns = [
            turn("system", groups[0], expects_reply=asks or (kind == "greeting" and None), **known)
        ]
        turns += [turn("system", parts, expects_reply=False, **known) for parts in groups[1:]]
        if kind == "check" and rng.random() < 0.06:  # a statement that the application says asks
            said = Utterance(self._sentence("statement").text, "system", "yes_no_question", True)
            turns = [said]
        elif rng.random() < 0.08 and turns[-1].act not in (ANY_ACT, "request", "question"):
            turns[-1] = replace(turns[-1], given=True)
        return Prompt(turns, replies)

    def _core(self, kind: str) -> tuple[list[Part], list[str]]:
        texts = self._texts
        tables = {"indirect": texts.indirect, "choice": texts.choices, "detail": texts.details}
        if kind not in tables:
            return [self._sentence(kind)], []
        text, *replies = self._rng.choice(tables[kind])
        asking = {"indirect": "yes_no_question", "choice": "question"}.get(kind, "request")
        *leading, last = sentences(text)
        return [*(Part(each, ANY_ACT) for each in leading), Part(last, asking)], replies

    def _around(self, kind: str) -> tuple[list[Part], list[Part]]:
        rng, before, after = self._rng, [], []
        if rng.random() < 0.2:
            before.append(self._sentence(rng.choice(("acknowledgement",) * 3 + _COURTESIES)))
        counts = (0,) * 22 + (1,) * 8 + (2, 3)
        before += [self._sentence("statement") for _ in range(rng.choice(counts))]
        if kind == "goodbye":
            after = [self._sentence("parting") for _ in range(rng.randrange(2))]
        else:
            kinds = rng.choices(("trailer", "trailer", "statement"), k=rng.choice(counts))
            after = list(map(self._sentence, kinds))
        return before, after

    def _sentence(self, kind: str) -> Part:
        texts, rng, act = self._texts, self._rng, _ACTS.get(kind, kind)
        chance = rng.random()
        if kind in self._borrowed and chance < 0.3:
            return Part(rng.choice(self._borrowed[kind]), act)
        if kind in ("offer", "open", "statement") and chance < 0.45:
            return Part(texts.pattern("system", act), act)
        if kind == "open" and chance < 0.55:
            return Part(turned(spoken(rng.choice(texts.real[act]))) + "?", act)
        if kind == "check" and chance < 0.36:
            return Part(texts.pattern("system", "checking_question"), ANY_ACT)
        if kind == "ask" and chance < 0.15:
            return Part(texts.pattern("system", "request"), act)
        if kind == "mind" and chance < 0.4:
            return Part(texts.pattern("system", "mind_question"), act)
        return Part(rng.choice(texts.system[kind]), act)


_COURTESIES = ("greeting", "thanks", "apology")
