"""Check the tagger's labels against how words were used in its training.

A network is sure of itself on text unlike any that it has seen. So a word is passed over, or taken
for logic, only where training had it so. Any other becomes UNKNOWN, which stops a change.
"""

from bisect import bisect
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby, pairwise

from uptake.mail.requests.labels import ASIDE, CARRIER, CHANGING, LOGIC, NAMES, PEOPLE, UNKNOWN

_OF_A_DRAFT = frozenset(("sentence", "word", "old", "instead", "too"))


def uses(words: Sequence[str], labels: list[str]) -> Iterator[tuple[int, list[str], str]]:
    """Describe how each word that is to be passed over is used.

    Yields its place, its pair with each neighbour, and what it leads to. A neighbour of another
    label counts only by that label. So "forwarded" can't be lost from "the forwarded mail". What a
    carrier leads to is the next label, so "from" can't be passed over if its name was lost.
    """
    meaning = [place for place, label in enumerate(labels) if label not in (CARRIER, ASIDE)]
    padded = [*labels, ""]
    for place in sorted({*range(len(words))} - {*meaning}):
        word, label, passed = words[place], labels[place], bisect(meaning, place)
        before, after = (
            words[n] if padded[n] == label else "|" if label == ASIDE else f"<{padded[n]}>"
            for n in (place - 1, place + 1)
        )
        if label == ASIDE:
            # After a description, "I don't need them" is a remark, and "I don't need" a condition.
            after += "." * (after == "|" and passed > 0)
        leads = label == CARRIER and passed > 0
        following = labels[meaning[passed]] if passed < len(meaning) else ""
        lead = f"{word} {labels[meaning[0]] in CHANGING} {following}" if leads else ""
        yield place, [f"{label} {before} {word}", f"{label} {word} {after}"], lead


def phrases(words: Sequence[str], labels: list[str]) -> Iterator[tuple[slice, str]]:
    """Yield each run of words that has a label of LOGIC, and describe it."""
    for label, run in groupby(range(len(labels)), labels.__getitem__):
        if label in LOGIC:
            span = slice((places := list(run))[0], places[-1] + 1)
            yield span, f"{label}: {' '.join(words[span])}"


class Checker:
    """Checks labels by the `known` uses and phrases, and the words that may lead anywhere."""

    def __init__(
        self, known: Collection[str], fillers: Collection[str], may_carry: Callable[[str], bool]
    ) -> None:
        self._known, self._fillers, self._may_carry = frozenset(known), fillers, may_carry

    def checked(self, words: Sequence[str], labels: list[str]) -> list[str]:
        """Give the labels that hold."""
        labels = _with_whole_lists(_with_old_words(_with_whole_text(labels)))
        labels = self._with_whole_names(words, labels)
        for run, phrase in list(phrases(words, labels)):
            if phrase not in self._known:
                labels[run] = [UNKNOWN] * len(labels[run])
        for checking in (ASIDE, CARRIER):  # what is no known aside may yet be carriers
            for place, pairs, lead in list(uses(words, labels)):
                if labels[place] == checking and not self._is_usual(
                    checking, words[place], pairs, lead
                ):
                    carries = checking == ASIDE and self._may_carry(words[place])
                    labels[place] = CARRIER if carries else UNKNOWN
        if CHANGING.isdisjoint(labels) or not _OF_A_DRAFT.isdisjoint(labels):
            return labels
        return [
            UNKNOWN if label == CARRIER and self._denies(word) else label
            for word, label in zip(words, labels, strict=True)
        ]

    def _with_whole_names(self, words: Sequence[str], labels: list[str]) -> list[str]:
        for place, (before, label) in enumerate(pairwise(labels), 1):
            alone = labels[max(place - 2, 0) : place] != [before, before] and before != label
            if label == UNKNOWN and before in PEOPLE and words[place] not in self._fillers:
                labels[place] = before  # the mailbox will show whether it is part of the name
            elif before in NAMES and alone and words[place - 1] in self._fillers:  # a lone "the"
                labels[place - 1] = label if label in NAMES else CARRIER
        return labels

    def _is_usual(self, label: str, word: str, pairs: list[str], lead: str) -> bool:
        fits = (all if label == ASIDE else any)(pair in self._known for pair in pairs)
        return fits and not (lead and self._known.isdisjoint((lead, word)))

    def _denies(self, word: str) -> bool:
        return f"not: {word}" in self._known and f"except: {word}" not in self._known


def _with_whole_lists(labels: list[str]) -> list[str]:
    """Join two recipients that were parted as if a new request began between them."""
    padded = ["", *labels, ""]
    return [
        "and" if label == "then" and before == after and after in ("recipient", "copy") else label
        for before, label, after in zip(padded, labels, padded[2:], strict=False)
    ]


def _with_old_words(labels: list[str]) -> list[str]:
    """Take whatever is changed to some new words for the old ones. The draft will show."""
    for odd in (UNKNOWN, "unable"):
        if [label for label, _ in groupby(labels) if label != CARRIER] == ["replace", odd, "new"]:
            return ["old" if label == odd else label for label in labels]
    return labels


def _with_whole_text(labels: list[str]) -> list[str]:
    """Make dictation one run, which goes to the end unless recipients or "send it" follow."""
    if "text" not in labels:
        return list(labels)
    first, end = labels.index("text"), len(labels) - labels[::-1].index("text")
    after = {*labels[end:]} - {CARRIER, "and", "too"}
    if after and not (
        after <= {"copy", "recipient"} or {"send"} <= after <= {"then", "send", "it"}
    ):
        end = len(labels)
    return [*labels[:first], *["text"] * (end - first), *labels[end:]]
