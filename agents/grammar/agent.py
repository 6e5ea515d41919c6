"""The `grammar` agent. A rule votes for the acts that its matches had in training."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import msgspec
import numpy as np

from uptake.agents.grammar.matcher import Matcher
from uptake.agents.learner import (
    Array,
    Files,
    Learner,
    Scores,
    check_table,
    pack_array,
    unpack_array,
)
from uptake.bus.errors import InputError
from uptake.bus.values import History, RawVote, Utterance
from uptake.grammars.commands import Commands

_TRUST, _DOUBT = 20.0, 0.02  # in utterances' worth: for a rule's own act, and for each other one


class Grammar(Learner):
    """The `grammar` agent.

    `table` has a row of scores for each rule. Its last row is for no match, and is almost flat.
    """

    def __init__(self, acts: Sequence[str], matcher: Matcher, table: Array) -> None:
        check_table(table, len(matcher.commands.rules) + 1, acts)
        self.acts, self.matcher, self._table = acts, matcher, table.astype("<f4")

    @classmethod
    def fit(
        cls, commands: Commands, acts: Sequence[str], said: Iterable[Utterance], allowed: Array
    ) -> Self:
        """Count each rule's true acts, so that one with a loose wildcard is trusted less."""
        matcher = Matcher(commands)
        counts = np.full((len(commands.rules) + 1, len(acts)), _DOUBT)
        for number, rule in enumerate(commands.rules):
            if rule.act not in acts:
                raise InputError(f"the grammar has the act {rule.act!r}, and the corpus doesn't")
            counts[number, acts.index(rule.act)] = _TRUST
        for utterance, right in zip(said, allowed, strict=True):
            if (matched := matcher.read(utterance.text, utterance.state).rule) is not None:
                share = right * counts[matched]
                counts[matched] += share / share.sum()
        counts[-1, np.equal(acts, "unclear")] *= 1.01
        return cls(acts, matcher, np.log(counts / counts.sum(1, keepdims=True)).clip(-7))

    def scores(self, utterance: Utterance, history: History) -> Scores:
        """Score the acts, by the best hypothesis."""
        rule = self.matcher.read(utterance.text, utterance.state).rule
        scores: Scores = self._table[-1 if rule is None else rule]
        return scores

    def __call__(self, utterance: Utterance, history: History) -> RawVote:
        """Vote, with the slots that the grammar found."""
        slots = self.matcher.read(utterance.text, utterance.state).slots
        return RawVote(self.scores(utterance, history).tobytes(), slots)

    def forget(self) -> None:
        """Empty the cache."""
        self.matcher.read.cache_clear()

    def save(self) -> dict[str, bytes]:
        """Write the scores and a copy of the grammar, so that later edits can't mismatch them."""
        source = msgspec.json.format(msgspec.json.encode(self.matcher.commands.source))
        return {"commands.json": source, "table.npy": pack_array(self._table)}

    @classmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Read the grammar, and compile it."""
        commands = Commands(msgspec.json.decode(files["commands.json"], type=dict[str, Any]))
        return cls(acts, Matcher(commands), unpack_array(files["table.npy"]))
