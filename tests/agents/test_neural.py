import pytest

import uptake
from tests.conftest import labelled_rows, toy_rows, write_rows
from uptake.agents.learner import softmax
from uptake.agents.neural.agent import Neural
from uptake.bus.values import HISTORY, Hypothesis, Utterance
from uptake.recognition import catalogue


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A tiny untrained BERT, so that the test downloads nothing."""
    pytest.importorskip("torch").set_num_threads(1)  # beside other tests, more threads only spin
    transformers = pytest.importorskip("transformers")
    transformers.set_seed(0)
    folder = tmp_path_factory.mktemp("encoder")
    words = sorted({w for row in toy_rows(20) for w in row["text"].lower().strip(".?").split()})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "?", *words]
    transformers.BertTokenizer({w: n for n, w in enumerate(vocabulary)}).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def test_it_learns_context_exports_and_can_be_taken_over(encoder, toy_corpus, tmp_path):
    corpus, neural = uptake.Corpus(toy_corpus), uptake.NeuralSettings(encoder, epochs=12)
    uptake.train(corpus, tmp_path / "a", uptake.Settings(agents=("neural",), neural=neural))
    manifest = uptake.train(
        corpus, tmp_path / "b", uptake.Settings(agents=("linear",)), neural_from=tmp_path / "a"
    )
    assert manifest.agents == ("linear", "neural")
    tagger = uptake.BatchTagger(tmp_path / "b", agents=["neural"])
    for before, act in (("Is the door ready?", "agree"), ("The door is here.", "nod")):
        turns = [("", Utterance(before, "A")), ("", Utterance("yeah", "B"))]
        assert list(tagger.tag(turns))[-1].act == act


@pytest.mark.parametrize("agent", ["compact", "neural"])
def test_a_network_learns_the_turn_labels_that_a_corpus_has(agent, encoder, tmp_path):
    corpus = uptake.Corpus(write_rows(tmp_path / "turns.jsonl", labelled_rows(60)))
    neural = uptake.NeuralSettings(encoder, epochs=15, learning_rate=3e-3, twice=False)
    compact = uptake.CompactSettings(teachers=0, channels=32)
    uptake.train(corpus, tmp_path / "m", uptake.Settings((agent,), neural=neural, compact=compact))
    said = ["Do you need a light?", "no thanks Open the door.", "Open the"]
    turns = [("", Utterance(text, "AB"[place % 2])) for place, text in enumerate(said)]
    asked, refused, begun = uptake.BatchTagger(tmp_path / "m").tag(turns)
    assert (asked.answer, asked.answer_confidence, asked.finished) == (None, None, True)
    assert (refused.answer, begun.finished, begun.takes_floor) == ("no", False, None)
    assert [(each.text, each.act) for each in asked.segments] == [(said[0], "ask")]
    assert [each.text for each in refused.segments] == ["no thanks", "Open the door."]


def fresh():
    model = catalogue.find("conversation")
    return Neural.load(model.files.under("neural/"), model.acts.leaves)


HEARD = tuple(
    Utterance(f"that makes {n} of them", "ab"[n % 2], "statement") for n in range(HISTORY)
)
NOW = Utterance("right", "a")


def test_cold_equals_warm():
    warm = fresh()
    warm.warm([Utterance("something else entirely"), NOW, *HEARD[::-1]])
    assert warm(NOW, HEARD) == fresh()(NOW, HEARD)


def test_it_reads_neither_acts_nor_names():
    agent = fresh()
    disguised = tuple(Utterance(t.text, t.speaker.upper() * 2, "command") for t in HEARD)
    assert agent(Utterance("right", "AA"), disguised) == agent(NOW, HEARD)
    assert agent(Utterance("right", "b"), HEARD) != agent(NOW, HEARD)


def test_hypotheses_count_by_their_scores():
    def thanks(score):
        nbest = (Hypothesis("tank crew", 1 - score), Hypothesis("thank you", score))
        agent = fresh()
        shares = softmax(agent.scores(Utterance("tank crew", nbest=nbest), ()))
        return shares[agent.acts.index("thanks")]

    assert thanks(0.0) < thanks(0.3) < thanks(0.5)
