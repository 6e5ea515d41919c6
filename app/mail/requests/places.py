"""Work out the places in a list that a request names, from the lexicon's values for its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from uptake.grammars.lexicon import ORDINAL, Lexicon
from uptake.mail.requests.request import Request

ENDS = ("newest", "oldest", "last")
NEIGHBOURS = ("next", "previous", "other")
VALUES = (*ENDS, *NEIGHBOURS, "number", "through", "and", "both")


@dataclass(frozen=True)
class Places:
    """The places from `first` to `last`, counted from 1 at an `origin`.

    The origin is one of the ENDS or NEIGHBOURS, or "top" for the list as it stands.
    """

    origin: str
    first: int
    last: int

    def indexes(self, length: int, place: int, listed: int) -> list[int]:
        """Count in a list of this length, where the user is at `place` and has heard `listed`.

        "The last" is the last that was listed or, if none was, the newest.
        """
        steps = range(self.first - 1, self.last)
        if self.origin == "other":
            return [0 if place == 1 else 1]
        if self.origin in ("top", "newest") or (self.origin == "last" and not listed):
            return list(steps)
        if self.origin == "next":
            return [place + 1 + step for step in steps]
        end = {"oldest": length, "last": listed, "previous": place}[self.origin]
        return sorted(end - 1 - step for step in steps)


def read(values: Sequence[str], several: bool) -> tuple[list[Places], int | None]:
    """Read the places, or else how many messages there should be, as in "the two from Tom".

    `several` says that the request speaks of several messages. Raises ValueError.
    """
    if "both" in values:  # "both of Tom's", or "both the first and the third"
        others = [value for value in values if value != "both"]
        return read(others, several) if others else ([], 2)
    if several and len(values) == 1 and values[0].isdigit():
        return [], int(values[0])
    runs = [list(run) for joins, run in groupby(values, "and".__eq__) if not joins]
    return [each for run in runs for each in _places(run)], None


def means_all(answer: Request, lexicon: Lexicon) -> bool:
    """Say whether the answer to "which one?" is "both" or "all of them"."""
    values = lexicon.values("places", answer.words("place"), numbers=True)
    several = answer.has("them", "many") or values == ["both"]
    plain = not answer.left_over(frozenset(("them", "many", "place")))
    return (
        several and plain and values is not None and all(v == "both" or v.isdigit() for v in values)
    )


def chosen_places(answer: Request, lexicon: Lexicon, count: int) -> list[int]:
    """Read the answer to "which one?" as places among some options, or else give none."""
    try:
        named = read(lexicon.values("places", answer.words("place"), True) or [], False)[0]
    except ValueError:
        return []
    indexes = [index for each in named for index in each.indexes(count, -1, count)]
    return indexes if all(0 <= index < count for index in indexes) else []


def _places(values: list[str]) -> list[Places]:
    numbered = "number" in values
    origins = [value for value in dict.fromkeys(values) if value in (*ENDS, *NEIGHBOURS)]
    if "last" in origins and len(origins) > 1:  # "the very last, oldest one"
        origins.remove("last")
    figures = [value for value in values if value not in VALUES]
    numbers = [int(value.lstrip(ORDINAL)) for value in figures]
    counts = [int(value) for value in figures if value.isdigit()]
    if len(origins) > 1 or 0 in numbers or (origins == ["other"] and numbers):
        raise ValueError(f"{values} names no place")
    origin = origins[0] if origins else "top"
    if "through" in values:
        if len(numbers) != 2 or origins or numbers[0] > numbers[1]:
            raise ValueError(f"{values} is no range")
        return [Places(origin, *numbers)]
    from_top = not origins and len(figures) == 2 and f"{ORDINAL}1" in figures
    if len(counts) == 1 and not numbered and (from_top or (origins and len(figures) == 1)):
        return [Places(origin, 1, counts[0])]  # "the first three", "the two oldest"
    if (origins and len(numbers) > 1) or 0 < len(counts) < len(numbers):
        raise ValueError(f"{values} names no place")
    return [Places(origin, number, number) for number in numbers or [1] * len(origins)]
