"""Draw random sentences from templates. hassil only lists them all, and there are billions."""

from collections.abc import Callable
from functools import cache
from random import Random

from hassil import parse_sentence
from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    RuleReference,
    TextChunk,
)

Fill = Callable[[ListReference], str]


@cache
def parsed(template: str) -> Expression:
    """Parse a hassil template."""
    return parse_sentence(template).expression


def sample(
    expression: Expression,
    rng: Random,
    fill: Fill,
    body: Callable[[RuleReference], Expression] | None = None,
    optional: float = 0.5,
) -> str:
    """Write one sentence. `fill` words each slot, and `optional` is the chance of a [part]."""

    def draw(part: Expression) -> str:
        if isinstance(part, TextChunk):
            return part.original_text
        if isinstance(part, ListReference):
            return fill(part)
        if isinstance(part, RuleReference) and body:
            return draw(body(part))
        assert isinstance(part, Group)
        if isinstance(part, Alternative):
            if not part.is_optional:
                return draw(rng.choice(part.items))
            return draw(rng.choice(part.items[:-1])) if rng.random() < optional else ""
        items = part.items
        if isinstance(part, Permutation):
            items = rng.sample(items, len(items))
        return "".join(map(draw, items))

    return " ".join(draw(expression).split())
