"""Stages and agents that go wrong in each way, for the tests and the benchmarks."""

import os
import re
import sys
import threading

from msgspec.structs import replace

from uptake.bus.values import RawVote


def hung(utterance, history):
    threading.Event().wait()


def crashing(utterance, history):
    os._exit(3)


def spinning(utterance, history):
    while True:
        pass


def hogging(utterance, history):
    """Spin in C, holding the GIL."""
    print("hogging", file=sys.stderr, flush=True)
    re.fullmatch("(a+)+b", "a" * 80)


def raising(utterance, history):
    raise RuntimeError("no \udcff")  # as an error about a file's name may hold


def exiting(utterance, history):
    sys.exit(1)


def babbling(utterance, history):
    return {"nod": float("nan")}


class Rooted:
    needs = ("parse", "features")

    def predict(self, utterance, history):
        root = next(token for token in utterance.parse if token.head == 0)
        assert utterance.features
        assert utterance.act is None
        return {"order": 1.0} if root.pos == "VERB" else {"nod": 0.9, "agree": 0.1}


def echo():
    """Make a bus stage that votes with the text, or misbehaves as the text says."""

    def stage(utterance, history):
        if utterance.text.startswith("!"):
            globals()[utterance.text[1:]](utterance, history)
        return RawVote(f"{utterance.text}/{len(history)}".encode())

    return stage


def shout():
    """Make an annotator."""
    return lambda utterance, history: (replace(utterance, text=utterance.text.upper()), history)


def unloadable():
    raise ImportError("no such library")


def stillborn():
    os._exit(1)
