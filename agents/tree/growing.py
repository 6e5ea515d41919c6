"""Grow and prune a tree with scikit-learn.

Black et al. split on a whole attribute at once. This is CART, which tests one value at a time, and
is pruned by cost and complexity: a leaf must save a fixed number of bits of the training labels.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from uptake.agents.training.examples import Labels, Table
from uptake.agents.tree.nodes import Node, Tree

_MAX_FEATURES = 1500
_BITS_PER_LEAF = 2.0  # times log2 of the corpus's size in hundreds
_SMOOTHING = 10.0


def fit(table: Table, labels: Labels, families: Sequence[str], seed: int = 0) -> Tree:
    """Grow a tree on the commonest features of these families."""
    columns = table.commonest(families, _MAX_FEATURES)
    soft = labels.soft.tocoo()  # an inner node becomes a weighted copy for each act under it
    size = len(labels.allowed)
    price = _BITS_PER_LEAF * np.log2(1 + size / 100) / size
    grown = DecisionTreeClassifier(
        criterion="entropy", ccp_alpha=price, min_impurity_decrease=price / 2, random_state=seed
    )
    # The empty column spares a corpus with no usable feature from being a special case.
    inputs = sparse.hstack([table.best[:, columns], sparse.csr_array((size, 1))], format="csr")
    tree = grown.fit(inputs[soft.row], soft.col, sample_weight=soft.data).tree_

    counts = np.zeros((tree.node_count, len(labels.acts)))
    counts[:, grown.classes_] = tree.value[:, 0] * tree.weighted_n_node_samples[:, None]
    above = np.tile(labels.prior, (tree.node_count, 1))
    estimates, nodes = [], []
    for number, here in enumerate(counts):  # a parent always comes before its children
        estimates.append((here + _SMOOTHING * above[number]) / (here.sum() + _SMOOTHING))
        act, count = labels.acts[estimates[-1].argmax()], round(here.sum())
        no, yes = int(tree.children_left[number]), int(tree.children_right[number])
        if no < 0:
            nodes.append(Node(act, count))
        else:
            nodes.append(Node(act, count, table.names[columns[tree.feature[number]]], yes, no))
            above[[yes, no]] = estimates[-1]
    return Tree(labels.acts, nodes, np.log(estimates).astype(np.float16))
