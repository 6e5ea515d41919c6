"""Decide which of a message's text is read: all but what is surely history or a signature.

A forwarded message is read. So is a quotation that an answer follows, and history into which the
sender has written.
"""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from uptake.grammars.language import Language, fill
from uptake.mail.boxes import headers
from uptake.mail.reading import copies, pieces
from uptake.mail.reading.copies import ADDRESS, Introduction, Line
from uptake.mail.reading.signatures import without_signature, words

_COMPARISON = re.compile(r"[=$€£]|\d+(?!\d*[.)] )")
_ANSWER_MARK = re.compile(r"[-=]{1,2}>|[→⇒➔]")
_TAG = re.compile(r"[\[(<{]([\w. ]{2,40})[\])>}:]|(?:^|[?.] )\W{0,3}([\w.]{2,20}) ?[:>\u2013-]")
_FOOTER_RULE = re.compile(r"[-_=*]{2,}")
_QUESTION_AND_MORE = re.compile(r"[?\uff1f]\s*+\S")
_SHORT_QUOTE = 3  # lines


class Origin(Struct, frozen=True):
    """What a message's headers say about it.

    `kind` is by the subject's prefix, and "reply" with no subject. `recipients` is the text of the
    To and Cc headers, and `threaded` says that there is an In-Reply-To header.
    """

    kind: Literal["reply", "forward", "new"]
    sender: str
    recipients: str
    subject: str
    threaded: bool


class Passage(Struct, frozen=True):
    """Text to read out. `left_out` says that more than a quotation or sign-off may be missing."""

    text: str
    left_out: bool = False


class _Quote(Struct):
    """Some of an earlier message, and the sender's lines below it."""

    introduction: Introduction | None
    lines: Sequence[Line]
    answer: list[Line] = []


def own_words(text: str, origin: Origin, language: Language) -> Passage:
    """Keep what the sender wrote or passed on."""
    return _Reader(copies.split(text), origin, language).read()


def whole(text: str) -> str:
    """Keep every word, and only drop the marks of quotation."""
    return copies.joined(map(_as_written, copies.split(text)))


def heading(what: str, sender: str, subject: str, language: Language) -> str:
    """Say whose message follows, and what it is about."""
    wording, subject = language.reading, language.prefixes.sub("", subject)
    who = fill(wording.sender, name=sender) if sender else ""
    return what + who + (fill(wording.subject, subject=subject) if subject else "")


