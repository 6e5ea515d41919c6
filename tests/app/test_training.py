import numpy as np
import pytest
from msgspec.structs import replace

import uptake
from tests.conftest import toy_rows, write_rows
from uptake import Corpus, Settings, Utterance
from uptake.agents.training.trainer import Recipe, Trainer
from uptake.evaluation import metrics

FAST = Settings(agents=("tbl", "linear"))


def acts(model, texts, **options):
    turns = [("", Utterance(text, "AB"[n % 2])) for n, text in enumerate(texts)]
    return [decision.act for decision in uptake.BatchTagger(model, **options).tag(turns)]


def test_every_agent_learns_the_toy_corpus(toy_model, toy_corpus):
    report = uptake.evaluate(toy_model, Corpus(toy_corpus).split("test"))
    assert set(report.agents) == {"tbl", "compact", "bayes", "tree", "tbl-parse"}
    assert min(each.accuracy for each in (report, *report.agents.values())) > 0.8
    assert report.interval[0] <= report.accuracy <= report.interval[1]
    assert report.acts["ask"].f1 == 1


def test_the_same_seed_gives_the_same_model(toy_corpus, tmp_path):
    one, two = (uptake.train(Corpus(toy_corpus), tmp_path / name, FAST) for name in "ab")
    assert one.revision == two.revision


def test_tagging_reads_neither_true_acts_nor_the_future(toy_model, toy_corpus):
    turns = [("", turn) for turn in Corpus(toy_corpus).split("test")[0]]
    tagger = uptake.BatchTagger(toy_model)
    whole = list(tagger.tag(turns))
    assert list(tagger.tag((name, replace(turn, act="ask")) for name, turn in turns)) == whole
    assert list(tagger.tag(turns[:-1])) == whole[:-1]


def test_training_histories_hold_guesses_and_not_the_truth():
    rng = np.random.default_rng(0)
    noise = [
        [Utterance(f"w{rng.integers(200)}", act="xy"[rng.integers(2)]) for _ in range(30)]
        for _ in range(12)
    ]
    noise[0][:0] = [Utterance("w1", act="sys", given=True), Utterance("w2", given=True)]
    heard = Trainer(Recipe(FAST), noise).heard
    pairs = [pair for both in zip(noise, heard, strict=True) for pair in zip(*both, strict=True)]
    assert np.mean([true.act == guess.act for true, guess in pairs]) < 0.62
    assert heard[0][0].act == "sys"
    assert heard[0][1].act in ("x", "y")


def test_offline_tagging_revises_a_tag_in_the_light_of_the_reply(tmp_path):
    rng = np.random.default_rng(0)
    pairs = [
        [("you went", "ask"), ("yes i did", "agree")],
        [("you went", "tell"), ("i see", "nod")],
    ]
    rows = [
        {"dialogue": number, "speaker": speaker, "text": text, "act": act}
        for number in range(300)
        for speaker, (text, act) in zip("AB", pairs[rng.integers(2)], strict=True)
    ]
    settings = Settings(agents=("tbl", "tbl-offline"))
    uptake.train(Corpus(write_rows(tmp_path / "a.jsonl", rows)), tmp_path / "m", settings)
    talks = [["you went", "yes i did"], ["you went", "i see"]]
    assert [acts(tmp_path / "m", talk, offline=True)[0] for talk in talks] == ["ask", "tell"]
    assert len({acts(tmp_path / "m", talk)[0] for talk in talks}) == 1


def test_inner_nodes_teach_and_count_as_right(tmp_path):
    hierarchy = tmp_path / "acts.toml"
    hierarchy.write_text(
        'act = ["ask", "tell", "order", "reply"]\nreply = ["agree", "refuse", "nod"]'
    )
    rows = [row | {"act": "reply"} if row["text"] == "right" else row for row in toy_rows(40)]
    corpus = Corpus(write_rows(tmp_path / "a.jsonl", rows))
    manifest = uptake.train(corpus, tmp_path / "m", Settings(hierarchy=str(hierarchy)))
    assert "reply" not in manifest.acts.leaves
    report = uptake.evaluate(tmp_path / "m", corpus.split("test"))
    assert min(each.accuracy for each in report.agents.values()) > 0.9
    with pytest.raises(uptake.InputError, match=r"line \d+: unknown act 'ask'|unknown act"):
        uptake.train(corpus, tmp_path / "n", Settings(hierarchy="conversation"))


@pytest.mark.parametrize(
    "rows",
    [
        list(toy_rows(3))[:20],
        [{"text": "same", "act": "only"}] * 20,
        [{"text": f"w{n}", "act": f"a{n}"} for n in range(4)],
    ],
    ids=["twenty", "one act", "each act once"],
)
def test_tiny_and_odd_corpora_train_and_score(tmp_path, rows):
    corpus = Corpus(write_rows(tmp_path / "a.jsonl", rows))
    uptake.train(corpus, tmp_path / "m")
    report = uptake.evaluate(tmp_path / "m", corpus.split("all"))
    assert report.n == len(rows)
    assert report.accuracy >= 0.25


def test_cross_validation_scores_each_utterance_once(toy_corpus):
    dialogues = Corpus(toy_corpus).split("all")
    settings = Settings(agents=("bayes", "tree"), features="combined")
    results = uptake.cross_validate(dialogues, settings, count=3)
    assert [len(fold) for fold in results["tree"]] == [160] * 3
    assert np.concatenate(results["bayes"]).mean() > 0.8


def test_a_late_answer_is_wrong(toy_model, toy_corpus):
    dialogues = Corpus(toy_corpus).split("test")
    report = uptake.evaluate(toy_model, dialogues, agents=["tbl"], deadline_ms=0.0001)
    assert (report.on_time, report.accuracy, report.macro_f1) == (0, 0, 0)


def test_intervals_widen_when_a_dialogues_errors_go_together():
    right = np.repeat([1.0, 0.0] * 5, 100)
    clumped = metrics.interval(right, np.repeat(np.arange(10), 100))
    mixed = metrics.interval(right, np.arange(1000))
    assert clumped[0] < 0.3 < 0.45 < mixed[0] < mixed[1] < 0.55 < 0.7 < clumped[1]


def test_calibration_error():
    confidence, right = np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 1])
    assert metrics.calibration_error(confidence, right) == pytest.approx(0.45)


def test_map_task_from_real_files(data, tmp_path):
    corpus = Corpus(data / "maptask")
    scores = uptake.train(corpus, tmp_path, FAST).scores
    assert scores["tbl"] > 0.62
    assert scores["linear"] > 0.67


def test_paths_may_be_strings(toy_corpus, tmp_path):
    corpus, out = uptake.Corpus(str(toy_corpus)), str(tmp_path / "model")
    uptake.train(corpus, out, uptake.Settings(agents=("tbl",)))
    assert corpus == uptake.Corpus(toy_corpus)
    assert (tmp_path / "model" / "manifest.json").exists()
