"""Open-loop load: requests come when they are due, however late the earlier ones are answered."""

from collections.abc import Callable

import numpy as np

from uptake.agents.learner import Array

_PRECISION = 1.08


def arrivals(rate: float, seconds: float, seed: int = 0) -> Array:
    """Give the times, from 0, of requests that come at random at this rate a second."""
    gaps = np.random.default_rng(seed).exponential(1 / rate, max(int(rate * seconds), 1))
    return gaps.cumsum()


def highest_rate(holds: Callable[[float], bool], start: float, least: float = 5.0) -> float:
    """Find, to within 8%, the highest rate that a trial holds. It is 0 if not even `least` is."""
    low, high, rate = 0.0, np.inf, start
    while rate >= least and high > low * _PRECISION:
        low, high = (rate, high) if holds(rate) else (low, rate)
        rate = 2 * low if high == np.inf else (low * high) ** 0.5 if low else high / 3
    return low
