"""Generate what a caller says to each kind of prompt, with all its labels."""

import re
from typing import Any

from msgspec.structs import replace

from scripts.conversation.prompts import Prompt
from scripts.conversation.texts import Texts
from scripts.conversation.turns import ANY_ACT, QUESTIONS, Part, relabelled, sentences, turn
from uptake.agents.text import spoken
from uptake.bus.values import Utterance

_ACT_OF_ANSWER = {"yes": "accept", "no": "reject", "conditional": "response", "unsure": "unsure"}
# For each kind of answer: its value, the lists in caller.toml, and the patterns in patterns.toml.
_ANSWERS = {
    "yes": ("yes", ["yes"], ["accept", "consent"]),
    "nod": ("yes", [], ["nod"]),
    "no": ("no", ["no"], ["reject"]),
    "true": ("yes", ["true"], ["accept"]),
    "false": ("no", ["false"], []),
    "conditional": ("conditional", ["conditional"], []),
    "unsure": ("unsure", ["unsure"], ["unsure"]),
    "turn_to_yes": ("yes", ["turn_to_yes"], []),
    "turn_to_no": ("no", ["turn_to_no"], []),
    "mind_go": ("yes", ["mind_go"], ["not_minding"]),
    "mind_stop": ("no", ["mind_stop"], ["minding"]),
}
# For each other kind: its act, and the list in caller.toml and the patterns that it draws on.
_OTHERS = {
    "stop": ("command", "stop", "halt"),
    "request": ("command", "request", "command"),
    "question": ("question", "question", None),
    "line_check": ("yes_no_question", None, "yes_no_question"),
    "remark": ("statement", "remark", "statement"),
    "repeat": ("repeat_request", "repeat", "repeat_request"),
    "goodbye": ("goodbye", "goodbye", "goodbye"),
    "protest": ("response", "protest", None),
    "listening": ("backchannel", "nod", "backchannel"),
    "hum": ("backchannel", None, "nod"),
}
_INDIRECT = ("yes", "yes", "no", "no", "conditional", "unsure", "none")
_BRIEF = ("backchannel", "filler", "thanks")
_POLAR = re.compile(r"(oh |well |um |uh )?(yes|yeah|yep|yup|no|nope|nah|not|never|of course)\b")


