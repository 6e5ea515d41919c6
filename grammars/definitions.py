"""Feature files: what Naive Bayes and the tree read, as regular expressions over the FDG view."""

import re
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from uptake.bus.errors import InputError
from uptake.grammars import families, files

MAX_HISTORY = 3
FIXED = ("word_count", "act")


class Definition(Struct, frozen=True, forbid_unknown_fields=True):
    """One feature of a feature file, defined by a regular expression.

    The value is the first match's last group or, with no group, whether there is a match.

    With `top`, only that many of the commonest training values are kept, and the rest are "misc".
    """

    name: str
    pattern: str
    top: int | None = None


class FeatureSet(Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of a feature file.

    `fixed` and `defined` are read from this utterance and from `history` utterances before it.

    `include` adds built-in families for both learners, and `include_tree` for the tree alone.
    `weights` scales what Naive Bayes makes of a family, where it would count evidence twice.
    """

    history: int = 0
    fixed: list[str] = []
    include: list[str] = []
    include_tree: list[str] = []
    weights: dict[str, float] = {}
    defined: list[Definition] = field(default_factory=list, name="feature")

    @classmethod
    def load(
        cls, name: str | Path, history: int | None = None, top: int | None = None
    ) -> "FeatureSet":
        """Read a bundled set or a user's file. `history` and `top` override the file's."""
        path = files.locate("features", name)
        found = files.read(path, cls)
        if history is not None:
            found = replace(found, history=history)
        if top is not None:
            defined = [replace(each, top=top) if each.top else each for each in found.defined]
            found = replace(found, defined=defined)
        try:
            found._check()
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return found

    def _check(self) -> None:
        if not 0 <= self.history <= MAX_HISTORY:
            raise InputError(f"history must be from 0 to {MAX_HISTORY}, not {self.history}")
        if not (self.fixed or self.include or self.defined):
            raise InputError("it defines no feature")
        built_in = [*families.LEXICAL, *families.SYNTACTIC]
        for key, known in (("fixed", FIXED), ("include", built_in), ("include_tree", built_in)):
            for name in getattr(self, key):
                if name not in known:
                    raise InputError(f"{key} names {name!r}; choose from: {', '.join(known)}")
        named = [*self.fixed, *self.include, *(each.name for each in self.defined)]
        for name, weight in self.weights.items():
            if name not in named or not 0 <= weight <= 1:
                raise InputError(f"weights: {name!r} must be a feature here, with a weight up to 1")
        taken = {*families.WORDING, *FIXED}
        for each in self.defined:
            if not each.name.isidentifier() or each.name in taken:
                raise InputError(f"feature {each.name!r} needs a one-word name that isn't in use")
            taken.add(each.name)
            if each.top is not None and each.top < 1:
                raise InputError(f"feature {each.name!r}: top must be at least 1, not {each.top}")
            try:
                re.compile(each.pattern)
            except re.error as error:
                raise InputError(f"feature {each.name!r}: bad pattern: {error}") from None
