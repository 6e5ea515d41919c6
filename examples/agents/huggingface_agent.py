"""A Hugging Face encoder, frozen, under a logistic regression. It needs torch and transformers."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

import uptake

NAME = "sentence-transformers/all-MiniLM-L6-v2"


class MiniLM:
    def __init__(self):
        self.tokenizer, self.encoder = (
            AutoTokenizer.from_pretrained(NAME),
            AutoModel.from_pretrained(NAME),
        )

    def fit(self, dialogues):
        turns = sorted(
            [turn for turn, _ in uptake.turns(dialogues)][:20_000], key=lambda t: len(t.text)
        )
        batches = [[turn.text for turn in turns[n : n + 64]] for n in range(0, len(turns), 64)]
        vectors = np.vstack([self.encode(batch) for batch in batches])
        self.head = LogisticRegression(max_iter=300).fit(vectors, [turn.act for turn in turns])

    def predict(self, utterance, history):
        return dict(
            zip(
                self.head.classes_,
                self.head.predict_proba(self.encode([utterance.text]))[0],
                strict=True,
            )
        )

    def encode(self, texts):
        tokens = self.tokenizer(
            texts, padding=True, truncation=True, max_length=64, return_tensors="pt"
        )
        with torch.inference_mode():
            mask = tokens.attention_mask[..., None]
            return ((self.encoder(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1)).numpy()
