"""Decision trees as flat arrays. Scoring with them needs only NumPy, and loading them parses nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from relmine.bags.bagset import Floats, Ints
from relmine.features.stored import Array, require

MOST_DEPTH = 10
_BATCH_BAGS = 512


@dataclass(frozen=True)
class Forest:
    """A bag's score is the sum of its leaves' values. A leaf is its own child on both sides."""

    roots: Array
    columns: Array
    thresholds: Array  # a value up to this goes to the first child
    missing_first: Array  # whether a missing value does
    children: Array  # [node, 2]
    values: Array  # of an inner node: the score if the tree ended there
    sizes: Array  # training bags
    kind: Literal["forest"] = "forest"

    def __post_init__(self) -> None:
        size = len(self.values)
        require(all(one.shape == (size,) for one in (self.columns, self.thresholds, self.missing_first)))
        require(self.children.shape == (size, 2) and 0 <= self.children.min() <= self.children.max() < size)
        require(np.isfinite(self.values).all())

    def scores(self, table: Floats) -> Floats:
        scores = np.full(len(table), self.values[self.roots].sum())
        for bags, _, changes in self._descents(table):
            scores += np.bincount(bags, changes, len(table))
        return scores

    def effects(self, table: Floats) -> Floats:
        """[bag, column]: the changes of value on the way down, each credited to the column that was asked."""
        effects = np.zeros(table.shape)
        for bags, columns, changes in self._descents(table):
            np.add.at(effects, (bags, columns), changes)
        return effects

    def text(self, names: Sequence[str]) -> str:
        """The first tree, whose values are log-odds, as an outline."""

        def lines(node: int, indent: str) -> Iterator[str]:
            for side, child in enumerate(self.children[node]):
                missing = " (or missing)" if self.missing_first[node] != side and self.sizes[child] else ""
                test = f"{names[self.columns[node]]}: {('at most', 'over')[side]} {self.thresholds[node]:.4g}"
                yield f"{indent}{test}{missing} => {outcome(child)}"
                if self.children[child, 0] != child:
                    yield from lines(child, indent + "  ")

        def outcome(node: int) -> str:
            return f"{1 / (1 + np.exp(-self.values[node])):.0%} of {self.sizes[node]:,}"

        root = self.roots[0]
        below = lines(root, "  ") if self.children[root, 0] != root else ()
        return "\n".join([f"all bags => {outcome(root)}", *below])

    def _descents(self, table: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Level by level: each bag that steps down a tree, the column asked, and the change of value."""
        for start in range(0, len(table), _BATCH_BAGS):
            batch = np.arange(start, min(start + _BATCH_BAGS, len(table)))
            bags, nodes = np.repeat(batch, len(self.roots)), np.tile(self.roots, len(batch))
            for _ in range(MOST_DEPTH):
                inner = self.children[nodes, 0] != nodes
                bags, nodes = bags[inner], nodes[inner]
                if not len(nodes):
                    break
                columns = self.columns[nodes]
                asked = table[bags, columns]
                second = np.where(np.isnan(asked), ~self.missing_first[nodes], asked > self.thresholds[nodes])
                below = self.children[nodes, second.astype(np.intp)]
                yield bags, columns, self.values[below] - self.values[nodes]
                nodes = below