class Replies:
    """Makes a reply of a kind that patterns.toml names under `follows`."""

    def __init__(self, texts: Texts) -> None:
        self._texts, self._rng = texts, texts.rng

    def make(self, kind: str, prompt_kind: str, prompt: Prompt) -> Utterance:
        """Make a reply. One that has no act of its own is `unclear`."""
        asked = bool(prompt.turns) and prompt_kind not in ("statement", "bad_news", "hold")
        asked = asked and prompt_kind not in ("instruction", "goodbye", "greeting")
        if kind in _ANSWERS:
            return self._answer(kind, prompt_kind, asked)
        if special := getattr(self, f"_{kind}", None):
            made: Utterance = special(prompt)
            return made
        parts = [self._other(kind)]
        if kind in ("request", "question") and self._rng.random() < 0.12:
            parts = [Part(f"And {_lowered(parts[0].text)}", parts[0].act)]
        if kind not in ("listening", "hum", "filler") and self._rng.random() < 0.15:
            parts.insert(0, self._other(self._rng.choice(("hum", "filler"))))
            if asked and parts[0].act == "backchannel":  # that would be a yes
                del parts[0]
        elif kind in ("listening", "hum") and self._rng.random() < 0.15:
            parts = [Part(f"{parts[0].text} {self._other('listening').text}", "backchannel")]
        return self._no_answer(kind, parts, asked)

    def _no_answer(self, kind: str, parts: list[Part], asked: bool) -> Utterance:
        act = parts[-1].act
        labels: dict[str, Any] = {"answer": "none", "takes_floor": asked or act not in _BRIEF}
        if asked and kind in ("stop", "protest", "goodbye", "thanks", "request", "suggestion"):
            labels["answer"] = ("none", "no")
        if act == "filler":
            labels |= {"finished": False, "takes_floor": None if asked else False}
        asks = act in QUESTIONS or (None if act in ("command", "request", "suggestion") else False)
        return turn(
            "user",
            parts,
            ANY_ACT if asked and act in _BRIEF[:1] else None,
            expects_reply=asks,
            **labels,
        )

    def _answer(self, kind: str, prompt_kind: str, asked: bool) -> Utterance:
        rng, (answer, _, _) = self._rng, _ANSWERS[kind]
        text = self._wording(kind)
        while prompt_kind == "mind" and kind in ("yes", "no") and _POLAR.match(spoken(text)):
            text = self._wording(kind)
        parts = [Part(text, _ACT_OF_ANSWER[answer])]
        if prompt_kind in ("choice", "detail", "open", "ask"):  # there is nothing to say yes to
            label = "none" if answer == "yes" else ("none", answer)
            act = ANY_ACT if answer == "yes" else None
            return turn("user", parts, act, answer=label, takes_floor=True, expects_reply=False)
        if not asked and prompt_kind != "nothing":
            floor = answer != "yes" or (None if len(text.split()) > 3 else False)
            return turn("user", parts, answer="none", takes_floor=floor, expects_reply=False)
        if rng.random() < 0.06:
            parts.insert(0, self._other("filler"))
        if answer in ("yes", "no") and rng.random() < 0.22:
            parts.append(self._addition())
        asks = parts[-1].act in QUESTIONS or (None if parts[-1].act == "command" else False)
        floor = True if asked or answer != "yes" else None
        made = turn("user", parts, answer=answer, takes_floor=floor, expects_reply=asks)
        return relabelled(made, segments=None) if kind.startswith("turn_to") else made

    def _wording(self, kind: str) -> str:
        _, lists, patterns = _ANSWERS[kind]
        if lists and (not patterns or self._rng.random() < 0.65):
            return str(self._rng.choice(self._texts.caller[self._rng.choice(lists)]))
        return self._texts.pattern("user", self._rng.choice(patterns))

    def _other(self, kind: str) -> Part:
        texts, rng = self._texts, self._rng
        act, listed, patterns = _OTHERS.get(kind, (kind, None, kind))
        if kind == "question" and rng.random() < 0.6:
            act = patterns = rng.choice(("yes_no_question", "open_question", "open_question"))
            listed = None
        if kind not in ("stop", "listening", "hum", "line_check") and texts.real.get(act):
            common = act in ("command", "open_question", "yes_no_question")
            if rng.random() < (0.65 if common else 0.3):
                return Part(texts.request(act), act)
        if listed and (not patterns or rng.random() < 0.6):
            return Part(rng.choice(texts.caller[listed]), act)
        return Part(texts.pattern("user", patterns or kind), act)

    def _addition(self) -> Part:
        kind = self._rng.choice(("request", "request", "question", "remark", "thanks"))
        if kind == "thanks":
            return self._other(kind)
        text, act = self._other(kind)
        if kind != "remark" and not text.startswith(("And", "Also")) and self._rng.random() < 0.4:
            text = f"{self._rng.choice(('And', 'Oh, and', 'Also,'))} {_lowered(text)}"
        return Part(text, act)

    def _corrected(self, _: Prompt) -> Utterance:
        """A yes or a no that is taken back, once or twice. The last word holds."""
        rng, caller = self._rng, self._texts.caller
        answers = rng.choice((["yes", "no"], ["no", "yes"]))
        answers += answers[:1] if rng.random() < 0.12 else []
        parts = [
            Part(self._wording(rng.choice(("nod", "yes")) if answers[0] == "yes" else "no"), "")
        ]
        for answer in answers[1:]:
            text = rng.choice(caller[f"retract_{answer}"])
            if rng.random() < 0.5:
                then = rng.choice(_BARE[answer]) if rng.random() < 0.6 else self._wording(answer)
                text = f"{self._texts.pattern('user', 'correction')[:-1]}, {_lowered(then)}"
            parts.append(Part(text, ""))
        parts = [Part(part.text, _ACT_OF_ANSWER[a]) for part, a in zip(parts, answers, strict=True)]
        known = {"takes_floor": True, "expects_reply": False}
        return turn("user", parts, parts[-1].act, answer=answers[-1], **known)

    def _yes_but(self, _: Prompt) -> Utterance:
        """A yes with a reservation, which may be any request or remark."""
        rng, texts = self._rng, self._texts
        yes = rng.choice(_BARE["yes"]) if rng.random() < 0.7 else self._wording("yes")
        rest = self._other(rng.choice(("request", "request", "remark")))
        if rng.random() < 0.5:
            rest = Part(texts.pattern("user", "reservation"), "response")
        else:
            rest = Part(f"but {_lowered(rest.text)}", rest.act)
        parts = [Part(yes.rstrip(".!?") + ",", "accept"), rest]
        return turn("user", parts, rest.act, answer="conditional", takes_floor=True)

    def _ambiguous(self, _: Prompt) -> Utterance:
        """A bare yes to "do you mind", which people mean both ways."""
        answer = self._rng.choice(("yes", "no"))
        said = Part(self._rng.choice(("Yes.", "Yeah.", "Yep.", "Uh, yes.")), "answer")
        return turn("user", [said], answer=answer, takes_floor=True, expects_reply=False)

    def _indirect(self, prompt: Prompt) -> Utterance:
        answer, text = self._rng.choice(list(zip(_INDIRECT, prompt.replies, strict=True)))
        act = ANY_ACT if answer == "none" else "response"
        parts = [Part(each, ANY_ACT) for each in sentences(text)]
        return turn("user", parts, act, answer=answer, takes_floor=True)

    def _fitting(self, prompt: Prompt) -> Utterance:
        """An option or a detail that was written for this prompt."""
        choice = len(prompt.replies) == 4
        place = self._rng.choice((0, 0, 1, 1, 2, 3) if choice else (0, 0, 1, 2))
        bare = place < (2 if choice else 1)
        parts = [
            Part(each, "statement" if bare else ANY_ACT)
            for each in sentences(prompt.replies[place])
        ]
        return turn(
            "user", parts, answer="none", takes_floor=True, expects_reply=False if bare else None
        )

    def _unfinished(self, prompt: Prompt) -> Utterance:
        part = Part(self._rng.choice(prompt.replies[-2:]), ANY_ACT)
        return turn("user", [part], answer="none", takes_floor=True, finished=False, segments=None)

    def _trailing_off(self, _: Prompt) -> Utterance:
        part = Part(self._texts.pattern("user", "trailing_off")[:-1], ANY_ACT)
        answer = ("none", "conditional") if part.text.endswith(("but", "if")) else None
        return turn("user", [part], answer=answer, takes_floor=True, finished=False, segments=None)

    def _foreign(self, _: Prompt) -> Utterance:
        return _unclear(self._texts.foreign(), takes_floor=True)

    def _gibberish(self, _: Prompt) -> Utterance:
        return _unclear(self._texts.gibberish())

    def _marker(self, _: Prompt) -> Utterance:
        return _unclear(self._texts.marker(), takes_floor=False, finished=False)

    def _echo(self, prompt: Prompt) -> Utterance:
        """The agent's own words, picked up by the microphone, and now and then talked over."""
        rng, words = self._rng, prompt.turns[-1].text.split()
        speaking = rng.random() < 0.75
        if len(words) < (least := 4 if speaking else 6):
            return self._marker(prompt)
        size = rng.choice((len(words), rng.randint(least, len(words))))
        heard = words[(start := rng.randint(0, len(words) - size)) : start + size][:30]
        if size > 8 and rng.random() < 0.3:
            del heard[rng.randrange(len(heard))]
        if over := size > 8 and rng.random() < 0.1:
            heard.append(rng.choice(("Stop.", "Wait.", "No.", "Hold on.", "Hang on.")))
        made = _unclear(" ".join(heard), takes_floor=over)
        return replace(made, act=ANY_ACT, system_speaking=speaking)


_BARE = {
    "yes": ("Yes.", "Yes.", "Yeah.", "Sure.", "Okay.", "Yep."),
    "no": ("No.", "No.", "Nope.", "Don't."),
}


def _unclear(text: str, **labels: Any) -> Utterance:
    known = {"answer": "none", "finished": None, "segments": None} | labels
    return turn("user", [Part(text, "unclear")], **known)


def _lowered(text: str) -> str:
    return text if re.match(r"I\b", text) else text[:1].lower() + text[1:]
