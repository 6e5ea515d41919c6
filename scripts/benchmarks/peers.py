"""The classifiers that Uptake is compared with. They see the same past that it does."""

import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from uptake.agents.learner import Dialogues
from uptake.agents.training.examples import turns
from uptake.bus.values import History, Utterance

Peer = Callable[[Utterance, History], str]

_TOKEN = re.compile(r"[\w'-]+|[?!.,]")


def with_context(utterance: Utterance, history: History) -> str:
    """Write the words, the change of speaker, and the edges or given act of the turn before."""
    tokens = ["<s>", *_TOKEN.findall(utterance.text.lower()), "</u>"]
    if history:
        last = history[-1]
        before = _TOKEN.findall(last.text.lower())
        tokens.append("_same" if last.speaker == utterance.speaker else "_other")
        tokens += [f"_start_{t}" for t in before[:2]] + [f"_end_{t}" for t in before[-2:]]
        if last.given:
            tokens.append(f"_act_{last.act}")
    return " ".join(tokens)


def right(peer: Peer, dialogues: Dialogues) -> np.ndarray:
    """Say which of a peer's answers are right."""
    return np.array([peer(turn, history) == turn.act for turn, history in turns(dialogues)])


def fasttext_peer(train: Dialogues, val: Dialogues, epochs: Sequence[int] = (3, 6, 12)) -> Peer:
    """Train fastText on words, bigrams and context, with the number of epochs chosen on val."""
    import fasttext

    lines = [f"__label__{turn.act} {with_context(turn, past)}\n" for turn, past in turns(train)]
    np.random.default_rng(0).shuffle(lines)

    def fit(path: Path, count: int) -> Peer:
        options = {"dim": 50, "lr": 0.2, "wordNgrams": 2, "bucket": 500_000, "verbose": 0}
        predict = fasttext.train_supervised(str(path), epoch=count, thread=1, **options).f.predict
        return lambda *turn: predict(with_context(*turn) + "\n", 1, 0.0, "strict")[0][1][9:]

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "train.txt")).write_text("".join(lines), "utf-8")
        return max((fit(path, count) for count in epochs), key=lambda peer: right(peer, val).mean())


def svm_peer(train: Dialogues, _: Dialogues) -> Peer:
    """Train a linear SVM on TF-IDF of the same words, bigrams and context."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    table = words.fit_transform(with_context(*turn) for turn in turns(train))
    svm = LinearSVC(C=0.3, random_state=0).fit(table, [turn.act for turn, _ in turns(train)])
    svm.coef_ = np.asfortranarray(svm.coef_)  # or every call would copy it
    return lambda *turn: svm.predict(words.transform([with_context(*turn)]))[0]


def distilbert_peer() -> Peer:
    """Run DistilBERT in torch on one thread, for its time alone: its head is untrained."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)
    name = "distilbert/distilbert-base-uncased"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, num_labels=41)

    @torch.inference_mode()
    def peer(utterance: Utterance, _: History) -> str:
        return str(model(**tokenizer(utterance.text, return_tensors="pt")).logits.argmax())

    return peer
