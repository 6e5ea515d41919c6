"""Plays an LLM behind an API: it waits as long as one would, and then answers from memory.

To use a real one, put its call in `predict`, and drop the sleep.
"""

import random
import time
from collections import Counter, defaultdict

import uptake


class SlowLLM:
    def fit(self, dialogues):
        self.seen = defaultdict(Counter)
        for turn, _ in uptake.turns(dialogues):
            for words in range(4):
                self.seen[tuple(turn.text.lower().split()[:words])][turn.act] += 1

    def predict(self, utterance, history):
        time.sleep(random.lognormvariate(-1.4, 0.4))  # a median of 250 ms, with a long tail
        starts = (tuple(utterance.text.lower().split()[:words]) for words in (3, 2, 1, 0))
        return next(self.seen[start] for start in starts if start in self.seen)
