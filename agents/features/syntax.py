"""Surface speech act and subject type, which Samuel et al. proposed but didn't build."""

from collections.abc import Sequence

from uptake.agents.parser.fdg import main_word
from uptake.bus.values import Token
from uptake.grammars.words import Words

_PRELUDE = ("discourse", "cc", "vocative", "case", "punct")


def surface_act(parse: Sequence[Token], words: Words) -> str:
    """Classify the main clause by its form, whatever it is used to do."""
    main = main_word(parse)
    if all(token.pos in ("INTJ", "PUNCT") for token in parse):
        return "interjection"
    head, subject = parse[main - 1], _subject(parse)
    opening = next((token for token in parse if token.dep not in _PRELUDE), head)
    if opening.form in words.question_words and opening.dep != "mark":
        return "wh_question"
    if opening.pos in ("VERB", "AUX") and opening.form.endswith(tuple(words.question_particles)):
        return "yes_no_question"
    if not subject:
        if head.pos == "VERB" and ("Mood=Imp" in head.morph or "VerbForm=Inf" in head.morph):
            return "imperative"
        return "declarative" if "VerbForm=Fin" in head.morph else "fragment"
    before = (token for token in parse[: subject - 1] if token.dep not in _PRELUDE)
    first = next((token for token in before if token.pos != "ADV"), None)
    inverted = first and first.pos in ("VERB", "AUX") and (first is head or first.head == main)
    # After a fronted adverb, inversion is only Swedish word order, unless an auxiliary does it.
    if first and inverted and (first is opening or first.pos == "AUX"):
        return "yes_no_question"
    return "declarative"


def subject_type(parse: Sequence[Token], words: Words) -> str:
    """Say who or what the main clause is about."""
    if not (place := _subject(parse)):
        return "none"
    subject = parse[place - 1]
    if subject.form in words.question_words:
        return "wh"
    listed = (kind for kind, forms in words.subjects.items() if subject.form in forms)
    return next(listed, "name" if subject.pos == "PROPN" else "noun")


def _subject(parse: Sequence[Token]) -> int:
    main = main_word(parse)
    subjects = (
        place
        for place, token in enumerate(parse, 1)
        if token.head == main and token.dep.startswith(("nsubj", "expl"))
    )
    return next(subjects, 0)
