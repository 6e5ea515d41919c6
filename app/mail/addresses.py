"""E-mail addresses: which ones mail can be sent to, and how a spoken one is written down."""

import re

from uptake.grammars.language import Spelling

LONGEST = 254
_ADDRESS = re.compile(r"[a-z0-9_+'=-]+(\.[a-z0-9_+'=-]+)*@([a-z0-9-]+\.)+[a-z]{2,}", re.IGNORECASE)


def is_address(text: str) -> bool:
    """Say whether mail can be sent to this as it stands."""
    return len(text) <= LONGEST and text.isascii() and bool(_ADDRESS.fullmatch(text))


def spelled(text: str, spelling: Spelling) -> str:
    """Write down an address, or part of one, from words like "b as in bravo o b at x dot org"."""
    text = " ".join(re.findall(r"[\w'-]+(?:[.@+][\w'-]+)*|[@+]", text.lower()))
    for rewrite in spelling.rewrites:
        text = re.sub(*rewrite, text)
    letters = {name: letter for letter, names in spelling.letters.items() for name in names.split()}
    said = text.split()
    single = [False, *(len(word) == 1 or word in letters for word in said), False]
    return "".join(
        letters[word]
        if word in letters and (single[place] or single[place + 2] or len(said) == 1)
        else spelling.symbols.get(word, word)
        for place, word in enumerate(said)
    )
