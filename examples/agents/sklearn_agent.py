"""A scikit-learn pipeline: uptake arena CORPUS --agent examples/agents/sklearn_agent.py:Logistic"""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

import uptake


class Logistic:
    def fit(self, dialogues):
        turns = [turn for turn, _ in uptake.turns(dialogues)]
        words = TfidfVectorizer(token_pattern=r"[\w'-]+|[?]", ngram_range=(1, 2))
        self.pipeline = make_pipeline(words, SGDClassifier("log_loss", alpha=1e-5, random_state=0))
        self.pipeline.fit([turn.text for turn in turns], [turn.act for turn in turns])

    def predict(self, utterance, history):
        return dict(
            zip(
                self.pipeline.classes_,
                self.pipeline.predict_proba([utterance.text])[0],
                strict=True,
            )
        )
