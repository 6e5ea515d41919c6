"""A spaCy text categoriser."""

import random

import spacy
from spacy.training import Example

import uptake

BAG_OF_WORDS = {
    "@architectures": "spacy.TextCatBOW.v3",
    "exclusive_classes": True,
    "ngram_size": 2,
    "no_output_layer": False,
    "length": 2**16,
}


class TextCat:
    def fit(self, dialogues):
        turns = [turn for turn, _ in uptake.turns(dialogues)]
        acts, self.nlp = sorted({turn.act for turn in turns}), spacy.blank("en")
        self.nlp.add_pipe("textcat", config={"model": BAG_OF_WORDS})
        examples = [
            Example.from_dict(
                self.nlp.make_doc(turn.text), {"cats": {a: a == turn.act for a in acts}}
            )
            for turn in turns
        ]
        optimizer = self.nlp.initialize(lambda: examples)
        optimizer.learn_rate = 0.02
        for epoch in range(3):
            random.Random(epoch).shuffle(examples)
            for batch in spacy.util.minibatch(examples, 64):
                self.nlp.update(batch, sgd=optimizer)

    def predict(self, utterance, history):
        return self.nlp(utterance.text).cats
