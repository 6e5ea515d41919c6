"""Uptake tells a voice application what an utterance does, before a deadline."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uptake.agents.examples import turns
    from uptake.agents.settings import NeuralSettings, Settings, TblSettings
    from uptake.arena.run import hold_arena
    from uptake.batch import BatchTagger
    from uptake.bus.errors import BusError, InputError, ModelError, Overloaded, UptakeError
    from uptake.bus.values import Decision, Hypothesis, Utterance, Vote
    from uptake.corpora.corpus import Corpus
    from uptake.dialogue import Dialogue
    from uptake.evaluation import evaluate
    from uptake.mail.assistant import MailAssistant
    from uptake.recognizer import Recognizer
    from uptake.service.client import connect
    from uptake.service.server import Server
    from uptake.simulation.run import simulate
    from uptake.training import cross_validate, train

# Every worker imports this package, so each name is loaded only when it is used.
_HOMES = {
    "agents.settings": ("NeuralSettings", "Settings", "TblSettings"),
    "agents.examples": ("turns",),
    "arena.run": ("hold_arena",),
    "batch": ("BatchTagger",),
    "bus.errors": ("BusError", "InputError", "ModelError", "Overloaded", "UptakeError"),
    "bus.values": ("Decision", "Hypothesis", "Utterance", "Vote"),
    "corpora.corpus": ("Corpus",),
    "dialogue": ("Dialogue",),
    "evaluation": ("evaluate",),
    "mail.assistant": ("MailAssistant",),
    "recognizer": ("Recognizer",),
    "service.client": ("connect",),
    "service.server": ("Server",),
    "simulation.run": ("simulate",),
    "training": ("cross_validate", "train"),
}

__all__ = [
    "BatchTagger",
    "BusError",
    "Corpus",
    "Decision",
    "Dialogue",
    "Hypothesis",
    "InputError",
    "MailAssistant",
    "ModelError",
    "NeuralSettings",
    "Overloaded",
    "Recognizer",
    "Server",
    "Settings",
    "TblSettings",
    "UptakeError",
    "Utterance",
    "Vote",
    "connect",
    "cross_validate",
    "evaluate",
    "hold_arena",
    "simulate",
    "train",
    "turns",
]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"uptake.{module}"), name)
    raise AttributeError(f"module 'uptake' has no attribute {name!r}")
