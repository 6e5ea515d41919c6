"""A WSGI application that makes its recognisers as it is imported, as `gunicorn --preload` does."""

import json
import os

import uptake

RECOGNIZERS = {"/own": uptake.Recognizer(), "/served": uptake.connect(os.environ["UPTAKE_SERVER"])}
IN_PARENT = {}


def ask(recognizer):
    dialogue = recognizer.dialogue()
    dialogue.add("Shall I delete it?")
    return dialogue.tag("yeah", deadline_ms=60_000)


def ask_in_parent():
    IN_PARENT.update({path: ask(each).act for path, each in RECOGNIZERS.items()})


def application(environment, start_response):
    decision = ask(RECOGNIZERS[path := environment["PATH_INFO"]])
    start_response("200 OK", [("Content-Type", "application/json")])
    reply = {"act": decision.act, "reason": decision.reason, "in_parent": IN_PARENT[path]}
    return [json.dumps(reply | {"pid": os.getpid()}).encode()]


# So the parent is asked again before each worker that it forks.
os.register_at_fork(before=ask_in_parent)