class _Reader:
    """One text, sorted into the sender's opening, quotations, and what is passed on."""

    def __init__(self, lines: list[Line], origin: Origin, language: Language) -> None:
        self._lines, self._origin, self._language = lines, origin, language
        self._sender = words(origin.sender.partition("@")[0])
        self._recipients = words(re.sub(r"@[\w.-]*", "", origin.recipients))
        self._addresses = set(ADDRESS.findall(origin.recipients.lower()))
        self._opening: list[Line] = []
        self._quotes: list[_Quote] = []
        self._left_out = False

    def read(self) -> Passage:
        passed_on = self._sort()
        last = next((quote for quote in reversed(self._quotes) if quote.answer), None)
        opening = self._unsigned(self._opening, preceded=False)
        own = copies.joined(opening)
        pointed = bool(self._language.pointer.search(" ".join(own.split()))) or not own
        preceded = bool(own) or sum(bool(quote.answer) for quote in self._quotes) > 1
        answers = [
            self._unsigned(quote.answer, preceded) if quote is last else quote.answer
            for quote in self._quotes
        ]
        answered = any(map(_is_answer, answers))
        said = [own]
        for quote, answer in zip(self._quotes, answers, strict=True):
            if _is_answer(answer):
                said += self._exchange(quote, answer)
            else:
                said += [*self._history(quote, pointed and not answered), copies.joined(answer)]
        said += self._passed_on(passed_on)
        return Passage("\n\n".join(filter(None, said)), self._left_out)

    def _sort(self) -> int:
        """Fill the opening and the quotations. Give the place from which all is passed on."""
        lines, own, place = self._lines, self._opening, 0
        while place < len(lines):
            found = self._introduction(lines, place)
            if found and not self._is_history(found):
                break
            start = found.end if found else place
            end = next((n for n in range(start, len(lines)) if not lines[n].depth), len(lines))
            if found and end == start:  # history with no marks runs to the end
                end = len(lines)
            if found or self._is_quotation(lines[start:end], own):
                self._quotes.append(_Quote(found, lines[start:end]))
                own = self._quotes[-1].answer
            else:
                end = max(end, place + 1)
                own += map(_as_written, lines[start:end])
            place = end
        return place

    def _introduction(self, lines: Sequence[Line], place: int) -> Introduction | None:
        found = copies.introduction(lines, place, self._language, self._origin.subject)
        if not found or found.end == len(lines):
            return None
        if found.kind != "attribution":
            return found
        known = self._names_recipient(found)
        if lines[found.end].depth:
            return replace(found, sure=found.sure or known)
        # With no ">" below it, this may be a sentence, or a ticket system's heading for a comment.
        named = known or (found.sure and ADDRESS.search(found.sender))
        return found if named and re.search(r"\d\d", found.sender) else None

    def _is_history(self, found: Introduction) -> bool:
        origin = self._origin
        if "forward" in (found.kind, origin.kind):
            return False
        if origin.kind == "reply":
            return True
        if found.kind == "attribution":
            return origin.threaded or self._names_recipient(found)
        # Outlook copies the same headers, and sets In-Reply-To, whether it replies or forwards.
        return (origin.threaded or not found.sure) and self._names_recipient(found)

    def _names_recipient(self, found: Introduction) -> bool:
        if addresses := set(ADDRESS.findall(found.sender.lower())):
            return bool(addresses & self._addresses)
        if found.kind == "headers":
            return words(found.sender) <= self._recipients
        return any(len(word) > 2 for word in words(found.sender) & self._recipients)

    def _is_quotation(self, lines: Sequence[Line], above: list[Line]) -> bool:
        """Say whether lines with ">" and no introduction are from the message being answered."""
        if all(map(_is_comparison, lines)) or (above and above[-1].text.endswith(":")):
            return False
        return self._origin.kind == "reply" or bool(self._quotes)

    def _unsigned(self, lines: Sequence[Line], preceded: bool) -> Sequence[Line]:
        kept, doubt = without_signature(lines, self._sender, self._language, preceded)
        self._left_out |= doubt
        return kept

    def _exchange(self, quote: _Quote, answer: Sequence[Line]) -> list[str]:
        """Give an answer after the words that it answers."""
        found, wording, text = quote.introduction, self._language.reading, copies.joined(answer)
        if not (asked := self._question(quote)):
            return [text]
        typed = found.sender if found and not found.sure else ""
        return [typed, fill(wording.quote, text=asked), fill(wording.answer, text=text)]

    def _question(self, quote: _Quote) -> str:
        """Give as much of a quotation as the answer below it needs."""
        first = self._quotes[0].introduction
        if not (first and first.sure):
            return copies.joined(quote.lines)
        depth = min(line.depth for line in quote.lines)
        lines = [line for line in quote.lines if line.depth == depth]
        kept, _ = without_signature(lines, self._recipients, self._language)
        asked = _gist(copies.joined(kept))
        if len(self._quotes) > 1:
            return asked
        if not self._opening:  # the whole reply stands below the whole message
            return asked if "?" in asked else ""
        # Below a reply and the whole message that it answers, a server may have added a notice.
        complete = len(kept) < len(lines) or words(lines[-1].text) <= self._recipients
        return "" if complete and not self._opening[-1].text.endswith(",") else asked

    def _history(self, quote: _Quote, wanted: bool) -> list[str]:
        """Give what is to be read of a quotation that no answer follows."""
        found, lines = quote.introduction, quote.lines
        older = (n for n in range(1, len(lines)) if self._introduction(lines, n))
        newest = lines[: next(older, len(lines))]
        unmarked = not lines[0].depth
        if wanted or self._has_answers(newest, unmarked):
            self._left_out |= len(newest) < len(lines)
            return [self._heading(self._language.reading.earlier, found), copies.joined(newest)]
        if not found:
            if self._quotes[0].introduction:
                return []
            if len(lines) <= _SHORT_QUOTE:
                return [fill(self._language.reading.quote, text=copies.joined(lines))]
        self._left_out |= not (found and found.sure) or (unmarked and self._may_hide(found, newest))
        return []

    def _has_answers(self, lines: Sequence[Line], unmarked: bool) -> bool:
        """Say whether history has the sender's name or initials as a tag, or arrows in it."""
        name = self._origin.sender.lower().partition("@")[0]
        initials = [word[0] for word in re.findall(r"[^\W\d]+", name)]
        tags = {*self._sender, "".join(initials), "".join(reversed(initials)), name}
        for line in lines:
            marks = (tag or label for tag, label in _TAG.findall(line.text.lower()))
            if any(mark.replace(".", "").strip() in tags for mark in marks):
                return True
            if unmarked and (line.depth or _ANSWER_MARK.match(line.text)):
                return True
        return False

    def _may_hide(self, found: Introduction | None, lines: Sequence[Line]) -> bool:
        """Say whether history with no marks could have answers in it, or be new to the listener."""
        if not found or found.kind == "attribution" or not self._names_recipient(found):
            return True
        kept, _ = without_signature(lines, self._recipients, self._language)
        return bool(_QUESTION_AND_MORE.search(copies.joined(kept)))

    def _passed_on(self, place: int) -> list[str]:
        """Give everything from a place on. In a forward, copied headers become headings."""
        lines, wording = self._lines, self._language.reading
        said, start, what = [], place, wording.forwarded
        forward = self._origin.kind == "forward"
        while place < len(lines):
            found = self._introduction(lines, place)
            forward = forward or bool(found and found.kind == "forward")
            if found and forward and found.sure and found.kind != "attribution":
                said += [copies.joined(lines[start:place]), self._heading(what, found)]
                start, what = found.end, wording.earlier
            place = found.end if found else place + 1
        return [*said, copies.joined(lines[start:])]

    def _heading(self, what: str, found: Introduction | None) -> str:
        if not found or found.kind == "attribution":
            return found.sender if found and not found.sure else what
        sender = re.sub(r"\[mailto:([^\]]*)\]", r"<\1>", found.sender)
        name = headers.person(sender.encode()).name if "<" in sender else sender
        return heading(what, name, found.subject, self._language)


def _is_comparison(line: Line) -> bool:
    """Say whether a line's ">" may mean "more than"."""
    return line.depth == 1 and bool(_COMPARISON.match(line.text))


def _as_written(line: Line) -> Line:
    return Line(line.raw, line.raw, 0, line.gap) if _is_comparison(line) else line


def _is_answer(lines: Sequence[Line]) -> bool:
    """Say whether the lines below a quotation answer it. A mailing list's footer has a rule."""
    return bool(lines) and not _FOOTER_RULE.fullmatch(lines[0].text)


def _gist(text: str) -> str:
    """Shorten a long quotation to its last questions and its last sentence."""
    text = " ".join(text.split())
    if len(text) <= pieces.PIECE:
        return text
    *earlier, gist = pieces.sentences(text)
    for sentence in reversed(earlier):
        if sentence.rstrip().endswith("?") and len(sentence) + len(gist) <= pieces.PIECE:
            gist = sentence + gist
    return gist
