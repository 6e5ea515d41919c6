"""Search an IMAP folder exactly, whatever the server's own SEARCH takes a match to be.

Messages are fetched and judged as local ones are. The server is asked only where they are many,
and only what can't leave a match out: its answer narrows the field.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from html.entities import codepoint2name

from imap_tools import AND

from uptake.mail.boxes import matching
from uptake.mail.boxes.base import RECENT, MailError, Query
from uptake.mail.boxes.imap_folder import Folder
from uptake.mail.boxes.imap_session import Refused
from uptake.mail.boxes.matching import Listing, needles, spaced

FEW = 100
"""How many messages are fetched without asking the server to narrow them down."""
MOST_BODIES = 10_000
"""How many bodies one search may need."""

_ALTERNATIVES_AT_ONCE = 20
_MANY_BODIES = 500
_PROBES = 10
_HINT_S = 2.0
_ZONES = timedelta(2)  # a server takes a date as its sender wrote it, in whatever time zone
_LIST_HEADERS = [f'HEADER {name} ""' for name in ("List-Id", "List-Unsubscribe", "Precedence")]


class Searcher:
    """The searches of one server. It finds out whether the server matches parts of words."""

    def __init__(self) -> None:
        self._finds_parts: dict[str, bool] = {}

    def find(self, folder: Folder, query: Query) -> list[str]:
        """List the keys that meet a query."""
        flags = {"UNSEEN": query.unread, "FLAGGED": query.flagged}
        uids = folder.search(*(name for name, wanted in flags.items() if wanted))
        named = query.senders or query.recipients or query.subject
        if named or query.since or query.before or query.newsletter:
            uids = _narrowed(uids, folder.heads, self._by_headers(folder, query, uids))
            listing = matching.by_headers(query, folder.listing(uids))
            uids = set(folder.uids(key for key, _ in listing))
        if query.attachment:
            uids = folder.with_attachments(uids)
        if query.body:
            uids = _narrowed(uids, folder.contents, self._by_body(folder, query, uids))
            if (count := len(uids - folder.contents.keys())) > MOST_BODIES:
                raise MailError("search_too_wide", f"{count:,} messages would have to be fetched")
            words = Query(body=query.body)
            uids = {uid for uid, content in folder.read(uids).items() if content.meets(words)}
        return folder.keys(uids)

    def naming(self, folder: Folder, fields: Sequence[str], hint: str) -> Listing:
        """List messages that may have `hint` in an address header, as far as that is quick."""
        uids, needle = folder.search(), spaced(hint)
        if len(uids - folder.heads.keys()) > FEW and needle.strip():
            parts = self._matches_parts(folder, "SUBJECT", uids)
            found = [_by_needle(folder, field, needle, parts) or set() for field in fields]
            if hits := sorted(set().union(*found))[-RECENT:]:
                folder.listing(hits)
            if not (hits or (parts and _ascii_runs(needle))):
                with suppress(MailError):
                    folder.listing(uids, _HINT_S)
            uids &= folder.heads.keys()
        return folder.listing(uids)

    def related(self, folder: Folder, ids: set[bytes], topics: set[str]) -> Listing:
        """List the messages that may have or name one of the IDs, or have one of the topics."""
        uids = folder.search()

        def asked() -> Iterator[set[int] | None]:
            criteria = [
                f"HEADER {name} {quoted}"
                for each in ids
                if (quoted := _quoted(each.decode(errors="replace")))
                for name in ("Message-ID", "In-Reply-To", "References")
            ]
            found = (self._by_terms(folder, "SUBJECT", [each], uids) for each in topics)
            yield _any_of(folder, criteria).union(*filter(None, found))

        return folder.listing(_narrowed(uids, folder.heads, asked()))

    def _by_headers(
        self, folder: Folder, query: Query, uids: set[int]
    ) -> Iterator[set[int] | None]:
        if query.senders:
            yield _by_addresses(folder, ["FROM"], query.senders)
        if query.recipients:
            yield _by_addresses(folder, ["TO", "CC"], query.recipients)
        if days := _day("SENTSINCE", query.since, -1) + _day("SENTBEFORE", query.before, 1):
            yield folder.search(*days)
        if query.subject:
            yield self._by_terms(folder, "SUBJECT", query.subject, uids)
        if query.newsletter and self._matches_parts(folder, "SUBJECT", uids):
            yield _any_of(folder, _LIST_HEADERS)

    def _by_body(self, folder: Folder, query: Query, uids: set[int]) -> Iterator[set[int] | None]:
        yield self._by_terms(folder, "BODY", query.body, uids)

    def _by_terms(
        self, folder: Folder, field: str, terms: Sequence[str], uids: set[int]
    ) -> set[int] | None:
        """Ask which messages may have any of the terms. Gives None if the server can't tell."""
        parts, found = self._matches_parts(folder, field, uids), set[int]()
        for needle in needles(terms):
            if (more := _by_needle(folder, field, needle, parts)) is None:
                return None
            found |= more
        return found

    def _matches_parts(self, folder: Folder, field: str, uids: set[int]) -> bool:
        """Say whether the server finds the inside of a word, by asking for one that is there."""
        if field not in self._finds_parts:
            for uid, words in _samples(folder, field, sorted(uids)[-_PROBES:]):
                long = re.findall(r"(?<= )[a-z]{5,}(?= )", words)
                word = next((each for each in long if f" {each[1:-1]}" not in words), None)
                # If the server doesn't find the whole word, this message can show nothing.
                if word and folder.search("UID", str(uid), field, word):
                    found = folder.search("UID", str(uid), field, word[1:-1])
                    self._finds_parts[field] = bool(found)
                    break
        return self._finds_parts.get(field, False)


