"""Estimate how long an actor will take, from the times of its latest replies."""

from collections import OrderedDict, deque
from collections.abc import Iterable

from uptake.bus.values import Utterance

CACHE_SIZE = 4096
"""How many texts a stage's cache holds, at least."""

_CALL_CHARACTERS = 40  # starting on a text costs about as much as this many characters of it
_FRESH_S = 10.0


class Estimate:
    """A running estimate, which is the median of the latest observations.

    An agent that seems too slow isn't asked, and so can't show that it has recovered. Old
    observations therefore give way to the first guess, which is low.
    """

    def __init__(self, guess: float) -> None:
        self._guess = guess
        self._latest = deque([guess] * 2, maxlen=7)
        self._stale_at = 0.0

    def observe(self, value: float, now: float) -> None:
        """Take in one observation."""
        self._latest.append(value)
        self._stale_at = now + _FRESH_S

    def value(self, now: float) -> float:
        """Give the present estimate."""
        median = sorted(self._latest)[len(self._latest) // 2]
        return median if now < self._stale_at else min(median, self._guess)


class Costs:
    """A model of one actor's time: a round trip, plus a rate for text that it hasn't cached."""

    def __init__(self) -> None:
        self._round_trip = Estimate(2e-4)
        self._rate = Estimate(1e-5)
        self._cached: OrderedDict[str, None] = OrderedDict()  # a mirror of the actor's cache

    def uncached(self, utterances: Iterable[Utterance]) -> int:
        """Measure, in characters, the work that the actor hasn't been sent yet."""
        return sum(
            len(text) + _CALL_CHARACTERS for text in _texts(utterances) - self._cached.keys()
        )

    def sent(self, utterances: Iterable[Utterance]) -> None:
        """Note that the actor will have these cached."""
        for text in _texts(utterances):
            self._cached[text] = None
            self._cached.move_to_end(text)
        while len(self._cached) > CACHE_SIZE:
            self._cached.popitem(last=False)

    def forget(self) -> None:
        """Note that the actor's cache is empty."""
        self._cached.clear()

    def expect(self, work: int, now: float) -> float:
        """Estimate the seconds for a request with this much uncached work."""
        return self._round_trip.value(now) + work * self._rate.value(now)

    def observe(self, work: int, seconds: float, now: float) -> None:
        """Learn from a request that took this long."""
        if work:
            self._rate.observe(max(seconds - self._round_trip.value(now), 0.0) / work, now)
        else:
            self._round_trip.observe(seconds, now)


def _texts(utterances: Iterable[Utterance]) -> set[str]:
    return {each.text for utterance in utterances for each in utterance.nbest or (utterance,)}
