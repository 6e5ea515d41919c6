"""Measure one Recognizer in this fresh process, for scripts.benchmarks.speed.

The argument is its options, and standard input has texts for it to tag, both as JSON. It prints the
seconds to import Uptake and get ready, and the megabytes before and after the texts.
"""

import json
import sys
from time import perf_counter

import psutil


def megabytes() -> float:
    """Add up the resident memory of this process and its workers, shared pages included."""
    own = psutil.Process()
    return sum(each.memory_info().rss for each in (own, *own.children())) / 1e6


if __name__ == "__main__":
    start = perf_counter()
    import uptake

    with uptake.Recognizer(**json.loads(sys.argv[1])) as recognizer:
        seconds, fresh, dialogue = perf_counter() - start, megabytes(), recognizer.dialogue()
        for text in json.load(sys.stdin):
            dialogue.tag(text)
        print(json.dumps([seconds, fresh, megabytes()]))
