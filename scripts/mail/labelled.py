"""Generated requests whose words are labelled, from the templates in requests/LANGUAGE.toml.

The templates are hassil's, with a notation for labels:

- `<rule>` expands a rule. Words that get no label are carriers.
- `{rule}` also labels its words with the rule's name, up to any "_" that makes it no label.
- `{rule:label}` gives another label. The innermost label holds.
- `word/label` and `some_words/label` label words where they stand.
- The POOLS are drawn from real text or from the lexicon, and `{ablative_name}` inflects one.
"""

import re
import string
import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from hassil.expression import ListReference

from scripts.mail.sources import Sources
from uptake.agents.text import located_words
from uptake.grammars.language import Language
from uptake.grammars.lexicon import Lexicon
from uptake.grammars.sampling import parsed, sample
from uptake.mail.requests import dates
from uptake.mail.requests.labels import ACTS, ASIDE, CARRIER, LABELS, OPEN, UNKNOWN

_NUMBERS = ("cardinals", "ordinals", "years")
POOLS = ("name", "topic", "folder", "words", "text", "address", "month", "weekday", *_NUMBERS)

_CHANGES = ("delete", "file", "restore", "mark", "forward")
_FIRST_OF_TWO = (*_CHANGES, "read", "search", "list", "send")
_SECOND_OF_TWO = (*_CHANGES, "read", "reply", "search", "details", "spell", "correct", "send")
_LONGEST = 32  # words


class Labelled(NamedTuple):
    """Some words, and the label of each."""

    words: list[str]
    labels: list[str]

    @property
    def text(self) -> str:
        """Give the words as a recogniser would write them."""
        return " ".join(self.words)

    def __add__(self, other: "Labelled") -> "Labelled":
        return Labelled(self.words + other.words, self.labels + other.labels)


