"""The distance between two graphs (McGovern and Jensen, equation 3), and each graph's nearest neighbours.

Two elements can match when they have the same type, and both or neither is a root. They then earn 1 less
the mean distance of the attributes that their type has. Texts are 0 or 1 apart, numbers their difference over
the attribute's range, and a missing value is 1 from any other. Elements that would earn 0 do not match.
"""

from collections.abc import Mapping

import numpy as np

from relmine.bags.bagset import BagSet, Column, Floats, Ints, Mask, offsets_of, owners_of
from relmine.degree.common import common_sizes
from relmine.degree.graphs import UNIT, graph_sizes, graphs_of, root_mask
from relmine.degree.weights import Likeness
from relmine.progress import Progress

# About a tenth of a millisecond for a pair of graphs.
EFFORT = 100_000
# A pair whose sizes multiply to more than this is compared by its counts of each kind of element alone.
MOST_ELEMENT_PAIRS = 1_000_000

_MISSING = -(1 << 40)
_FIRST_BATCH = 16


class Distances:
    """Distances among the graphs of a bag set. Only the graphs in `known` set the scales of numbers.

    `exact` turns false if a distance was ever approximated.
    """

    def __init__(self, bags: BagSet, known: Mask | None = None, progress: Progress | None = None) -> None:
        self.exact = True
        self._progress = progress or Progress()
        self._graphs = graphs_of(bags)
        self._sizes = graph_sizes(bags)
        node_kinds = 2 * bags.node_types.astype(np.int64) + root_mask(bags)
        edge_kinds = 2 * len(bags.node_type_names) + bags.edge_types.astype(np.int64)
        element_graphs = np.r_[bags.node_graphs, owners_of(bags.graph_edges)]
        is_known = np.ones(len(element_graphs), bool) if known is None else known[element_graphs]
        self._likeness = _likeness(bags, np.r_[node_kinds, edge_kinds], is_known)
        self._census = _Census(bags, node_kinds, element_graphs)

    def between(self, graph: int, others: Ints) -> Floats:
        """The distance from one graph to each of the others."""
        return 1 - self._similarities(graph, others, self._census.shared(graph)[others], 0.0)

    def nearest(self, graph: int, candidates: Ints, k: int) -> Ints:
        """The k candidates that are nearest to a graph, the nearest first.

        Candidates are compared in the order of a bound on their similarity, until none left can do better.
        """
        shared = self._census.shared(graph)[candidates]
        bounds = self._share(graph, candidates, shared * UNIT)
        waiting = np.argsort(-bounds, kind="stable")
        nearest, similarities, floor = np.empty(0, np.int64), np.empty(0), 0.0
        size = max(k, _FIRST_BATCH)
        while len(waiting):
            batch, waiting, size = waiting[:size], waiting[size:], 4 * size
            found = self._similarities(graph, candidates[batch], shared[batch], floor)
            nearest, similarities = np.r_[nearest, batch], np.r_[similarities, found]
            best = np.argsort(-similarities, kind="stable")[:k]
            nearest, similarities = nearest[best], similarities[best]
            floor = similarities[-1]
            waiting = waiting[bounds[waiting] > floor]
        return candidates[nearest]

    def _similarities(self, graph: int, others: Ints, shared: Ints, floor: float) -> Floats:
        """1 less the distance; but where that cannot be above `floor`, any value that is not."""
        sizes = self._sizes[others]
        common = shared * UNIT
        small = np.flatnonzero(sizes * self._sizes[graph] <= MOST_ELEMENT_PAIRS)
        common[small], proven = common_sizes(
            self._graphs,
            self._graphs,
            self._likeness,
            (np.full(len(small), graph), others[small]),
            at_least=(floor * UNIT * np.maximum(sizes[small], self._sizes[graph])).astype(np.int64),
            at_most=common[small],
            effort=EFFORT,
            progress=self._progress,
        )
        if proven.sum() < len(others):
            self.exact = False
        return self._share(graph, others, common)

    def _share(self, graph: int, others: Ints, common: Ints) -> Floats:
        larger = np.maximum(self._sizes[others], self._sizes[graph]) * UNIT
        return np.where(larger > 0, common / np.maximum(larger, 1), 1.0)


