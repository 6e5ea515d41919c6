import re

import pytest

from uptake.agents import wording
from uptake.agents.features.lexical import LexicalFeatures, family
from uptake.bus.errors import InputError
from uptake.bus.values import Hypothesis, Utterance
from uptake.grammars import families, files
from uptake.grammars.acts import Acts
from uptake.grammars.definitions import FeatureSet
from uptake.grammars.templates import Templates
from uptake.grammars.words import Words

LOADERS = {"hierarchies": Acts.load, "templates": Templates.load, "features": FeatureSet.load}


@pytest.mark.parametrize("path", sorted(files.ROOT.glob("*/*.toml")), ids=lambda path: path.name)
def test_every_bundled_file_loads(path):
    folder = path.parent.name
    assert LOADERS[folder](path.stem) if folder in LOADERS else Words.load(folder).question_words


def test_the_conversation_hierarchy():
    acts = Acts.load("conversation")
    assert len(acts.leaves) == 16
    assert acts.under("question") == ("yes_no_question", "open_question", "repeat_request")
    assert set(acts.under("act")) == set(acts.leaves)


def test_the_listed_families_are_those_that_are_extracted():
    now = Utterance("oh well", nbest=(Hypothesis("oh well"),), state="asking")
    features = LexicalFeatures(None)(now, (Utterance("so", act="a"),))[0].features
    assert set(map(family, features)) == set(families.LEXICAL)


FEATURE = '[[feature]]\nname = "verb"\npattern = "x"\n'


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("hierarchies", 'a = ["b"]\nb = ["a"]', "is a cycle"),
        ("hierarchies", 'a = ["c"]\nb = ["c"]', "'c' is under both 'a' and 'b'"),
        ("hierarchies", 'a = "b"', "'a' must list its children"),
        ("hierarchies", "", "empty"),
        ("templates", 'live = [["cue"], ["cue", "colour"]]', "template 2.*'colour'"),
        ("templates", 'live = [["next"]]', "live template 1.*can't test 'next'"),
        ("templates", "live = [[]]", "template 1.*1 to 6"),
        ("templates", 'live = [["cue"]', "Unclosed array"),
        ("templates", 'life = [["cue"]]', "life"),
        ("features", FEATURE.replace('"x"', '"(x"'), "'verb': bad pattern.*position 0"),
        ("features", FEATURE + "top = 0", "'verb': top must be at least 1"),
        ("features", FEATURE * 2, "'verb' needs a one-word name that isn't in use"),
        ("features", "history = 4\n" + FEATURE, "history must be from 0 to 3"),
        ("features", 'fixed = ["words"]', "fixed names 'words'"),
        ("features", "weights = {noun = 0.5}\n" + FEATURE, "weights: 'noun'"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_entry(tmp_path, kind, text, message):
    path = tmp_path / "mine.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=f"{re.escape(str(path))}.*{message}"):
        LOADERS[kind](path)


@pytest.mark.parametrize("history", [(), (Utterance("So?", "a", "ask"),)])
def test_every_feature_can_be_put_in_words(history):
    features = LexicalFeatures(None)(Utterance("oh well", "b"), history)[0].features
    clauses = [wording.feature(feature) for feature in features]
    assert not [clause for clause in clauses if set(clause) & set("=|^${}")]
    assert ("it follows another speaker's ask" in clauses) == bool(history)