class Requests:
    """Draws a language's labelled requests. `templates` has them by their act."""

    def __init__(self, language: str, sources: Sources, rng: Random) -> None:
        path = Path(__file__).with_name("requests") / f"{language}.toml"
        file = tomllib.loads(path.read_text("utf-8"))
        self._rules: dict[str, str] = file["rules"]
        self.templates: dict[str, list[str]] = file["requests"]
        self._language, self._lexicon = Language.load(language), Lexicon.load(language)
        self._sources, self._rng = sources, rng
        self._sentences = [text for text, act in sources.rows if act == "out_of_scope"]
        self._free = set(re.findall(r"\w+", self._rules["filler"]))
        phrases = self._lexicon.phrases
        self._listed = {
            **{kind: [" ".join(said) for said in phrases[kind]] for kind in _NUMBERS},
            **{
                kind: [said[0] for said, value in phrases["dates"].items() if value in values]
                for kind, values in (("month", dates.MONTHS), ("weekday", dates.WEEKDAYS))
            },
        }

    def request(self, act: str) -> Labelled:
        """Draw a request of one act, with such words around it as people add."""
        rng = self._rng
        while len((said := self.draw(rng.choice(self.templates[act]))).words) > _LONGEST:
            pass
        if act in _CHANGES and "text" not in said.labels and rng.random() < 0.12:
            why = self.draw("{aside_why}")
            said = why + said if rng.random() < 0.3 else said + why
        if rng.random() < 0.2:
            said = self.draw("<opener>") + said
        if rng.random() < 0.2 and said.labels[-1:] != ["text"]:
            said += self.draw("<closer>")
        if rng.random() < 0.12:
            said = self._inserted(said, self.draw("<filler>"))
        return said

    def compound(self, other: Labelled) -> Labelled:
        """Draw two or three requests in one turn. The last may be the `other` that is given."""
        rng, said = self._rng, self.request(self._rng.choice(_FIRST_OF_TWO))
        while "text" in said.labels or len(said.words) > _LONGEST / 2:
            said = self.request(rng.choice(_FIRST_OF_TWO))
        if rng.random() < 0.15:  # "delete it, no wait, read it"
            return (
                self._short(rng.choice(_CHANGES))
                + self.draw("{repair}")
                + self._short(rng.choice(_SECOND_OF_TWO))
            )
        for _ in range(rng.choice((1, 1, 1, 2))):
            if "text" not in said.labels and "other" not in said.labels:
                later = other if rng.random() < 0.2 else self._short(rng.choice(_SECOND_OF_TWO))
                said += self.draw("{then}") + later
        return said

    def damaged(self, said: Labelled) -> Labelled:
        """Lose a carrier, or put in a word that is in no template, as real speech does."""
        rng, (words, labels) = self._rng, map(list, said)
        if not words:
            return said
        place, draw = rng.randrange(len(words)), rng.random()
        if draw < 0.12:
            return self._with_a_gap(said)
        if draw < 0.3 and labels[place] == CARRIER and len(words) > 1:
            del words[place], labels[place]
        elif draw < 0.5 and labels[place] in (CARRIER, *ACTS):
            if {*labels[max(place - 1, 0) : place + 2]} & OPEN:
                return said
            words[place], labels[place] = self._strange(), UNKNOWN
        elif draw < 0.85:
            return self._inserted(said, Labelled([self._strange()], [UNKNOWN]))
        elif labels[-1] not in OPEN:
            tail = rng.choice(self._sentences).split()[: rng.randint(3, 7)]
            return said + Labelled(tail, [UNKNOWN] * len(tail))
        return Labelled(words, labels)

    def draw(self, template: str) -> Labelled:
        """Draw one sentence of a template."""
        pairs = list(_labelled(self._marked(template)))
        return Labelled([word for word, _ in pairs], [label for _, label in pairs])

    def _with_a_gap(self, said: Labelled) -> Labelled:
        """Lose a name, a topic or a date. The word that led to it is then unknown."""
        words, labels = map(list, said)
        starts = [
            place
            for place in range(2, len(words))
            if labels[place] in ("from", "about", "to", "date") and labels[place - 1] == CARRIER
        ]
        if not starts or words[(start := self._rng.choice(starts)) - 1] in self._free:
            return said
        end = next((n for n in range(start, len(words)) if labels[n] != labels[start]), len(words))
        if {*labels[end : end + 2]} & OPEN:
            return said
        first = max(place for place in range(start) if place == 0 or labels[place - 1] != CARRIER)
        labels[first:start] = [UNKNOWN] * (start - first)
        return Labelled(words[:start] + words[end:], labels[:start] + labels[end:])

    def _short(self, act: str) -> Labelled:
        drawn = (self.request(act) for _ in range(4))
        return min(
            drawn, key=lambda said: (act in _CHANGES and "text" in said.labels, len(said.words))
        )

    def _marked(self, template: str) -> str:
        return sample(
            parsed(template),
            self._rng,
            self._filled,
            lambda reference: parsed(self._rules[reference.rule_name]),
            self._rng.choice((0.2, 0.35, 0.5)),
        )

    def _filled(self, slot: ListReference) -> str:
        source, label = slot.list_name, slot.slot_name
        form, _, pool = source.rpartition("_")
        if source in self._rules or pool not in POOLS:
            text = self._marked(self._rules[source])
        else:
            text = self._language.inflect(self._pooled(pool), form or "plain")
        if label == source:
            while label and label not in LABELS:
                label = label.rpartition("_")[0]
            label = label or (pool if pool in LABELS else "")
        elif label not in LABELS:
            raise SystemExit(f"{label!r} is no label")
        return " ".join(w if "/" in w or not label else f"{w}/{label}/" for w in text.split())

    def _pooled(self, pool: str) -> str:
        rng, sources, draw = self._rng, self._sources, self._rng.random()
        if pool in self._listed:
            if draw < 0.35 and pool in _NUMBERS:
                number = rng.randint(2020, 2030) if pool == "years" else rng.randint(1, 31)
                return f"{number}{self._rules['digits_ordinal'] * (pool == 'ordinals')}"
            listed, small = self._listed[pool], draw > 0.6 and pool in _NUMBERS
            return rng.choice(listed[: len(listed) // 4] if small else listed)
        if pool == "name":
            if draw < 0.15:  # a firm
                return f"{rng.choice(sources.names)} {rng.choice(sources.topics).split()[-1]}"
            names = (rng.choice(sources.names).split()[0] for _ in range(1 + (draw > 0.65)))
            return " ".join(map(self._disguised, names))
        if pool == "address":
            user, host = self._strange(), self._strange()
            return f"{user}@{host}.com" if draw < 0.5 else self._spoken_address(user, host)
        said = rng.choice(self._sentences).split()
        if pool == "text":
            own = self.draw("<sample_text>").text if draw < 0.45 else " ".join(said)
            return own if draw < 0.9 else " ".join(said[-2:])
        if pool == "words" and draw < 0.6:
            return self.draw("<sample_words>").text if draw < 0.4 else said[-1]
        if draw < 0.05:  # a word of the templates' own, as in "the back door"
            own = self.draw(rng.choice(self.templates[rng.choice(_CHANGES)]))
            plain = [w for w, label in zip(*own, strict=True) if label == CARRIER or label in ACTS]
            return f"{rng.choice(plain or said)} {self._disguised(said[-1]) * (draw > 0.015)}"
        if draw < 0.07:
            return f"{self._disguised(said[-1])} {rng.randint(3000, 99999)}"
        if draw > 0.85:
            return self.draw(f"<sample_{'folder' if pool == 'folder' else 'topic'}>").text
        topic = rng.choice(sources.topics).split()[-rng.choice((1, 1, 2, 3)) :]
        topic = list(map(self._disguised, topic))
        return topic[-1] if pool == "folder" and draw < 0.7 else " ".join(topic)

    def _spoken_address(self, user: str, host: str) -> str:
        symbols, rng = self._language.spelling.symbols, self._rng
        at, dot = (rng.choice([word for word in symbols if symbols[word] == s]) for s in "@.")
        user = rng.choice((user, user, f"{user} {dot} {self._strange()}", " ".join(user[:4])))
        return f"{user} {at} {host} {dot} {rng.choice(('com', 'org', 'net', 'fi', 'se', 's e'))}"

    def _disguised(self, word: str) -> str:
        """Often make a word new, as most of a user's names and topics will be."""
        return self.draw("<new_word>").text if self._rng.random() < 0.45 else word

    def _strange(self) -> str:
        """Make a word that no template has, with the ending of a real one."""
        real = self._rng.choice(self._rng.choice(self._sentences).split())
        return "".join(self._rng.sample(string.ascii_lowercase, 3)) + re.sub(r"\W", "", real)

    def _inserted(self, said: Labelled, more: Labelled) -> Labelled:
        """Put words in, unless they would be taken for part of a name, a topic or an aside."""
        if not said.words:
            return said
        place = self._rng.randint(0, len(said.words))
        beside = said.labels[max(place - 1, 0) : place + 1]
        inside = len(beside) == 2 and beside[0] == beside[1] != CARRIER
        # Before a noun, a new word is a topic: "the boiler mail".
        absorbed = {*beside} & {*OPEN, ASIDE} or beside[-1] in ("one", "many", "newsletter")
        if inside or "text" in beside or (UNKNOWN in more.labels and absorbed):
            return said
        return Labelled(
            *(own[:place] + new + own[place:] for own, new in zip(said, more, strict=True))
        )


def _labelled(marked: str) -> Iterator[tuple[str, str]]:
    for token in marked.split():
        found = re.search(r"/([a-z_]+)", token)
        label = found[1] if found else CARRIER
        if label not in LABELS:
            raise SystemExit(f"{label!r} is no label, in {marked!r}")
        for word in located_words(re.sub(r"/[a-z_]+/?", "", token).replace("_", " "))[1]:
            yield word.text, label
