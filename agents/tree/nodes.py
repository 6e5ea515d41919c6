"""Serve a decision tree whose every test is whether a feature is present."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from uptake.agents.learner import (
    Array,
    FeatureLearner,
    Files,
    Scores,
    check_table,
    pack_array,
    pack_lines,
    unpack_array,
)


class Node(msgspec.Struct, frozen=True, omit_defaults=True):
    """A node of the decision tree.

    `act` is the commonest of the `count` training utterances here. A leaf has no `test`.
    """

    act: str
    count: int
    test: str | None = None
    yes: int = 0
    no: int = 0


class Tree(FeatureLearner):
    """The `tree` agent.

    Node 0 is the root. `leaves` has a row of log probabilities for each node.
    """

    def __init__(self, acts: Sequence[str], nodes: list[Node], leaves: Array) -> None:
        check_table(leaves, len(nodes), acts)
        for number, node in enumerate(nodes):
            if node.test is not None and not all(
                number < n < len(nodes) for n in (node.yes, node.no)
            ):
                raise ValueError(f"node {number} leads nowhere, or backwards")
        self.acts, self.nodes, self._stored = acts, nodes, leaves
        self.leaves = leaves.astype(np.float32)

    def path(self, features: Sequence[str]) -> list[int]:
        """List the nodes from the root to the utterance's leaf."""
        present, path = set(features), [0]
        while (node := self.nodes[path[-1]]).test is not None:
            path.append(node.yes if node.test in present else node.no)
        return path

    def score_features(self, features: Sequence[str]) -> Scores:
        """Give the distribution at the utterance's leaf."""
        scores: Scores = self.leaves[self.path(features)[-1]]
        return scores

    def save(self) -> dict[str, bytes]:
        """Write the nodes as JSON, one a line."""
        return {"nodes.json": pack_lines(self.nodes), "leaves.npy": pack_array(self._stored)}

    @classmethod
    def load(cls, files: Files, acts: Sequence[str]) -> Self:
        """Read the nodes."""
        nodes = msgspec.json.decode(files["nodes.json"], type=list[Node])
        return cls(acts, nodes, unpack_array(files["leaves.npy"]))
