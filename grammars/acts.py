"""A tag set: its acts, and the hierarchy above them if it has one."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from msgspec import Struct

from uptake.bus.errors import InputError, unknown
from uptake.grammars import files


class Acts(Struct, frozen=True):
    """A tag set.

    `leaves` are what a tagger may answer. `branches` maps each inner node to its leaves.
    """

    leaves: tuple[str, ...]
    branches: dict[str, tuple[str, ...]] = {}

    @classmethod
    def flat(cls, labels: Iterable[str]) -> "Acts":
        """Make a tag set of these labels, with no hierarchy."""
        return cls(tuple(sorted(set(labels))))

    @classmethod
    def load(cls, name: str | Path) -> "Acts":
        """Read a hierarchy, in which each line is `parent = ["child", ...]`."""
        path = files.locate("hierarchies", name)
        children = files.read(path, dict[str, object])
        tree: dict[str, list[str]] = {}
        parents: dict[str, str] = {}
        for parent, below in children.items():
            if not (below and isinstance(below, list) and all(isinstance(c, str) for c in below)):
                raise InputError(f"{path}: {parent!r} must list its children, as in a = ['b', 'c']")
            tree[parent] = below
            for child in below:
                if child in parents:
                    raise InputError(
                        f"{path}: {child!r} is under both {parents[child]!r} and {parent!r}"
                    )
                parents[child] = parent
        if not tree:
            raise InputError(f"{path}: the hierarchy is empty")
        try:
            upwards = list(TopologicalSorter(tree).static_order())
        except CycleError as error:
            raise InputError(f"{path}: {' > '.join(error.args[1])} is a cycle") from None
        branches: dict[str, tuple[str, ...]] = {}
        for node in (node for node in upwards if node in tree):
            branches[node] = tuple(a for child in tree[node] for a in branches.get(child, (child,)))
        return cls(tuple(act for act in parents if act not in tree), branches)

    def under(self, label: str) -> tuple[str, ...]:
        """List the acts that count as right for a label. An inner node allows any of its leaves."""
        return self.branches.get(label, (label,))

    def check(self, label: str) -> None:
        """Raise InputError unless the label is an act or an inner node."""
        if label not in self.branches and label not in self.leaves:
            raise unknown("act", label, [*self.leaves, *self.branches])
