"""Uptake's errors. Each message gives the bad value, where it was found, and the remedy."""

from collections.abc import Iterable


class UptakeError(Exception):
    """The root of every error that Uptake raises on purpose."""


class InputError(UptakeError, ValueError):
    """An utterance, a transcript or an option can't be used as it is."""


class ModelError(UptakeError):
    """A model is missing, damaged or of another format."""


class BusError(UptakeError):
    """A message is malformed, an actor can't start, or the bus is closed."""


class Overloaded(BusError):
    """A server had no time for the request, and refused it."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Make the error for a name that isn't among the known ones."""
    return InputError(f"unknown {kind} {name!r}; choose from: {', '.join(known)}")
