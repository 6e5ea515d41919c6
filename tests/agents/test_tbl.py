import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uptake.agents.features.lexical import LexicalFeatures, family, learn_clusters
from uptake.agents.tbl import conditions, cues
from uptake.agents.tbl.committee import Committee
from uptake.agents.tbl.search import Candidates, RuleList
from uptake.agents.training.examples import Labels, Table
from uptake.agents.training.settings import TblSettings
from uptake.bus.errors import InputError
from uptake.bus.values import Utterance
from uptake.grammars.acts import Acts
from uptake.grammars.words import Words

ACTS = Acts(("x", "y", "z"), {"xy": ("x", "y")})
TEMPLATES = [("ngram",), ("change",), ("ngram", "change"), ("ngram", "ngram")]

utterances = st.builds(
    lambda words, change, act: Utterance("", act=act, features=(*words, f"change={change}")),
    st.lists(st.sampled_from("abcde"), unique=True, max_size=4),
    st.sampled_from(["yes", "no"]),
    st.sampled_from(["x", "y", "z", "xy"]),
)
corpora = st.lists(utterances, min_size=2, max_size=40)


def prepare(corpus):
    table = Table.of(corpus)
    return table, Labels([corpus], ACTS), {n: table.columns([n]) for n in ("ngram", "change")}


def naive(corpus, names, weights, threshold):
    """TBL as the paper states it: try every rule on every utterance, in every pass."""
    candidates = [
        when
        for template in TEMPLATES
        for when in itertools.product(*([n for n in names if family(n) == f] for f in template))
        if template != ("ngram", "ngram") or names.index(when[0]) < names.index(when[1])
    ]

    def apply(tags, when, act):
        return [act if {*when} <= {*u.features} else t for u, t in zip(corpus, tags, strict=True)]

    def score(tags):
        return sum(
            w for u, t, w in zip(corpus, tags, weights, strict=True) if t in ACTS.under(u.act)
        )

    rules = [((), max(ACTS.leaves, key=lambda act: score([act] * len(corpus))))]
    tags = [rules[0][1]] * len(corpus)
    while candidates:
        best = max(itertools.product(candidates, ACTS.leaves), key=lambda r: score(apply(tags, *r)))
        if score(apply(tags, *best)) - score(tags) <= threshold:
            break
        rules.append(best)
        tags = apply(tags, *best)
    return rules, tags


@given(corpora, st.randoms(use_true_random=False), st.sampled_from([0, 1]), st.booleans())
def test_the_exact_learner_picks_the_same_rules_as_a_naive_one(corpus, rng, threshold, boosted):
    table, labels, families = prepare(corpus)
    weights = np.array([rng.choice([1, 2, 4]) if boosted else 1 for _ in corpus])
    support = 1 if boosted else threshold + 1
    learned = RuleList(labels.allowed, weights)
    found = conditions.enumerated(table.best, families, TEMPLATES, support)
    learned.grow(Candidates(found), threshold, math.inf)
    rules = [(tuple(table.names[f] for f in r.features), ACTS.leaves[r.act]) for r in learned.rules]
    tags = [ACTS.leaves[tag] for tag in learned.tags()]
    assert (rules, tags) == naive(corpus, table.names, weights, threshold)


@given(corpora, st.sampled_from(["exact", "monte-carlo"]))
def test_the_compiled_committee_tags_as_its_rule_lists_do(corpus, search):
    table, labels, _ = prepare(corpus)
    settings = TblSettings(committee=3, search=search, redraw=2)
    tagger = Committee(table, labels, TEMPLATES, settings).fit()
    for utterance in corpus:
        assert tagger.ballots(utterance.features) == [
            [rule.act for rule in member if {*rule.when} <= {*utterance.features}][-1]
            for member in tagger.members
        ]
        assert np.isfinite(tagger.scores(utterance, ())).all()


@given(corpora, st.integers(1, 5))
def test_drawn_conditions_match_just_the_utterances_that_have_them(corpus, draws):
    table, _, families = prepare(corpus)
    wrong, rng = np.arange(0, len(corpus), 2), np.random.default_rng(0)
    found = conditions.drawn(table.best, families, TEMPLATES, wrong, draws, rng, 1)
    assert len(found.features) <= draws * len(wrong)
    for features, column in zip(found.features, found.matches.toarray().T, strict=True):
        when = {table.names[feature] for feature in features if feature >= 0}
        assert column.tolist() == [when <= {*utterance.features} for utterance in corpus]
        assert column[wrong].any()


def test_exact_search_refuses_a_template_that_is_too_large(monkeypatch):
    monkeypatch.setattr(conditions, "MAX_MATCHES", 20)
    corpus = [Utterance("", act="x", features=tuple(words)) for words in ("abcd", "bcde", "ae")]
    table, _, families = prepare(corpus)
    with pytest.raises(InputError, match=r"\['ngram', 'ngram'\].*monte-carlo"):
        conditions.enumerated(table.best, families, TEMPLATES, 1)


def select(**options):
    said = [("no way", "x")] * 4 + [("no", "x")] * 4 + [("my way", "y")] * 4 + [("rare", "z")]
    said += [("well", act) for act in "xyz"] * 3
    corpus = [LexicalFeatures(None)(Utterance(text, act=act), ())[0] for text, act in said]
    table, labels, _ = prepare(corpus)
    found = cues.select(table, labels, np.ones(len(corpus)), TblSettings(cue_count=3, **options))
    return {cue.words: cue.entropy for cue in found.values()}


def test_cues_are_frequent_and_low_in_entropy():
    assert select(filtering=False) == {"no": 0, "no way": 0, "my": 0, "my way": 0, "way": 1}
    assert "way" not in select(cue_entropy=0.5)


def test_filtering_drops_a_cue_that_says_no_more_than_its_part():
    assert set(select()) == {"no", "my", "way"}


def test_clustering_covers_dates_numbers_and_names():
    corpus = [[Utterance("We met Maria on the Bridge by the bridge")] * 2]
    features = LexicalFeatures(learn_clusters(corpus, Words.load("en")))
    own = features(Utterance("maria bridge friday third june 42 ten"), ())[0].features[:7]
    assert own[:6] == ("<name>", "bridge", "<weekday>", "<ordinal>", "<month>", "<number>")
