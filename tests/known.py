"""Entrants whose delays and accuracies on the toy corpus are known."""

import itertools
import os
import time

import uptake

_calls = itertools.count(1)


def truth(utterance, history):
    text = utterance.text.lower()
    if text == "yeah":
        asked = history and history[-1].text.lower().startswith(("is", "do"))
        return "agree" if asked else "nod"
    return {
        "is": "ask",
        "do": "ask",
        "no": "refuse",
        "the": "tell",
        "open": "order",
        "right": "nod",
    }[text.split()[0]]


def prompt(utterance, history):
    return {truth(utterance, history): 1.0}


def tardy(utterance, history):
    time.sleep(0.012)
    return {truth(utterance, history): 1.0}


def stalling(utterance, history):
    """Always says "ask", and now and then takes its time."""
    time.sleep(0.15 if next(_calls) % 25 == 0 else 0)
    return {"ask": 0.999, "tell": 0.001}


def peeking(utterance, history):
    assert utterance.act is None
    return {"tell": 1.0}


def flaky(utterance, history):
    if next(_calls) == 45:
        os._exit(1)
    return {truth(utterance, history): 1.0}


class Learner:
    needs = "features"

    def fit(self, dialogues):
        self.acts = {self.key(turn): turn.act for turn, _ in uptake.turns(dialogues)}

    def predict(self, utterance, history):
        return {self.acts.get(self.key(utterance), "nod"): 1.0}

    def key(self, utterance):
        return next(feature for feature in utterance.features if feature.startswith("^"))


class Unfit:
    def fit(self, dialogues):
        raise MemoryError("too big")

    def predict(self, utterance, history):
        return {}


def thorough(utterance, history):
    finished = {"finished": {"yes": 3, "no": 1}}
    return uptake.Prediction({truth(utterance, history): 1.0}, {"thing": "door"}, finished)


def choosy(utterance, history):
    """Knows only questions, and abstains on the rest."""
    return {"ask": 1.0} if utterance.text.endswith("?") else None


def mute(utterance, history):
    return None
