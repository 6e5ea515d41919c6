"""fastText on the words and the edges of the turn before. pip install fasttext-numpy2-wheel"""

import random
import re
import tempfile
from pathlib import Path

import fasttext

import uptake


def line(utterance, history):
    words = ["<s>", *re.findall(r"[\w'-]+|[?!.,]", utterance.text.lower()), "</u>"]
    for last in history[-1:]:
        before = re.findall(r"[\w'-]+|[?!.,]", last.text.lower())
        words += [f"_same_{last.speaker == utterance.speaker}", f"_given_{last.given and last.act}"]
        words += [f"_start_{w}" for w in before[:2]] + [f"_end_{w}" for w in before[-2:]]
    return " ".join(words) + "\n"


class FastText:
    def fit(self, dialogues):
        turns = list(uptake.turns(dialogues))
        random.Random(0).shuffle(turns)
        self.acts = sorted({turn.act for turn, _ in turns})
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(
                f"__label__{self.acts.index(t.act)} {line(t, past)}" for t, past in turns
            )
            file.flush()
            epochs = max(4, 200_000 // len(turns))
            options = {"dim": 50, "lr": 0.2, "wordNgrams": 2, "bucket": 500_000, "thread": 1}
            self.model = fasttext.train_supervised(file.name, epoch=epochs, verbose=0, **options)

    def predict(self, utterance, history):
        found = self.model.f.predict(line(utterance, history), -1, 0.0, "strict")
        return {self.acts[int(label.removeprefix("__label__"))]: share for share, label in found}

    # A fitted agent is pickled to reach its worker, and a fastText model can only go by a file.
    def __getstate__(self):
        with tempfile.NamedTemporaryFile() as file:
            self.model.save_model(file.name)
            return self.acts, Path(file.name).read_bytes()

    def __setstate__(self, state):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(state[1])
            self.acts, self.model = state[0], fasttext.load_model(file.name)
