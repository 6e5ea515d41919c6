"""Find the places at which a turn, if it stopped there, would plainly be unfinished."""

import random
from collections.abc import Sequence
from itertools import accumulate

from msgspec.structs import replace

from scripts.conversation.turns import ANY_ACT, relabelled, texts_of
from uptake.agents.parser.pipeline import Parser
from uptake.agents.text import spoken
from uptake.bus.values import Token, Utterance

# A word with one of these relations needs its head, and a head needs a dependant with one of those.
_LEANING = ("det", "case", "cc", "mark", "aux", "cop", "nsubj", "expl", "amod", "nmod:poss")
_NEEDED = ("obj", "xcomp", "ccomp")
_COULD_END = ("NOUN", "PROPN", "NUM", "INTJ", "ADV")
_GOING_ON = 0.15  # the share that stop just after a whole sentence, on the first word of another
_CONNECTIVES = ("and", "and", "and", "but", "but", "because", "or", "and um", "but uh", "and then")


def cut_off(turns: Sequence[Utterance], rng: random.Random) -> list[Utterance | None]:
    """Cut each turn at a random such place in one of its segments. One that has none gives None."""
    chosen = [rng.randrange(len(texts_of(each))) for each in turns]
    texts = [texts_of(each)[place] for each, place in zip(turns, chosen, strict=True)]
    parses, cut = Parser("en").parse_many(texts), []
    for each, place, text in zip(turns, chosen, texts, strict=True):
        if rng.random() < _GOING_ON and len(text.split()) > 2 and not text.endswith("?"):
            start = f"{text.rstrip(',.!:;')}{rng.choice(('', ','))} {rng.choice(_CONNECTIVES)}"
            cut.append(_unfinished(each, (*texts_of(each)[:place], start)))
            continue
        if not (places := open_ends(text, parses[text])):
            cut.append(None)
            continue
        start = " ".join(text.split()[: rng.choice(places)]).rstrip(",.?!:;")
        start += rng.choice(("",) * 12 + (" um", " uh"))
        cut.append(_unfinished(each, (*texts_of(each)[:place], start)))
    return cut


def open_ends(text: str, parse: Sequence[Token]) -> list[int]:
    """List the numbers of words after which a sentence is plainly unfinished, by its parse."""
    ends = accumulate(len(token.form) for token in parse)
    token_ending_at = {end: place for place, end in enumerate(ends, 1)}
    letters = accumulate(len(spoken(word).replace(" ", "")) for word in text.split()[:-1])
    return [
        count
        for count, end in enumerate(letters, 1)
        if end in token_ending_at and _is_open(parse, token_ending_at[end])
    ]


def _is_open(parse: Sequence[Token], count: int) -> bool:
    last, heard = parse[count - 1], parse[:count]
    if last.pos in _COULD_END or "PronType=Dem" in last.morph:
        return False
    if count <= 3 and last.pos == "AUX" and last.form.isalpha():  # "yes I would" is an answer
        return False
    if count == 1 and "PronType=Prs" not in last.morph and last.pos not in ("DET", "ADP", "CCONJ"):
        return False
    if last.head > count and last.dep.startswith(_LEANING):
        return True
    if last.pos == "VERB":
        return any(token.head == count and token.dep in _NEEDED for token in parse[count:])
    return last.pos != "PRON" and any(t.head > count and t.dep in _LEANING for t in heard)


def _unfinished(whole: Utterance, parts: tuple[str, ...]) -> Utterance:
    """Label the start of a turn. What it would have gone on to say isn't known."""
    text = " ".join(parts)
    known, size = whole.turn_labels, len(text.split())
    return relabelled(
        replace(whole, text=text, act=ANY_ACT),
        finished=False,
        segments=None,
        answer="none" if known and known.answer == "none" else None,
        takes_floor=True if known and known.takes_floor and size > 2 else None,
        expects_reply=None,
    )
