"""The `parser` stage: any spaCy pipeline, read in Universal Dependencies terms."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from uptake.agents import text
from uptake.bus.costs import CACHE_SIZE
from uptake.bus.errors import ModelError
from uptake.bus.values import History, Token, Utterance

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

BUNDLED = Path(__file__).parent / "pipelines"
_BATCH = 512

# spaCy's own English pipelines use the ClearNLP labels.
_RELATIONS = {"ROOT": "root", "dobj": "obj", "nsubjpass": "nsubj", "auxpass": "aux:pass"}
_RELATIONS |= {"dative": "iobj", "prt": "compound:prt", "poss": "nmod", "intj": "discourse"}


def bundled_parsers() -> dict[str, Path]:
    """Map each language that has a bundled pipeline to its folder."""
    return {path.name: path for path in sorted(BUNDLED.iterdir())}


@lru_cache(maxsize=4)
def load(name: str) -> "Language":
    """Load a bundled pipeline by its language code, or any other by its name or folder."""
    import spacy  # takes a second, which only the process that parses should pay

    bundled = bundled_parsers()
    try:
        # A model names its parser, and spaCy would import any package of that name.
        is_package = name not in bundled and spacy.util.is_package(name)
        if is_package and name not in spacy.util.get_installed_models():
            raise OSError("that package is no spaCy pipeline")
        nlp = spacy.load(bundled.get(name, name), exclude=["ner"])
    except (OSError, ValueError) as error:
        raise ModelError(
            f"can't load the parser {name!r}; name an installed spaCy pipeline, or one of the "
            f"bundled {', '.join(bundled)} ({str(error).splitlines()[0]})"
        ) from None
    if "parser" not in nlp.pipe_names:
        raise ModelError(f"the spaCy pipeline {name!r} has no dependency parser")
    return nlp


class Parser:
    """The `parser` stage. It parses an utterance, and the last `history` turns before it."""

    def __init__(self, name: str, history: int = 0) -> None:
        self._nlp, self._history = load(name), history
        # A pipeline trained for speech has never seen a capital or a comma.
        self._prepare = text.spoken if self._nlp.meta.get("spoken") else text.tidy
        self._cache: OrderedDict[str, tuple[Token, ...]] = OrderedDict()
        self.parse("warm the pipeline up")

    def __call__(self, utterance: Utterance, history: History) -> tuple[Utterance, History]:
        """Fill in the parses. Utterances before the last `history` are passed on as they are."""
        read = self._read(history)
        *parsed, said = (replace(turn, parse=self.parse(turn.text)) for turn in (*read, utterance))
        return said, (*history[: len(history) - len(read)], *parsed)

    def many(self, inputs: Sequence[tuple[Utterance, History]]) -> list[tuple[Utterance, History]]:
        """Annotate many utterances, which is far quicker than one at a time."""
        self.warm([turn for said, history in inputs for turn in (*self._read(history), said)])
        return [self(*each) for each in inputs]

    def parse(self, sentence: str) -> tuple[Token, ...]:
        """Parse one text."""
        if sentence not in self._cache:
            self._remember(self.parse_many([sentence]))
        self._cache.move_to_end(sentence)
        return self._cache[sentence]

    def warm(self, utterances: Sequence[Utterance]) -> None:
        """Parse up to CACHE_SIZE utterances ahead of need, which is far quicker in bulk."""
        self._remember(self.parse_many([u.text for u in utterances if u.text not in self._cache]))

    def forget(self) -> None:
        """Empty the cache."""
        self._cache.clear()

    def parse_many(
        self, sentences: Sequence[str], progress: Callable[[float], None] | None = None
    ) -> dict[str, tuple[Token, ...]]:
        """Parse texts in bulk, without using the cache."""
        distinct = list(dict.fromkeys(sentences))
        parses: dict[str, tuple[Token, ...]] = {}
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            # Without a memory zone, spaCy would keep every word that it ever saw.
            with self._nlp.memory_zone():
                docs = self._nlp.pipe(map(self._prepare, batch), batch_size=_BATCH)
                parses.update(zip(batch, map(_tokens, docs), strict=True))
            if progress:
                progress(len(parses) / len(distinct))
        return parses

    def _read(self, history: History) -> History:
        return history[max(len(history) - self._history, 0) :]

    def _remember(self, parses: dict[str, tuple[Token, ...]]) -> None:
        self._cache.update(parses)
        while len(self._cache) > 2 * CACHE_SIZE:
            self._cache.popitem(last=False)


def _tokens(doc: "Doc") -> tuple[Token, ...]:
    tokens = []
    for word in doc:
        head, relation = word.head, _RELATIONS.get(word.dep_, word.dep_)
        if relation == "pobj" and head.dep_ == "prep":  # ClearNLP hangs a noun on its preposition
            head, relation = head.head, "obl" if head.head.pos_ in ("VERB", "AUX") else "nmod"
        elif relation == "prep":
            head = next((child for child in word.children if child.dep_ == "pobj"), head)
            relation = "case"
        number = 0 if relation == "root" else head.i + 1
        lemma = word.lemma_.lower() or word.lower_
        tokens.append(Token(word.lower_, lemma, word.pos_, str(word.morph), number, relation))
    return tuple(tokens)
