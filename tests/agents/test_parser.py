import re

import pytest

from uptake.agents.features import syntax
from uptake.agents.features.lexical import LexicalFeatures
from uptake.agents.features.parsed import ParseFeatures
from uptake.agents.parser import fdg
from uptake.agents.parser.pipeline import BUNDLED, Parser, _tokens, load
from uptake.bus.errors import ModelError
from uptake.bus.values import Utterance
from uptake.grammars.definitions import FeatureSet
from uptake.grammars.words import Words


@pytest.mark.parametrize(
    ("language", "text", "verb", "thing"),
    [
        ("en", "delete message", "delete", "message"),
        ("en", "reply to anna", "reply", "anna"),
        ("en", "open mail from bob", "open", "mail"),
        ("en", "Uh, read the next email.", "read", "email"),
        ("en", "book table", "book", "table"),
        ("en", "call mom", "call", "mom"),
        ("en", "list messages", "list", "messages"),
        ("en", "please close window", "close", "window"),
        ("fi", "poista viesti", "poistaa", "viesti"),
        ("fi", "lue seuraava viesti", "lukea", "viesti"),
        ("sv", "radera meddelandet", "radera", "meddelandet"),
        ("sv", "svara anna", "svara", "anna"),
    ],
)
def test_bare_commands_have_a_verb_and_an_object(language, text, verb, thing):
    parse = Parser(language).parse(text)
    main = parse[fdg.main_word(parse) - 1]
    assert (main.lemma, main.pos) == (verb, "VERB")
    assert fdg.main_object(parse)
    assert parse[fdg.main_object(parse) - 1].form == thing


def test_the_view_is_in_the_style_of_fdg():
    assert fdg.view(Parser("en").parse("check any outstanding messages")).splitlines() == [
        "1\tcheck\tcheck\tmain:>0\t@+FMAINV %VA V IMP",
        "2\tany\tany\tdet:>4\t@DN> %>N DET",
        "3\toutstanding\toutstanding\tattr:>4\t@A> %>N A",
        "4\tmessages\tmessage\tobj:>1\t@OBJ %NH N PL",
    ]


@pytest.mark.parametrize(
    ("language", "text", "surface", "subject"),
    [
        ("en", "can you hear me", "yes_no_question", "hearer"),
        ("en", "well i think so", "declarative", "speaker"),
        ("en", "where did they go", "wh_question", "others"),
        ("en", "send the report", "imperative", "none"),
        ("en", "the train is late", "declarative", "noun"),
        ("en", "uh-huh", "interjection", "none"),
        ("en", "", "interjection", "none"),
        ("fi", "kuuletko minua", "yes_no_question", "none"),
        ("sv", "hör du mig", "yes_no_question", "hearer"),
    ],
)
def test_surface_act_and_subject_type(language, text, surface, subject):
    parse, words = Parser(language).parse(text), Words.load(language)
    assert (syntax.surface_act(parse, words), syntax.subject_type(parse, words)) == (
        surface,
        subject,
    )


def test_defined_features_have_a_top_n_a_misc_and_a_history():
    parser, words = Parser("en", history=2), Words.load("en")
    definitions = FeatureSet.load("lexical", history=2, top=1)
    texts = ["read the message", "read my mail", "delete the message", "hello"]
    uncapped = ParseFeatures(LexicalFeatures(None), definitions, words, {})
    kept = uncapped.commonest(map(parser.parse, texts))
    assert kept == {"first_word": ["read"], "main_word": ["read"], "object_word": ["message"]}
    extract = ParseFeatures(LexicalFeatures(None), definitions, words, kept)
    found = extract(*parser(Utterance("send the message"), (Utterance("read"),)))[0].features
    assert {
        "main_word=misc",
        "object_word=message",
        "main_word-1=read",
        "object_word-1=none",
        "main_word-2=none",
    } <= set(found)


def test_cold_equals_warm_and_no_word_is_kept():
    texts = [f"please send the zorblat{n} report to anna by friday" for n in range(30)]
    warm, strings = Parser("en"), load("en").vocab.strings
    warm.warm([Utterance(text) for text in texts])
    assert [warm.parse(text) for text in texts] == [Parser("en").parse(text) for text in texts]
    assert not any("zorblat" in string for string in strings)


def test_any_pipeline_can_be_named_by_its_folder():
    assert Parser(str(BUNDLED / "sv")).parse("svara anna") == Parser("sv").parse("svara anna")
    with pytest.raises(ModelError, match=re.escape("'xx_nowhere'; name an installed")):
        Parser("xx_nowhere")


def test_clearnlp_labels_are_read_as_universal_dependencies():
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    doc = Doc(
        Vocab(),
        words=["reply", "to", "anna"],
        pos=["VERB", "ADP", "PROPN"],
        heads=[0, 0, 1],
        deps=["ROOT", "prep", "pobj"],
    )
    assert [(t.head, t.dep) for t in _tokens(doc)] == [(0, "root"), (3, "case"), (1, "obl")]