def _narrowed(
    uids: set[int], known: Collection[int], answers: Iterator[set[int] | None]
) -> set[int]:
    """Take the server's answers one by one, for as long as many messages are left to fetch."""
    unknown = uids.difference(known)
    fetched = uids - unknown
    if len(unknown) > FEW:
        for answer in answers:
            if answer is not None and len(unknown := unknown & answer) <= FEW:
                break
    return fetched | unknown


def _samples(folder: Folder, field: str, uids: list[int]) -> Iterator[tuple[int, str]]:
    for uid in reversed(uids):
        if field == "SUBJECT":
            yield from ((uid, spaced(head.subject)) for _, head in folder.listing([uid]))
        else:
            yield from ((uid, content.words) for content in folder.read([uid]).values())


def _by_needle(folder: Folder, field: str, needle: str, parts: bool) -> set[int] | None:
    """Ask for one needle, of a server that does or doesn't match parts of words."""
    word = max(needle.split(), key=len)
    if not (parts or f" {word} " in needle):
        return None
    # The ASCII letters are sure to be found, however the others were encoded. But they alone
    # may leave too many bodies.
    runs = [f'{field} "{run}"' for run in _ascii_runs(needle) if parts]
    sure = folder.search(*runs) if runs else None
    accented = field == "BODY" and not word.isascii()
    if not parts or (accented and (sure is None or len(sure) > _MANY_BODIES)):
        with suppress(Refused):  # as it is by a server that knows only ASCII
            found = folder.search(field, literal=word)
            return found | folder.search(*runs, _as_entity(word)) if accented else found
    return sure


def _as_entity(word: str) -> str:
    """Write the criterion for HTML that spells one of a word's letters as &auml; or &#228;."""
    letter = next(each for each in word if not each.isascii())
    codes = ord(letter), ord(letter.upper()[0])
    forms = {form for code in codes for form in (str(code), f"x{code:x}")}
    forms |= {codepoint2name[code].lower() for code in codes if code in codepoint2name}
    return _either([f'BODY "{form}"' for form in sorted(forms)])


def _ascii_runs(needle: str) -> list[str]:
    """List a needle's longest stretches of ASCII letters. Folding may have made "ss" of "ß"."""
    return sorted(re.findall("[a-z0-9]+", needle.replace("ss", " ")), key=len)[-4:]


def _by_addresses(folder: Folder, fields: list[str], addresses: Iterable[str]) -> set[int] | None:
    quoted = [_quoted(address) for address in addresses]
    if not all(quoted):
        return None
    # FROM may look only at what the server can parse, and HEADER may be poorly supported.
    keys = [*fields, *(f"HEADER {field}" for field in fields)]
    return _any_of(folder, [f"{key} {each}" for each in quoted for key in keys])


def _any_of(folder: Folder, criteria: list[str]) -> set[int]:
    found: set[int] = set()
    for start in range(0, len(criteria), _ALTERNATIVES_AT_ONCE):
        found |= folder.search(_either(criteria[start : start + _ALTERNATIVES_AT_ONCE]))
    return found


def _either(criteria: list[str]) -> str:
    return " ".join([*(f"OR {each}" for each in criteria[:-1]), criteria[-1]])


def _quoted(text: str) -> str:
    """Write text as a quoted string. Gives nothing for text that needs more care than that."""
    return f'"{text}"' if re.fullmatch(r"[ !#-\[\]-~]{1,300}", text) else ""


def _day(name: str, day: date | None, direction: int) -> list[str]:
    if not (day and 1970 < day.year < 9999):
        return []
    return [name, str(AND(date=day + direction * _ZONES)).strip("()").removeprefix("ON ")]
