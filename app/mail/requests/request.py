"""A request: the tagged parts of one clause, after any slip in it has been corrected."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from uptake.agents.text import Word, located_words
from uptake.mail.requests.labels import (
    ACTS,
    ASIDE,
    CARRIER,
    CHANGING,
    CONDITIONS,
    MARKS,
    NUMBERS,
    OPEN,
    SELECTING,
    UNKNOWN,
)
from uptake.mail.requests.tagger import Part

CERTAIN_ENOUGH = 0.6
"""A part that the tagger is less sure of counts as left over, for a change."""


@dataclass(frozen=True)
class Request:
    """The parts of one clause. Their places are in `text`, which is the whole turn."""

    text: str = ""
    parts: tuple[Part, ...] = ()

    @property
    def verbs(self) -> list[str]:
        """List the labels of its verbs, in the order said."""
        return list(dict.fromkeys(part.label for part in self.parts if part.label in ACTS))

    @property
    def describes(self) -> bool:
        """Say whether it says anything of which messages it means, beyond "it"."""
        return self.has("place", *CONDITIONS)

    @property
    def edits(self) -> bool:
        """Say whether it can only be a change to a draft."""
        if self.has("replace", "add", "retitle", "sentence", "word", "old", "new"):
            return {*self.verbs} <= {"replace", "add", "retitle", "delete", "forward", "send"}
        return self.has("copy", "too", "instead") and not self.verbs

    def has(self, *labels: str) -> bool:
        """Say whether a part has one of these labels."""
        return any(part.label in labels for part in self.parts)

    def labelled(self, *labels: str) -> list[Part]:
        """List the parts that have one of these labels."""
        return [part for part in self.parts if part.label in labels]

    def relabelled(self, labels: Sequence[str], label: str) -> "Request":
        """Give the parts that have one of some labels another label."""
        parts = (
            part._replace(label=label) if part.label in labels else part for part in self.parts
        )
        return Request(self.text, tuple(parts))

    def words(self, *labels: str) -> list[str]:
        """List the words that have one of these labels."""
        return [word for part in self.labelled(*labels) for word in part.words]

    def words_between(self, start: int, end: int) -> list[Word]:
        """List the words that stand between two places in the text."""
        return [word for word in located_words(self.text)[1] if start <= word.start < end]

    def verbatim(self, label: str) -> str:
        """Give all from the first to the last part with a label, with its case and punctuation."""
        if not (parts := self.labelled(label)):
            return ""
        start, end = parts[0].start, parts[-1].end
        stop = min((part.start for part in self.parts if part.start >= end), default=len(self.text))
        start -= len(before := self.text[:start]) - len(before.rstrip("$€£#+-("))
        return self.text[start:stop].rstrip(' ,:;"“”')

    def with_topic_apart(self, label: str, is_known: Callable[[Sequence[str]], bool]) -> "Request":
        """Part a topic from the name after it, as in the Finnish for "forward bill to-Tom".

        That is done only if nothing else stands for the message, and the name isn't known with it.
        """
        if self.has("named", "newsletter", *NUMBERS) or not (found := self.labelled(label)):
            return self
        place, words = self.parts.index(found[0]), found[0].words
        if not (size := next((n for n in range(len(words)) if is_known(words[n:])), 0)):
            return self
        apart = (
            found[0]._replace(label="named", words=words[:size]),
            found[0]._replace(words=words[size:]),
        )
        return Request(self.text, (*self.parts[:place], *apart, *self.parts[place + 1 :]))

    def unlinked(self, label: str) -> list[Part]:
        """List the parts with a label that follow another such, with no "and" or comma between."""
        found, linked = list[Part](), True
        for before, part in zip((None, *self.parts), self.parts, strict=False):
            if part.label == label and not (linked or (before and before.label == label)):
                found.append(part)
            linked = part.label == "and" or (linked and part.label != label)
        return found

    def left_over(self, used: frozenset[str], least: float = CERTAIN_ENOUGH) -> list[str]:
        """List the words that an action with a use for these labels has none for.

        So are those of which the tagger's certainty is under the `least`.
        """
        used |= {CARRIER, ASIDE, "too", "instead"}
        return [
            word
            for part in self.parts
            if part.label not in used or (part.certainty < least and part.label != "text")
            for word in part.words
        ]


def repaired(parts: Sequence[Part]) -> tuple[Part, ...]:
    """Apply each correction, as in "from Anna, I mean Tom" and "delete it, no wait, read it"."""
    runs: list[list[Part]] = [[]]
    for part in parts:
        if part.label == "repair" or (part.label in CHANGING and _is_denial(runs[-1], part)):
            runs.append([part])
        else:
            runs[-1].append(part)
    said = runs[0]
    for run in runs[1:]:
        said = _corrected(said, run)
    return tuple(said)


def _is_denial(head: list[Part], verb: Part) -> bool:
    """Say whether some parts deny one change before another, as in "don't delete it, move it"."""
    labels = [part.label for part in head if part.label not in (CARRIER, ASIDE)]
    denied = CHANGING.intersection(labels) - {verb.label}
    whole = {*labels} <= SELECTING | denied | {"dont"}
    return bool(denied) and whole and "dont" in labels[:-1]


def _corrected(head: list[Part], correction: list[Part]) -> list[Part]:
    tail = [part for part in correction if part.label != "repair"]
    labels = {part.label for part in tail} - {CARRIER, ASIDE}
    if not labels:  # "delete it, no wait" takes it all back
        return [*head, *(part._replace(label="dont") for part in correction[:1])]
    if labels & {*ACTS, "other", "dont"}:
        if labels & (CONDITIONS | {"place", "other", "many"}):
            return tail
        kept = [part for part in head if part.label in SELECTING or part.label == UNKNOWN]
        return [*tail, *kept]
    meant = [part for part in tail if part.label not in (CARRIER, ASIDE, *NUMBERS)]
    if len(meant) != 1:
        taken_back = [n for n, part in enumerate(head) if part.label in labels - NUMBERS]
        return _replacing(head, taken_back, tail) if taken_back else [*head, *correction]
    [new] = meant
    alike = MARKS if new.label in MARKS else {new.label}
    places = [n for n, part in enumerate(head) if part.label in alike]
    if not places and new.label in OPEN:  # a bare name has the role of the one that it corrects
        places = [n for n, part in enumerate(head) if part.label in OPEN - {UNKNOWN}]
        new = new._replace(label=head[places[-1]].label) if places else new
    if not places:
        places = [n for n, part in enumerate(head) if part.label in CONDITIONS | {"place", "it"}]
        return _replacing(head, places, tail) if len(places) == 1 else [*head, *correction]
    return _replacing(head, places[-1:], [new])


def _replacing(head: list[Part], places: list[int], new: list[Part]) -> list[Part]:
    rest = [part for n, part in enumerate(head) if n > places[0] and n not in places]
    return [*head[: places[0]], *new, *rest]
