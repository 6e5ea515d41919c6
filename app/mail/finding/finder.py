"""Find the messages that a request describes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial

from uptake.grammars.lexicon import Lexicon
from uptake.mail.boxes.base import DRAFTS, INBOX, SENT, TRASH, Mailbox, MailError
from uptake.mail.finding.evaluating import Evaluator, narrowed
from uptake.mail.finding.listing import Listing, Ref, Search, ref
from uptake.mail.finding.lookup import Lookup
from uptake.mail.moves import Flow, Say, Unable, check_explained
from uptake.mail.requests.labels import TOPICS, UNKNOWN
from uptake.mail.requests.places import ENDS
from uptake.mail.requests.request import Request
from uptake.mail.requests.selector import Clause, Condition, Group, Selector, selector


class Finder:
    """Finds the messages that a request describes, from the user's place in the mail."""

    def __init__(
        self,
        mailbox: Mailbox,
        listing: Listing,
        lookup: Lookup,
        lexicon: Lexicon,
        today: Callable[[], date],
    ) -> None:
        self._mailbox, self._listing, self._lookup = mailbox, listing, lookup
        self._lexicon, self._today = lexicon, today
        self.evaluator = Evaluator(mailbox, listing, lookup)

    def search(
        self, request: Request, strict: bool = False, home: Sequence[str] = ()
    ) -> Flow[Search]:
        """Run a request's selector. Where it names no folder, it looks in those at `home`.

        A `strict` search is for a change. It raises Unable unless each name and topic is found as
        it was said, since one that is passed over may be what the user wants to keep.
        """
        if home or request.has("anywhere"):
            everywhere = self._mailbox.folders() if request.has("anywhere") else home
            return (yield from self._search(request, strict, everywhere))
        if self._is_within_list(request, strict):
            search = yield from self._search(request, strict, self._listing.search.folders)
            if search.refs or not request.has("from", "named", "about"):
                return search
        return (yield from self._search(request, strict, (INBOX,)))

    def _is_within_list(self, request: Request, strict: bool) -> bool:
        """Say whether a request is first tried in the folders of the list that was just heard.

        "The one from Tom" is, and so is a change while a whole folder is open.
        """
        here = self._listing.search
        if not self._listing.asked_for or here.folders == (INBOX,):
            return False
        if not request.has("many"):
            return True
        is_open = all(
            len(group.only("folder")) == len(group.clauses) for group in here.selector.groups
        )
        own = not request.describes or {*here.folders}.isdisjoint((SENT, DRAFTS, TRASH))
        return strict and is_open and own

    def _search(self, request: Request, strict: bool, home: Sequence[str]) -> Flow[Search]:
        self.evaluator.forget()
        chosen = selector(request, self._lexicon, self._today())
        # A search goes on without what it couldn't read, unless that was all that it had.
        described = all(group.clauses or group.places for group in chosen.groups)
        check_explained(chosen.left_over if strict or not described else ())
        for condition in _conditions(chosen.groups + chosen.exceptions):
            yield from self._lookup.month_or_person(condition, home)
            self._lookup.classify(condition, self._listing.focus, home)
        scope = list(dict.fromkeys(f for group in chosen.groups for f in _folders(group, home)))
        passed_over = request.words(UNKNOWN) + chosen.left_over
        for group in chosen.groups + chosen.exceptions:
            for clause in group.clauses:
                positive = group in chosen.groups and not clause.negated
                has_mail = partial(self._has_mail, group if positive else Group(), scope)
                passed_over += yield from self._lookup.identify(clause, scope, strict, has_mail)
        self.evaluator.forget()  # the user may have been asked something, and time has passed
        try:
            return self._found(chosen, home, scope, strict, passed_over)
        except MailError as error:
            if strict or error.prompt not in ("not_indexed", "search_too_wide"):
                raise
        for condition in _conditions(chosen.groups + chosen.exceptions):
            condition.kind = "subject" if condition.kind in TOPICS else condition.kind
        search = self._found(chosen, home, scope, strict, passed_over)
        yield Say("subjects_only")
        return search

    def _found(
        self,
        chosen: Selector,
        home: Sequence[str],
        scope: Sequence[str],
        strict: bool,
        passed_over: list[str],
    ) -> Search:
        for group in chosen.groups + chosen.exceptions:
            passed_over = passed_over + self._settle_words(group, scope, strict)
            for clause in group.clauses:
                self.evaluator.settle_and(clause, scope)
        search = self._run(chosen, home)
        if strict and search.refs:
            self._check_each_is_found(search)
        search.passed_over = passed_over
        if not search.refs and all(g.clauses and not _folders(g, ()) for g in chosen.groups):
            with suppress(MailError):  # it is only a hint
                search.elsewhere = self._elsewhere(chosen, home)
        return search

    def _run(self, chosen: Selector, home: Sequence[str]) -> Search:
        listing = self._listing
        counted = any(group.places and not group.clauses for group in chosen.exceptions)
        groups = [
            replace(group, number="them") if counted and not group.clauses else group
            for group in chosen.groups
        ]
        by_group = [self._group(group, home) for group in groups]
        refs = list(dict.fromkeys(each for found in by_group for each in found))
        kept = {each for group in chosen.exceptions for each in self._excepted(group, refs)}
        folders = [f for group in groups if group.clauses for f in _folders(group, home)]
        pointed = [f for f, _ in refs] or (
            listing.search.folders if groups[0].number == "them" else home
        )
        return Search(
            chosen,
            [each for each in refs if each not in kept] if kept else refs,
            tuple(dict.fromkeys(folders or pointed)),
            [[each for each in found if each not in kept] for found in by_group],
        )

    def _group(self, group: Group, home: Sequence[str]) -> list[Ref]:
        listing = self._listing
        shown = listing.search.refs if listing.chosen is None else listing.chosen
        if not group.clauses:
            if group.places:
                return self._placed_in_list(group, home)
            if group.number in ("them", "rest") or group.amount:
                return self.evaluator.present(shown)
            if group.number != "many":
                return [ref(listing.focus)] if listing.focus else []
        refs = self.evaluator.matching(group.clauses, _folders(group, home))
        heard = listing.chosen or (listing.asked_for and listing.search.selector.groups[0].clauses)
        if group.number == "them" and heard and not _folders(group, ()):
            fitting = {*self.evaluator.matching(group.clauses, list({f for f, _ in shown}))}
            among = [each for each in shown if each in fitting]
            # After Anna's mail, "the ones from Tom" can only be others.
            group.among = bool(among) or not group.only("from", "about")
            refs = among if group.among else refs
        return self._placed(group, refs) if group.places and refs else refs

    def _excepted(self, group: Group, refs: list[Ref]) -> list[Ref]:
        """Pick the messages that an exception keeps. Its places count among these."""
        if not (group.clauses or group.places):
            return self._group(group, ())
        fitting = {*self.evaluator.matching(group.clauses, list({folder for folder, _ in refs}))}
        among = [each for each in refs if each in fitting]
        found = self._placed(group, among) if group.places and among else among
        if refs and not found and (group.number == "one" or group.places):
            raise Unable("no_exception")
        return found

    def _placed_in_list(self, group: Group, home: Sequence[str]) -> list[Ref]:
        listing, search = self._listing, self._listing.search
        if all(places.origin in ENDS for places in group.places) and not listing.listed:
            narrowed = len(search.refs) > 1 and search.selector.groups[0].clauses
            return self._placed(
                group,
                self.evaluator.present(search.refs)
                if narrowed
                else self.evaluator.matching([], home),
            )
        return self._placed(group, search.refs)

    def _placed(self, group: Group, refs: list[Ref]) -> list[Ref]:
        listing = self._listing
        if refs == listing.search.refs:
            place, listed = listing.place, listing.listed
        else:
            here = listing.visited and listing.focus and ref(listing.focus)
            place, listed = refs.index(here) if here and here in refs else -1, 0
        indexes = [n for places in group.places for n in places.indexes(len(refs), place, listed)]
        if not all(0 <= index < len(refs) for index in indexes):
            raise Unable("too_few", count=len(refs))
        return [refs[index] for index in dict.fromkeys(indexes)]

    def _has_mail(self, group: Group, scope: Sequence[str], person: Condition) -> bool:
        known = [
            clause
            for clause in group.clauses
            if all(each.addresses or each.kind not in ("from", "to") for each in clause.conditions)
            and not clause.both
        ]
        try:
            return bool(self.evaluator.matching([Clause([person]), *known], scope))
        except MailError:  # the user is then asked who is meant
            return True

    def _settle_words(self, group: Group, scope: Sequence[str], strict: bool) -> list[str]:
        """Mend or drop the words of a topic that no message has, and give those dropped."""
        dropped, fields = list[str](), [narrowed(group.clauses, folder)[0] for folder in scope]
        for condition in (each for each in _conditions([group]) if each.kind in TOPICS):
            found = {
                word: word
                for word in condition.words
                if any(self.evaluator.with_word(word, condition.kind, among) for among in fields)
            }
            missing = [word for word in condition.words if word not in found]
            if strict:
                check_explained(missing if found else ())
                continue
            for word in missing:
                if near := self._lookup.misheard(word, scope[0]):
                    found[word] = near
            if found and missing:
                dropped += [word for word in missing if word not in found]
                condition.words = tuple(found.values())
                condition.name = " ".join(condition.words)
        return dropped

    def _check_each_is_found(self, search: Search) -> None:
        """Refuse a name or topic that fits nothing, under an "or", a "not" or an "except"."""
        chosen = search.selector
        for group in chosen.groups + chosen.exceptions:
            alone = group.only(*TOPICS).values() if chosen.groups == [group] else ()
            for clause in (each for each in group.clauses if each not in alone):
                for condition in (
                    c for c in clause.conditions if c.kind in (*TOPICS, "from", "to")
                ):
                    if not self.evaluator.matching([Clause([condition])], search.folders):
                        raise Unable("fits_nothing", part=condition)
        for group, refs in zip(chosen.groups, search.by_group, strict=True):
            if not refs and not group.several:
                raise Unable("found", count=0, search=replace(search, selector=Selector([group])))

    def _elsewhere(self, chosen: Selector, home: Sequence[str]) -> Search | None:
        sides = {condition.kind for condition in _conditions(chosen.groups)}
        own = () if "to" in sides else (SENT, DRAFTS)
        if not sides & {*TOPICS, "from", "to"}:
            return None
        others = [folder for folder in self._mailbox.folders() if folder not in (*home, *own)]
        search = self._run(chosen, others)
        search.folders = tuple(dict.fromkeys(folder for folder, _ in search.refs))
        return search if search.refs else None


def _conditions(groups: Sequence[Group]) -> Iterator[Condition]:
    return (each for group in groups for clause in group.clauses for each in clause.conditions)


def _folders(group: Group, otherwise: Sequence[str]) -> Sequence[str]:
    """List the folders in which a group's messages may be."""
    for clause in group.clauses:
        named = [each.name for each in clause.conditions if each.kind == "folder"]
        if named and not clause.negated:
            return named if len(named) == len(clause.conditions) else [*otherwise, *named]
    return otherwise
