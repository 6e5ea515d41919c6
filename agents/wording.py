"""Say features and rules in plain words."""

from uptake.agents.features.lexical import family
from uptake.agents.tbl.tagger import Rule
from uptake.grammars.families import WORDING

_QUOTED = ("ngram", "first", "last", "whole", "previous_first", "previous_start", "previous_last")
_CHANGE_AT = {"turn": 0, "exchange": 0, "after": 0}
_CHANGE_AT |= {"reply": 1, "reply_to_ending": 1, "reply_to_earlier": 1}
_PLAIN = {
    "bias=": "before any evidence",
    "change=yes": "the speaker has changed",
    "change=no": "the same speaker goes on",
    "change=start": "it opens the dialogue",
    "punctuation=none": "it has no final punctuation",
    "previous=none": "there is no previous act",
}


def feature(name: str) -> str:
    """Word a feature as a clause."""
    if name in _PLAIN:
        return _PLAIN[name]
    kind = family(name)
    value = name.partition("=")[2] if "=" in name else name
    if kind == "first" and value.endswith("$"):
        kind = "whole"
    if kind in _QUOTED:
        return WORDING[kind].format(f'"{value.strip("^$ ")}"')
    if kind in ("<", ">"):
        return f'an unknown word {"starts" if kind == "<" else "ends"} with "{value}"'
    if kind == "reply" and value.endswith("|start"):
        return f'it opens the dialogue with "{value.removesuffix("|start")}"'
    if kind in WORDING:
        parts = value.split("|")
        if (place := _CHANGE_AT.get(kind)) is not None:
            parts[place] = "another speaker's" if parts[place] == "yes" else "the same speaker's"
        return WORDING[kind].format(*parts)
    defined, _, back = kind.partition("-")
    owner = f"{back} back, the" if back else "its"
    return f"{owner} {defined.replace('_', ' ')} is {value}"


def rule(stated: Rule) -> str:
    """Word a rule as a sentence."""
    if not stated.when:
        return f"to begin with: {stated.act}"
    return f"if {' and '.join(map(feature, stated.when))}: {stated.act}"