class _Census:
    """How many elements of each sort each graph has. An edge's sort includes those of its ends."""

    def __init__(self, bags: BagSet, node_kinds: Ints, element_graphs: Ints) -> None:
        from scipy.sparse import coo_array

        ends = np.stack([node_kinds[bags.sources], node_kinds[bags.targets]])
        if not bags.directed:
            ends.sort(axis=0)
        kinds = 2 * len(bags.node_type_names)
        end_sorts = np.unique(ends[0] * kinds + ends[1], return_inverse=True)[1]
        edge_sorts = kinds + end_sorts * len(bags.edge_type_names) + bags.edge_types
        names, sorts = np.unique(np.r_[node_kinds, edge_sorts], return_inverse=True)
        counts = coo_array((np.ones_like(sorts), (element_graphs, sorts)), (bags.graph_count, len(names)))
        self._by_graph, self._by_sort = counts.tocsr(), counts.tocsc()

    def shared(self, graph: int) -> Ints:
        """For each graph, the most elements that it can have in common with this one."""
        rows, columns = self._by_graph, self._by_sort
        shared = np.zeros(rows.shape[0], np.int64)
        own = slice(rows.indptr[graph], rows.indptr[graph + 1])
        for sort, count in zip(rows.indices[own].tolist(), rows.data[own].tolist(), strict=True):
            holders = slice(columns.indptr[sort], columns.indptr[sort + 1])
            shared[columns.indices[holders]] += np.minimum(columns.data[holders], count)
        return shared


def _likeness(bags: BagSet, kinds: Ints, is_known: Mask) -> Likeness:
    """Give each element a value for every attribute that some known element of its kind has."""
    widths = np.zeros(2 * len(bags.node_type_names) + len(bags.edge_type_names), np.int64)
    placed = []
    sides: list[tuple[Mapping[str, Column], int]] = [
        (bags.node_columns, 0),
        (bags.edge_columns, len(bags.node_types)),
    ]
    for columns, first in sides:
        for column in columns.values():
            owners, values = _one_value_each(column)
            owners = owners + first
            kind, known = kinds[owners], is_known[owners]
            lowest, highest = np.full(len(widths), np.inf), np.full(len(widths), -np.inf)
            np.minimum.at(lowest, kind[known], values[known])
            np.maximum.at(highest, kind[known], values[known])
            has_it = lowest <= highest
            kept = has_it[kind]
            owners, values, kind = owners[kept], values[kept], kind[kept]
            if column.categories is None:
                # Halved, so that the range of two huge numbers does not overflow.
                span = highest[kind] / 2 - lowest[kind] / 2
                values = np.clip((values / 2 - lowest[kind] / 2) / np.where(span > 0, span, 0.5), -1e6, 1e6)
            placed.append((owners, widths[kind], np.rint(values * UNIT).astype(np.int64)))
            widths += has_it
    offsets = offsets_of(widths[kinds])
    table = np.full(offsets[-1], _MISSING, np.int64)
    for owners, places, scaled in placed:
        table[offsets[owners] + places] = scaled
    return Likeness(kinds, np.empty((0, 0), np.uint8), offsets, table)


def _one_value_each(column: Column) -> tuple[Ints, Floats]:
    """A list of numbers stands as its mean, and each distinct set of texts as a text of its own."""
    owners, starts, lengths = np.unique(column.owners, return_index=True, return_counts=True)
    if len(owners) == len(column.owners):
        return owners, column.values
    if column.categories is None:
        return owners, np.add.reduceat(column.values / np.repeat(lengths, lengths), starts)
    codes: dict[frozenset[float], int] = {}
    lists = np.split(column.values, starts[1:])
    return owners, np.array([codes.setdefault(frozenset(each.tolist()), len(codes)) for each in lists], float)
