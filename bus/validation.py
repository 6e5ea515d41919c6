"""Check what callers pass in, and turn it into the plain values that can travel on the bus.

Each function raises InputError for a bad value. numpy's numbers and subclasses of str are accepted,
since speech recognisers' libraries return them.
"""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from msgspec.structs import replace

from uptake.bus.errors import InputError
from uptake.bus.values import MAX_CHARACTERS, Hypothesis, Thresholds, Utterance

DEADLINE_MS, MAX_DEADLINE_MS = 20.0, 3_600_000
MAX_HYPOTHESES = 50

NBest = Iterable[Hypothesis | Mapping[str, Any] | tuple[str, float]]

_KEPT_HYPOTHESES, _LEAST_OF_BEST = 5, 0.05
_NBEST_FORM = 'nbest must list (text, score) pairs, or mappings with "text" and "score"'


def checked_utterance(utterance: Utterance) -> Utterance:
    """Check an utterance that is about to be tagged, and rank its n-best list.

    The best hypothesis replaces the text. The act is dropped unless it is given, and so are any
    features, parse and turn labels, so that no agent sees a label.
    """
    text, state, nbest = checked_text(utterance.text), utterance.state, utterance.nbest
    act = utterance.act if utterance.given and not utterance.guessed else None
    nbest = () if nbest is None or (type(nbest) is tuple and not nbest) else ranked(nbest)
    return Utterance(
        nbest[0].text if nbest else text,
        checked_text(utterance.speaker, "the speaker"),
        None if act is None else checked_text(act, "the act") or None,
        bool(utterance.given),
        nbest,
        None if state is None else checked_text(state, "the state"),
        bool(utterance.system_speaking),
        (),
        (),
        bool(utterance.interim),
    )


def checked_turn(turn: Utterance) -> Utterance:
    """Check an earlier turn of a dialogue, which keeps its act."""
    checked = checked_utterance(replace(turn, given=True, guessed=False))
    return replace(checked, given=bool(turn.given), guessed=bool(turn.guessed))


def checked_text(text: object, what: str = "the utterance") -> str:
    """Check that this is valid Unicode within the length limit, and give it as a plain str."""
    if type(text) is not str:
        if not isinstance(text, str):
            raise InputError(f"{what} must be a string, not {type(text).__name__}")
        text = str.__str__(text)  # a subclass's own __str__ may give something else, as Enum's does
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{what} has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}; split it up"
        )
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            place = error.start + 1
            raise InputError(f"{what} is not valid Unicode at character {place}") from None
    return text


def ranked(listed: object) -> tuple[Hypothesis, ...]:
    """Check an n-best list, and sort it best first.

    Only the few hypotheses that could sway an answer are kept, since each costs as much as the
    best.
    """
    if isinstance(listed, str | bytes | Mapping) or not isinstance(listed, Iterable):
        raise InputError(f"{_NBEST_FORM}, not {listed!r:.60}")
    entries = list(listed)
    if len(entries) > MAX_HYPOTHESES:
        raise InputError(f"nbest has {len(entries)} hypotheses and the limit is {MAX_HYPOTHESES}")
    nbest = sorted(map(_hypothesis, entries), key=lambda hypothesis: -hypothesis.score)
    return tuple(h for h in nbest[:_KEPT_HYPOTHESES] if h.score >= _LEAST_OF_BEST * nbest[0].score)


def _hypothesis(entry: object) -> Hypothesis:
    if isinstance(entry, Hypothesis):
        text, score = entry.text, entry.score
    elif isinstance(entry, tuple | list) and len(entry) == 2:
        text, score = entry
    elif isinstance(entry, Mapping) and "text" in entry:
        text, score = entry["text"], _score_in(entry)
    else:
        raise InputError(f"{_NBEST_FORM}, not {entry!r:.60}")
    text = checked_text(text, "a hypothesis")
    if not 0 <= (weight := _number(score)) < math.inf:
        raise InputError(
            f"the hypothesis {text[:40]!r} has the score {score!r:.40}; "
            "scores are weights from 0 up, so take the exponent of a log probability"
        )
    return Hypothesis(text, weight)


def _score_in(entry: Mapping[Any, Any]) -> Any:
    """Find a mapping's score. Any other key might be the score, so it can't be passed over."""
    for key in ("score", "confidence"):
        if key in entry:
            return entry[key]
    if other := next((key for key in entry if key != "text"), None):
        raise InputError(f'a hypothesis has {other!r:.40} and no "score"; give it a "score"')
    return 1.0


def checked_deadline(deadline_ms: object, offline: bool = False) -> float:
    """Check a deadline in milliseconds, and give it as a float."""
    if offline:
        raise InputError("offline tagging reads ahead, so it can't run against a deadline")
    if not 0 < (milliseconds := _number(deadline_ms)) <= MAX_DEADLINE_MS:
        raise InputError(
            f"the deadline must be above 0 and at most {MAX_DEADLINE_MS:,} ms, not {deadline_ms!r}"
        )
    return milliseconds


def checked_thresholds(floor: object, reply: object) -> Thresholds:
    """Check the two thresholds of the turn decisions."""
    return Thresholds(_number(floor), _number(reply))


def _number(value: object) -> float:
    """Give a real number as a float, and anything else as NaN, which is in no range."""
    if type(value) is float:
        return value
    if isinstance(value, bool) or not isinstance(value, int | Real):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.inf
