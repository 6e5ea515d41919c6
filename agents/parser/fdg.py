"""A parse as Conexor's FDG would print it, which is what Black et al. wrote features against.

One line a word, in tab-separated columns: position, form, base form, `relation:>head`, and tags.
The tags are the function (@), the surface syntax (%) and the morphology.
"""

from collections.abc import Sequence

from uptake.bus.values import Token

_RELATIONS = {"nsubj": "subj", "csubj": "subj", "iobj": "dat", "amod": "attr", "compound": "attr"}
_RELATIONS |= {"nummod": "qn", "nmod": "mod", "aux": "v-ch", "aux:pass": "v-ch", "mark": "pm"}
_RELATIONS |= {"compound:prt": "phr", "xcomp": "comp", "ccomp": "comp", "advmod": "ad"}
_FUNCTIONS = {"subj": "@SUBJ", "obj": "@OBJ", "dat": "@I-OBJ", "det": "@DN>", "attr": "@A>"}
_FUNCTIONS |= {"qn": "@QN>", "mod": "@<NOM", "obl": "@ADVL", "ad": "@ADVL", "phr": "@ADVL"}
_FUNCTIONS |= {"case": "@PREMARK", "cc": "@CC", "pm": "@CS", "discourse": "@DUMMY"}
_CLASSES = {"VERB": "V", "AUX": "V", "NOUN": "N", "PROPN": "N", "ADJ": "A", "ADP": "PREP"}
_CLASSES |= {"CCONJ": "CC", "SCONJ": "CS", "INTJ": "INTERJ"}
_SURFACES = {"CCONJ": "%CC", "SCONJ": "%CS", "ADV": "%EH", "INTJ": "%EH", "PART": "%EH"}
_MORPHOLOGY = {"Sing": "SG", "Plur": "PL", "Part": "PCP", "Ger": "ING", "Int": "WH", "Prs": "PERS"}
_UNMARKED = ("Ind", "Fin", "Act", "Art")
_NOMINAL = ("NOUN", "PROPN", "PRON", "NUM")


def main_word(parse: Sequence[Token]) -> int:
    """Find the main word's position: the first verb among the roots, or the first root, or 0."""
    roots = [place for place, token in enumerate(parse, 1) if not token.head]
    return min(roots, key=lambda place: parse[place - 1].pos != "VERB", default=0)


def main_object(parse: Sequence[Token]) -> int:
    """Find the main word's object, direct or else prepositional ("reply to anna"), or 0."""
    main = main_word(parse)
    for relation in ("obj", "obl"):
        for place, token in enumerate(parse, 1):
            if token.head == main and token.dep == relation:
                return place
    return 0


def view(parse: Sequence[Token]) -> str:
    """Print a parse."""
    special = {main_object(parse): "obj", main_word(parse): "main"}
    passive = {token.head for token in parse if token.dep == "aux:pass"}
    lines = []
    for place, token in enumerate(parse, 1):
        relation = special.get(place) or _RELATIONS.get(token.dep, token.dep)
        surface = _surface(token, place, parse, place in passive)
        tags = f"{_function(token, relation)} {surface} {_morphology(token)}"
        lines.append(f"{place}\t{token.form}\t{token.lemma}\t{relation}:>{token.head}\t{tags}")
    return "\n".join(lines)


def _function(token: Token, relation: str) -> str:
    if token.pos not in ("VERB", "AUX"):
        return _FUNCTIONS.get(relation, "@NH")
    finite = "+" if "VerbForm=Fin" in token.morph else "-"
    return f"@{finite}F{'AUXV' if relation in ('v-ch', 'cop') else 'MAINV'}"


def _surface(token: Token, place: int, parse: Sequence[Token], passive: bool) -> str:
    if token.pos == "AUX" and token.head:
        return "%AUX"
    if token.pos in ("VERB", "AUX"):
        return "%VP" if passive or "Voice=Pass" in token.morph else "%VA"
    if token.pos in _SURFACES:
        return _SURFACES[token.pos]
    if token.head and parse[token.head - 1].pos in _NOMINAL and token.dep not in ("nsubj", "conj"):
        return "%>N" if place < token.head else "%N<"
    return "%NH"


def _morphology(token: Token) -> str:
    values = (feature.partition("=")[2] for feature in token.morph.split("|"))
    tags = [_MORPHOLOGY.get(v, v.upper()) for v in values if v and v not in _UNMARKED]
    return " ".join([_CLASSES.get(token.pos, token.pos), *tags])
